"""The first screen: what the period cost, where that went, and the causes that matter most."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from math import floor
from statistics import median

from clinic.i18n import N_, _, days, usd
from clinic.money.attribution import Part
from clinic.pipeline.causes import causes
from clinic.pipeline.inputs import Inputs
from clinic.pipeline.periods import compare_periods
from clinic.provenance import own
from clinic.records import Role
from clinic.report import (
    Comparison,
    CostRow,
    Report,
    Status,
    Summary,
    Totals,
    Trend,
)

_MOST_CAUSES = 3
_PURPOSES_NAMED = 3
_WHOLE_DOLLARS = 10
_SAME_WITHIN = 0.02
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)

_PURPOSES = {
    Part.STARTUP: N_("what each session loads at the start"),
    Part.TOOL_RESULTS: N_("re-reading tool output in every later request"),
    Part.CONVERSATION: N_("re-reading earlier prompts, replies and reasoning"),
    Part.CACHE_REBUILDS: N_("paying again after the cache was lost"),
    Part.OUTPUT: N_("what the model wrote: code, replies and reasoning"),
    Part.SUBAGENTS: N_("the work of subagents"),
    Part.AUXILIARY: N_("background requests, such as summaries and reviews"),
    Part.UNATTRIBUTED: N_("content that the logs do not show, such as images"),
}


def summarise(report: Report, inputs: Inputs) -> Summary:
    """The summary of a report that is otherwise complete."""
    comparison = compare_periods(inputs, report.ledger)
    findings = [f for result in report.indicators for f in result.findings if not f.dismissed]
    statuses = Counter(result.status for result in report.indicators)
    return Summary(
        headline=_headline(report, comparison),
        cost_usd=report.totals.cost_usd,
        cost_is_lower_bound=report.totals.cost_is_lower_bound,
        comparison=comparison,
        notes=list(_notes(report, comparison)),
        spending=_spending(report, inputs),
        causes=list(islice(causes(report), _MOST_CAUSES)),
        findings=sum(not finding.minor for finding in findings),
        minor_findings=sum(finding.minor for finding in findings),
        dismissed_findings=sum(len(r.findings) for r in report.indicators) - len(findings),
        checks_clear=statuses[Status.CLEAR],
        checks_not_judged=statuses.total() - statuses[Status.CLEAR] - statuses[Status.FINDING],
    )


def _headline(report: Report, comparison: Comparison | None) -> str:
    totals = report.totals
    if not report.sessions:
        return _("No sessions were found")
    if totals.requests_unpriced and not totals.cost_usd:
        cost = _("cost unknown")
    elif totals.cost_is_lower_bound:
        cost = _(
            "at least {amount} at list prices", amount=_dollars(totals.cost_usd, is_bound=True)
        )
    else:
        cost = _("{amount} at list prices", amount=_dollars(totals.cost_usd))
    if comparison and report.scope.since:
        cost = _("{cost}, {change}", cost=cost, change=_change(comparison))
    extent = _("{count:session|sessions}", count=totals.sessions)
    if count := len(report.repositories):
        repositories = _("{count:repository|repositories}", count=count)
        extent = _("{first}, {second}", first=extent, second=repositories)
    return _("{period}: {cost} ({extent})", period=_period(report), cost=cost, extent=extent)


def _dollars(amount: float, *, is_bound: bool = False) -> str:
    if amount < _WHOLE_DOLLARS:
        return own(usd(amount))
    return own(f"${int(amount) if is_bound else round(amount):,}")


def _period(report: Report) -> str:
    scope, totals = report.scope, report.totals
    if scope.since and not scope.until and not (age := report.generated - scope.since) % _HOUR:
        if age > _DAY and not age % _DAY:
            return _("Last {count} days", count=age // _DAY)
        if _HOUR < age <= 2 * _DAY:
            return _("Last {count} hours", count=age // _HOUR)
    if scope.since:
        return days(scope.since, max(scope.since, scope.until or report.generated))
    if totals.started and totals.ended:
        return days(totals.started, totals.ended)
    return _("All logs")


def _change(comparison: Comparison) -> str:
    length = round((comparison.until - comparison.since) / _DAY, 1)
    if length == 7:
        before = _("the week before")
    else:
        before = _("the day before") if length == 1 else _("the {count} days before", count=length)
    ratio = comparison.cost_usd / comparison.earlier_usd
    if abs(ratio - 1) < _SAME_WITHIN:
        return _("about the same as {before}", before=before)
    if not 0.01 < ratio < 3:
        return _(
            "against {amount} {before}", amount=_dollars(comparison.earlier_usd), before=before
        )
    if ratio > 1:
        return _("{share:.0%} more than {before}", share=ratio - 1, before=before)
    return _("{share:.0%} less than {before}", share=1 - ratio, before=before)


def _notes(report: Report, comparison: Comparison | None) -> Iterator[str]:
    """What the headline must not be read without, and other news; the gravest first."""
    if report.problems:
        yield _(
            "{count:file|files} could not be read in full, so figures may be too low.",
            count=len({problem.path for problem in report.problems}),
        )
    if crashed := [own(result.id) for result in report.indicators if result.status is Status.ERROR]:
        yield _("These checks crashed: {ids}.", ids=", ".join(crashed))
    if any(row.tokens and not row.model for row in report.ledger.unpriced):
        yield _("Some logs name no model, so their cost is left out. Name it with --model.")
    elif report.totals.cost_is_lower_bound:
        yield _why_higher(report.totals)
    if (model := report.scope.model) and any(row.name == model for row in report.ledger.by_model):
        yield _("Logs that name no model are priced as {model}.", model=model)
    if report.config_files:
        yield _("Your own settings apply, from {path}.", path=report.config_files[-1])
    if comparison and not report.scope.since:
        yield _(
            "The week to {day} cost {amount}, {change}.",
            day=own(str((comparison.until - _DAY).date())),
            amount=_dollars(comparison.cost_usd),
            change=_change(comparison),
        )
    if report.limits:
        yield _(
            "You reached a usage limit of your plan {count:time|times}.", count=len(report.limits)
        )
    if report.follow_up:
        verdicts = Counter(change.metric.verdict for change in report.follow_up)
        better, worse = verdicts[Trend.BETTER], verdicts[Trend.WORSE]
        yield _(
            "After the changes that you applied: {better} better, {worse} worse, {open} not clear "
            "yet.",
            better=better,
            worse=worse,
            open=verdicts.total() - better - worse,
        )


def _why_higher(totals: Totals) -> str:
    if totals.requests_unpriced:
        return _(
            "Left out of the cost: {count:request|requests} to models with no known price.",
            count=totals.requests_unpriced,
        )
    if (missing := totals.unlogged_output_usd) >= 1:
        return _(
            "The logs leave out some of what the model wrote, which adds ${usd} or more.",
            usd=floor(missing),
        )
    if totals.requests_without_final_output:
        return _("The logs leave out some of what the model wrote, so the real cost is higher.")
    return _("The price list lacks some surcharges, so the real cost is higher.")


def _spending(report: Report, inputs: Inputs) -> list[CostRow]:
    """The largest parts of the ledger's cost, and the rest."""
    spent = {Part(row.name): row.usd for row in report.ledger.cost}
    total = sum(spent.values())
    ranked = sorted((part for part in _PURPOSES if spent[part] > 0), key=lambda part: -spent[part])
    named = ranked[:_PURPOSES_NAMED]
    if named and total - sum(spent[part] for part in named) > spent[named[-1]]:
        named = ranked[: _PURPOSES_NAMED + 1]
    rows = [CostRow(part.value, spent[part], _purpose(part, inputs)) for part in named]
    rest = sum(amount for part, amount in spent.items() if part not in named)
    return [*rows, CostRow("other", rest, _("everything else"))] if rest > 0 else rows


def _purpose(part: Part, inputs: Inputs) -> str:
    main = (s.account for s in inputs.sessions if s.summary.role is Role.MAIN)
    loads = [account.startup_tokens for account in main if account.startup_tokens > 0]
    if part is Part.STARTUP and loads and (tokens := int(round(median(loads), -3))):
        return _("{what} (typically {tokens} tokens)", what=_(_PURPOSES[part]), tokens=tokens)
    return _(_PURPOSES[part])
