"""Putting the report together."""

from collections.abc import Iterator, Sequence
from math import floor
from typing import Any

from msgspec.structs import replace

from clinic import __version__
from clinic.i18n import _, speaking
from clinic.indicators.retention import period_notes
from clinic.money.ledger import Account, add_up
from clinic.money.quotas import limits_reached
from clinic.money.tariffs import edition
from clinic.pipeline.config import chosen_ids
from clinic.pipeline.follow_up import follow_up, read_changes
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.lessons import prevention
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import prescribe, read_dismissals
from clinic.pipeline.rates import remembered_rates
from clinic.pipeline.remember import remember
from clinic.pipeline.sources import Progress
from clinic.pipeline.summary import summarise
from clinic.pipeline.timeline import choose_timelines
from clinic.provenance import own
from clinic.records import Role
from clinic.report import Counters, Ledger, Report, SessionSummary, Totals

_SETTINGS_NAMED = 4
_WORTH_SAYING_USD = 1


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
        summaries = [session.summary for session in sessions]
        accounts = [session.account for session in sessions]
        totals = _totals(summaries, accounts)
        repositories = environment.repositories.of(summaries)
        ledger = add_up(summaries, accounts, repositories)
        limits = limits_reached((session.summary, session.quota.hits) for session in sessions)
        report = Report(
            clinic_version=__version__,
            generated=options.now,
            language=options.language,
            harnesses=environment.titles,
            scope=options.scope,
            config_files=list(inputs.config.files),
            searched=inputs.searched,
            totals=totals,
            notes=_notes(totals, ledger, inputs),
            ledger=ledger,
            indicators=results,
            top_actions=recommended.top_actions,
            prescriptions=[advice.published() for advice in recommended.advice],
            withdrawn=recommended.withdrawn,
            timelines=choose_timelines([(s.summary, s.trace) for s in sessions], results),
            limits=[each.published() for each in limits],
            follow_up=follow_up(inputs, ids, entries, changes),
            prevention=prevented,
            problems=sorted(
                {*inputs.problems, *dismissal_problems, *journal_problems, *save_problems}
            ),
            repositories=repositories,
            sessions=summaries,
        )
        return replace(report, summary=summarise(report, inputs))


def _totals(sessions: Sequence[SessionSummary], accounts: Sequence[Account]) -> Totals:
    sums: dict[str, Any] = {
        name: sum(getattr(s, name) for s in sessions) for name in Counters.__struct_fields__
    }
    totals = Totals(
        **sums,
        sessions=sum(session.role is Role.MAIN for session in sessions),
        subagents=sum(session.role is Role.SUBAGENT for session in sessions),
        started=min((session.started for session in sessions if session.started), default=None),
        ended=max((session.ended for session in sessions if session.ended), default=None),
        requests_priced_in_part=sum(account.priced_in_part for account in accounts),
        unlogged_output_usd=sum(account.unlogged_output_usd for account in accounts),
    )
    totals.cost_is_lower_bound = bool(
        totals.requests_unpriced
        or totals.requests_without_final_output
        or totals.requests_priced_in_part
    )
    if totals.requests:
        version, totals.price_list_date = edition()
        totals.price_list = f"genai-prices {version}"
    return totals


def _notes(totals: Totals, ledger: Ledger, inputs: Inputs) -> list[str]:
    notes = [
        _(
            "{path} sets {names}.",
            path=path,
            names=", ".join(names[:_SETTINGS_NAMED] + ["…"] * (len(names) > _SETTINGS_NAMED)),
        )
        for path, names in inputs.config.files.items()
    ]
    notes += _price_notes(totals, ledger) if totals.requests else []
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
                "Read up to a torn last line, which a running session can leave: {count:log|logs}.",
                count=inputs.unfinished_logs,
            )
        )
    return notes


def _price_notes(totals: Totals, ledger: Ledger) -> Iterator[str]:
    yield _(
        "Dollars are list prices for the API as of {date}, not a subscription's bill.",
        date=own(totals.price_list_date or totals.price_list),
    )
    if totals.requests_without_final_output:
        missing = _(
            "The logs do not say how much the model wrote in {count:request|requests}, so the real "
            "cost is higher.",
            count=totals.requests_without_final_output,
        )
        if (usd := totals.unlogged_output_usd) >= _WORTH_SAYING_USD:
            missing = _(
                "{sentence} Going by the length of the replies, add ${usd} or more.",
                sentence=missing,
                usd=floor(usd),
            )
        yield missing
    if totals.requests_priced_in_part:
        yield _(
            "The real cost is higher: the price list lacks a surcharge or search fee for "
            "{count:request|requests}.",
            count=totals.requests_priced_in_part,
        )
    for row in ledger.unpriced:
        yield _(
            "{model} is unpriced: {tokens} tokens in {requests:request|requests} are not in the "
            "cost.",
            model=row.model or "?",
            tokens=row.tokens,
            requests=row.requests,
        )
