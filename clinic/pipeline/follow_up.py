"""Comparisons over the sessions that a run knows: those it read, and those in the history."""

from collections.abc import Sequence
from datetime import datetime

from clinic.errors import ClinicError
from clinic.followup import comparison
from clinic.followup.comparison import Comparison, Record
from clinic.followup.sessions import whole_sessions
from clinic.pipeline.conclude import conclude
from clinic.pipeline.config import indicator_id
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.stored_sessions import rulings
from clinic.records import Problem
from clinic.report import FollowUp, IndicatorResult
from clinic.stores import journal
from clinic.stores.database import noting_faults
from clinic.stores.history import Entry
from clinic.stores.journal import Change


def follow_up(inputs: Inputs, results: Sequence[IndicatorResult]) -> list[FollowUp]:
    """Bring the history up to date, and judge the changes that are in force."""
    options = inputs.options
    changes = _changes(options, inputs.problems)
    judged = [
        change
        for change in changes
        if not change.undone
        and (not change.harness or options.covers_harness(change.harness))
        and (not options.only or any(result.id == change.indicator for result in results))
    ]
    entries = _entries(inputs, results) if judged or inputs.history.is_kept else []
    if not judged:
        return []
    record = _record(inputs, results, entries, changes)
    return [comparison.follow_up(record, change) for change in judged]


def compare_at(options: Options, at: datetime) -> Comparison:
    record, problems = read_record(options)
    result = comparison.compare_at(record, at)
    result.problems = problems
    return result


def compare_change(options: Options, name: str) -> Comparison:
    """`name` is the number of a change, or the id of the prescription that it carried out."""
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
            f"Change {named[-1].id} was made in {named[-1].home}; read that home alone."
        )
    record, problems = read_record(options, also=change.indicator)
    result = comparison.compare_change(record, change)
    result.problems = problems
    return result


def read_record(options: Options, also: str = "") -> tuple[Record, list[Problem]]:
    """`also` is an indicator that is judged even if `--only` leaves it out."""
    only = set(map(indicator_id, options.only))
    inputs = read_inputs(options)
    results = [
        conclude(indicator, inputs.sessions, inputs.environment)[0]
        for indicator in inputs.config.indicators.values()
        if indicator.id in (*only, also) or not only
    ]
    changes = _changes(options, inputs.problems)
    record = _record(inputs, results, _entries(inputs, results), changes)
    return record, inputs.problems


def _entries(inputs: Inputs, results: Sequence[IndicatorResult]) -> list[Entry]:
    concluded = list(rulings(results, inputs.config.indicators))
    return inputs.history.update(concluded, inputs.problems)


def _record(
    inputs: Inputs,
    results: Sequence[IndicatorResult],
    entries: Sequence[Entry],
    changes: Sequence[Change],
) -> Record:
    return Record(
        sessions=whole_sessions(entries),
        indicators=[inputs.config.indicators[result.id] for result in results],
        titles=inputs.environment.titles,
        changes=changes,
    )


def _changes(options: Options, problems: list[Problem]) -> list[Change]:
    """Those that were made in the home that is being read."""
    home = options.sole_home()
    if home and not options.isolated:
        with noting_faults(problems):
            return [change for change in journal.load() if change.home == str(home.path)]
    return []
