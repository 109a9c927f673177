"""Comparisons over the sessions that a run knows: those it read, and those in the history."""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from clinic.errors import ClinicError
from clinic.followup import comparison
from clinic.followup.comparison import Comparison, SessionSet
from clinic.followup.sessions import whole_sessions
from clinic.pipeline.config import chosen_ids
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.remember import remember
from clinic.records import Problem
from clinic.report import FollowUp
from clinic.stores import journal
from clinic.stores.database import attempt
from clinic.stores.history import Entry
from clinic.stores.journal import Change


def follow_up(
    inputs: Inputs, ids: Sequence[str], entries: Sequence[Entry], changes: Sequence[Change]
) -> list[FollowUp]:
    """A verdict on each change that is in force. `ids` are of the indicators that ran."""
    options = inputs.options
    judged = [
        change
        for change in changes
        if change.answers_a_finding
        and not (change.undone or change.unfinished)
        and (not change.harness or options.covers_harness(change.harness))
        and (not options.only or not change.indicators.isdisjoint(ids))
    ]
    if not judged:
        return []
    known = _session_set(inputs, ids, entries, changes)
    return [
        each
        for change in judged
        for each in comparison.follow_up(known, change)
        if each.indicator in ids or not options.only
    ]


def compare_at(options: Options, at: datetime) -> Comparison:
    known, problems = read_session_set(options)
    return replace(comparison.compare_at(known, at), problems=problems)


def compare_change(options: Options, name: str) -> Comparison:
    """The comparison at a change, named by its number or by the id of its prescription."""
    wanted = name.strip().casefold()
    named = [c for c in journal.load() if wanted in (str(c.id), c.prescription.casefold())]
    if not named:
        raise ClinicError(
            f"No applied change has the id {name!r}. The report lists them under follow-up; to "
            "compare at a date, use --at."
        )
    home = options.sole_home()
    change = next((c for c in reversed(named) if home and c.home == str(home.path)), None)
    if not change:
        raise ClinicError(
            f"Change {named[-1].id} was made in {named[-1].home}. Give that folder as --home."
        )
    if not change.answers_a_finding:
        raise ClinicError(
            f"Change {change.id} answers no finding, so it has no figure to be judged by. To "
            f"compare the sessions before and after it, use --at {change.time:%Y-%m-%dT%H:%M}."
        )
    known, problems = read_session_set(options, *change.indicators)
    return replace(comparison.compare_change(known, change), problems=problems)


def read_session_set(options: Options, *also: str) -> tuple[SessionSet, list[Problem]]:
    """The sessions to compare. The indicators `also` are judged, whatever `--only` says."""
    ids = chosen_ids(options, *also)
    inputs = read_inputs(options)
    changes, journal_problems = read_changes(options)
    entries, unsaved = inputs.history.entries(inputs.conclude(ids))
    problems = sorted({*inputs.problems, *journal_problems, *remember(inputs, unsaved)})
    return _session_set(inputs, ids, entries, changes), problems


def read_changes(options: Options) -> tuple[list[Change], list[Problem]]:
    """The changes that were applied in the home that is being read."""
    home = options.sole_home()
    if not home or options.isolated:
        return [], []
    changes, problems = attempt(journal.load)
    return [change for change in changes or () if change.home == str(home.path)], problems


def _session_set(
    inputs: Inputs, ids: Sequence[str], entries: Sequence[Entry], changes: Sequence[Change]
) -> SessionSet:
    return SessionSet(
        sessions=whole_sessions(entries),
        indicators=[inputs.config.indicators[id_] for id_ in ids],
        titles=inputs.environment.titles,
        changes=changes,
    )
