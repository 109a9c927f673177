"""Putting the report together."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict, replace

from clinic import __version__
from clinic.i18n import _, speaking
from clinic.indicators.retention import period_notes
from clinic.money.ledger import Account, add_up
from clinic.money.quotas import limits_reached
from clinic.pipeline.config import chosen_ids
from clinic.pipeline.follow_up import follow_up, read_changes
from clinic.pipeline.headless import headless_notes
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.lessons import prevention
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import prescribe, read_dismissals
from clinic.pipeline.rates import remembered_rates
from clinic.pipeline.remember import remember
from clinic.pipeline.sources import Progress
from clinic.pipeline.summary import summarise
from clinic.pipeline.timeline import choose_timelines
from clinic.pipeline.titles import with_titles
from clinic.pipeline.totals import price_notes, totals_of
from clinic.provenance import own
from clinic.report import Report, SessionSummary, Totals

_SETTINGS_NAMED = 4


def build_report(options: Options, progress: Progress | None = None) -> Report:
    ids = chosen_ids(options)
    with speaking(options.language), remembered_rates(options):
        inputs = read_inputs(options, progress)
        sessions, environment = inputs.sessions, inputs.environment
        dismissed, dismissal_problems = read_dismissals(options)
        changes, journal_problems = read_changes(options)
        conclusions = inputs.conclude(ids, dismissed)
        takes_lessons = any(conclusion.indicator.takes_lessons for conclusion in conclusions)
        prevented = prevention(inputs) if takes_lessons else []
        recommended = prescribe(inputs, conclusions, prevented)
        results = recommended.results
        is_tracked = changes or inputs.history.is_kept
        entries, unsaved = inputs.history.entries(conclusions) if is_tracked else ([], [])
        save_problems = remember(inputs, unsaved)
        summaries = [_with_split(session.summary, session.account) for session in sessions]
        if options.titles:
            summaries = with_titles(summaries, inputs.tasks)
        accounts = [session.account for session in sessions]
        totals = totals_of(summaries, accounts)
        repositories = environment.repositories.of(summaries)
        ledger = add_up(summaries, accounts, repositories, options.zone)
        limits = limits_reached((session.summary, session.quota.hits) for session in sessions)
        report = Report(
            clinic_version=__version__,
            generated=options.now,
            language=options.language,
            timezone=own(str(options.zone)),
            harnesses=environment.titles,
            scope=options.scope,
            config_files=list(inputs.config.files),
            searched=inputs.searched,
            totals=totals,
            notes=_notes(totals, inputs),
            ledger=ledger,
            indicators=results,
            top_actions=recommended.top_actions,
            prescriptions=[advice.published() for advice in recommended.advice],
            withdrawn=recommended.withdrawn,
            timelines=choose_timelines(summaries, [s.trace for s in sessions], results),
            limits=[each.published() for each in limits],
            follow_up=follow_up(inputs, ids, entries, changes),
            prevention=prevented,
            problems=sorted(
                {*inputs.problems, *dismissal_problems, *journal_problems, *save_problems}
            ),
            repositories=repositories,
            sessions=summaries,
        )
        if options.zone is not UTC:
            report = _in_zone(report, options.zone)
        return replace(report, summary=summarise(report, inputs))


def _in_zone(value: Any, zone: tzinfo) -> Any:
    """A copy of a struct or a list in which every time is told in this zone."""
    if isinstance(value, Struct):
        return replace(value, **{k: _in_zone(v, zone) for k, v in asdict(value).items()})
    if isinstance(value, list):
        return [_in_zone(item, zone) for item in value]
    if isinstance(value, datetime):
        with suppress(OverflowError):  # in the year 1 or 9999
            return value.astimezone(zone)
    return value


def _with_split(summary: SessionSummary, account: Account) -> SessionSummary:
    split = {part.value: usd for part, usd in account.parts.items() if usd}
    return replace(summary, cost_split=split)


def _notes(totals: Totals, inputs: Inputs) -> list[str]:
    notes = [
        _(
            "{path} sets {names}.",
            path=path,
            names=", ".join(names[:_SETTINGS_NAMED] + ["…"] * (len(names) > _SETTINGS_NAMED)),
        )
        for path, names in inputs.config.files.items()
    ]
    notes += price_notes(totals, [session.account for session in inputs.sessions])
    notes += headless_notes(inputs.sessions, inputs.options.model)
    notes += period_notes([session.summary for session in inputs.sessions], inputs.environment)
    if remote := inputs.options.remote_homes():
        notes.append(
            _(
                "Only logs were read from {count:home|homes} in an archive or behind a URL, so the "
                "settings there were not checked.",
                count=len(remote),
            )
        )
    if inputs.unfinished_logs:
        notes.append(
            _(
                "The last line of {count:log|logs} is unfinished and was skipped. That is normal "
                "while a session is running.",
                count=inputs.unfinished_logs,
            )
        )
    return notes
