"""The phrases and figures that the formats for people have in common."""

import re
from enum import StrEnum
from math import ceil, floor, log10

from clinic.adapters import home_folders
from clinic.commands import filters
from clinic.i18n import N_, Headcount, _, days, duration, rough_duration, usd
from clinic.locators import split_locator
from clinic.redact import printable
from clinic.render.outline import Group
from clinic.report import (
    Basis,
    Cause,
    Confidence,
    Cost,
    Finding,
    IndicatorResult,
    Mark,
    MarkKind,
    Prescription,
    Prevention,
    Report,
    Searched,
    SessionSummary,
    Severity,
    Status,
    Summary,
    TopAction,
    Totals,
    Trend,
)

# By class first, since members of two classes are equal if their values are.
_LABELS: dict[type[StrEnum], dict[StrEnum, str]] = {
    Severity: {Severity.HIGH: N_("High"), Severity.MEDIUM: N_("Medium"), Severity.LOW: N_("Low")},
    Confidence: {
        Confidence.HIGH: N_("High confidence"),
        Confidence.MEDIUM: N_("Medium confidence"),
        Confidence.LOW: N_("Low confidence"),
    },
    Status: {
        Status.INSUFFICIENT: N_("Too little data"),
        Status.NOT_LOGGED: N_("Not logged"),
        Status.ERROR: N_("The check crashed"),
    },
    MarkKind: {
        MarkKind.CACHE_REBUILD: N_("Cache lost"),
        MarkKind.COMPACTION: N_("Compaction"),
        MarkKind.FAILURES: N_("Run of failures"),
    },
    Trend: {
        Trend.BETTER: N_("Better"),
        Trend.WORSE: N_("Worse"),
        Trend.NO_CLEAR_CHANGE: N_("No clear change"),
        Trend.TOO_EARLY: N_("Too early to tell"),
    },
}
_AMOUNTS = {
    Basis.MEASURED: "{amount}",
    Basis.ESTIMATED: N_("about {amount}"),
    Basis.BOUND: N_("at most {amount}"),
}
_METHODS = {
    Basis.MEASURED: N_("Measured: {method}."),
    Basis.ESTIMATED: N_("Estimated: {method}."),
    Basis.BOUND: N_("Upper bound: {method}."),
}
_EVERY_ONE = N_("{harness} {sessions:session|sessions}")
_SOME = N_("{harness} {sessions:session|sessions} ({logged} of them with all the data needed)")
_WORTH_A_FIGURE = 0.005
_HALF_A_CENT, _WHOLE_DOLLARS = 0.005, 10
_DEMO = N_("`clinic demo` shows a report on made-up sessions.")
_SEPARATOR = re.compile(r"[/\\]")


def label(member: StrEnum) -> str:
    return _(_LABELS[type(member)][member])


def joined(*parts: str) -> str:
    return " · ".join(dict.fromkeys(filter(None, parts)))


def one_line(text: str) -> str:
    return printable(text).replace("\n", r"\n").replace("\t", " ")


def compact(number: float) -> str:
    for size, letter in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{letter}"
    return f"{number:.0f}"


def share(part: float, whole: float) -> str:
    fraction = part / whole if whole else 0
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def tail(path: str, components: int = 2) -> str:
    """The end of a path, which is what tells it from others."""
    parts = _SEPARATOR.split(path)
    return path if len(parts) <= components + 1 else "…/" + "/".join(parts[-components:])


def place(locator: str) -> str:
    """The file and the lines. A log's name is mostly an id, of which the end will do."""
    path, lines = split_locator(locator)
    name = tail(path, 1).removeprefix("…/")
    return f"{name if len(name) <= 28 else '…' + name[-18:]}{lines}"


def lines_of(locator: str) -> str:
    return split_locator(locator)[1].removeprefix("#")


def tick(dollars: float) -> str:
    return usd(dollars).removesuffix(".00")


def period(totals: Totals) -> str:
    return days(totals.started, totals.ended) if totals.started and totals.ended else ""


def total_cost(*parts: Totals | SessionSummary) -> str:
    dollars = sum(part.cost_usd for part in parts)
    unpriced = any(part.requests_unpriced for part in parts)
    if unpriced and not dollars:
        return _("Unpriced")
    if any(part.has_uncounted_cost for part in parts):
        return _("at least {amount}", amount=usd(dollars))
    return usd(dollars)


def volume(totals: Totals) -> str:
    return joined(
        _("{count:session|sessions}", count=totals.sessions),
        _("{count:subagent|subagents}", count=totals.subagents) if totals.subagents else "",
        _("{count:request|requests}", count=totals.requests),
        _("{count} tokens", count=compact(totals.tokens)),
    )


def amount(cost: Cost | None) -> str:
    """The most telling of a cost's figures, marked as what it is. Less than a cent tells little."""
    figures = [figure for figure in _figures(cost) if not figure.startswith("<")] if cost else []
    return _(_AMOUNTS[cost.basis], amount=figures[0]) if cost and figures else ""


def saving(cost: Cost | None) -> str:
    return _("saves {amount}", amount=figure) if (figure := amount(cost)) else ""


def stake(cause: Cause) -> str:
    """What a fix would save or, without one, what the cause cost; else how widespread it is."""
    figure = amount(cause.saving or cause.cost)
    if not figure or (cause.share and cause.share < _WORTH_A_FIGURE and cause.sessions):
        return _("in {count:session|sessions}", count=cause.sessions) if cause.sessions else ""
    if cause.share:
        figure = _("{amount} ({share})", amount=figure, share=share(cause.share, 1))
    return _("save {amount}", amount=figure) if cause.saving else _("cost {amount}", amount=figure)


def fix(cause: Cause) -> str:
    return _("Fix: {what}", what=cause.fix) if cause.fix else _("Look at the evidence:")


def no_cause(summary: Summary) -> str:
    if summary.checks_clear or summary.minor_findings or summary.dismissed_findings:
        return _("Nothing stands out in the checks that could be made.")
    return _("These logs hold too little to judge.")


def tally(summary: Summary) -> str:
    return joined(
        _("{count:finding|findings}", count=summary.findings),
        _("{count} minor", count=summary.minor_findings) * (summary.minor_findings > 0),
        dismissed(summary.dismissed_findings),
        _("{count:check|checks} clear", count=summary.checks_clear),
        _("{count} not judged", count=summary.checks_not_judged) * (summary.checks_not_judged > 0),
    )


def reach(action: TopAction, report: Report) -> str:
    """Where an action applies: its repository, or else its harness if the report has several."""
    prescription = next(each for each in report.prescriptions if each.id == action.prescription)
    if prescription.lines:
        return repository(prescription.lines[0].repo, report)
    has_several = len({session.harness for session in report.sessions}) > 1
    return harness(prescription.harness, report) if prescription.settings and has_several else ""


def derivation(cost: Cost | None) -> str:
    """All of a cost's figures, and how they came about."""
    if not cost or not (figures := _figures(cost)):
        return ""
    return joined(*figures, _(_METHODS[cost.basis], method=cost.method))


def _figures(cost: Cost) -> list[str]:
    figures = (
        cost.usd
        and (usd(cost.usd) if cost.basis is Basis.MEASURED else _rounded(cost.usd, cost.basis)),
        cost.seconds
        and (rough_duration if cost.basis is Basis.ESTIMATED else duration)(cost.seconds),
        cost.tokens and _("{count} tokens", count=compact(cost.tokens)),
    )
    return [figure for figure in figures if figure]


def _rounded(dollars: float, basis: Basis) -> str:
    """Two significant digits, since more would claim a precision that it lacks. Bounds round up."""
    if dollars < _HALF_A_CENT:
        return usd(dollars)
    step = max(0.01, 10 ** (floor(log10(dollars)) - 1))
    steps = round(dollars / step, 6)
    rounded = step * (ceil(steps) if basis is Basis.BOUND else round(steps))
    return usd(rounded) if rounded < _WHOLE_DOLLARS else f"${rounded:,.0f}"


def subject(finding: Finding) -> str:
    """What a finding is about. A session's whole id says little, so it is cut short."""
    return (
        session_name(finding.subject) if [finding.subject] == finding.sessions else finding.subject
    )


def repository(key: str, report: Report) -> str:
    """A repository's short name."""
    return next((each.name for each in report.repositories if each.key == key), tail(key))


def whereabouts(finding: Finding, report: Report) -> str:
    parts = (harness(finding.harness, report), repository(finding.repo, report))
    return joined(*(part for part in parts if part != finding.subject))


def session_name(id_: str) -> str:
    # Some ids begin with the time and others end with it, so both ends are kept.
    short = id_ if len(id_) <= 16 else f"{id_[:8]}…{id_[-4:]}"
    return _("Session {id}", id=short)


def count(group: Group) -> str:
    minor = len(group.findings) - len(group.notable)
    known = sum(finding.in_baseline for finding in group.findings)
    return joined(
        _("{count:finding|findings}", count=len(group.findings)) if group.findings else "",
        _("{count} minor", count=minor) if minor else "",
        _("{count} in the baseline", count=known) if known else "",
        dismissed(len(group.dismissed)),
    )


def dismissed(number: int) -> str:
    return _("{count} dismissed", count=number) if number else ""


def dismissal(finding: Finding) -> str:
    reason = finding.dismissal_reason
    return _("Dismissed: {reason}", reason=reason) if reason else _("Dismissed")


def more(number: int) -> str:
    return _("To see the other {count}:", count=number)


def coverage(result: IndicatorResult, report: Report) -> str:
    """In how many of each harness's sessions the indicator found what it needs."""
    shares = [
        _(
            _EVERY_ONE if each.logged == each.sessions else _SOME,
            harness=harness(each.harness, report),
            logged=each.logged,
            sessions=Headcount(each.sessions - each.subagents, each.subagents),
        )
        for each in result.coverage
    ]
    return _("Looked at: {shares}", shares=joined(*shares)) if shares else ""


def basis(result: IndicatorResult) -> list[str]:
    """What a verdict does not take in."""
    gaps = [c.note for c in result.coverage if c.note and c.note not in result.reason]
    excused = joined(
        *(
            _("{cause} ({count})", cause=entry.reason, count=entry.count)
            for entry in result.set_aside
        )
    )
    set_aside = [_("Not counted, for good reason: {events}.", events=excused)] if excused else []
    return [*gaps, *set_aside, *result.notes]


def harness(name: str, report: Report) -> str:
    return report.harnesses.get(name, name)


def searched(place: Searched) -> str:
    return _("{count:file|files}", count=place.files) if place.exists else _("not there")


def why_no_sessions(report: Report) -> str:
    has_logs = any(place.files for place in report.searched)
    if has_logs and (options := filters(report.scope)):
        return _("None of the logs has a session within `{options}`.", options=" ".join(options))
    if report.scope.homes and not has_logs:
        hint = _("A home is the folder that holds {folders}.", folders=home_folders())
        return f"{hint} {_(_DEMO)}"
    return _(_DEMO)


def particulars(prescription: Prescription) -> list[tuple[str, str]]:
    named = (
        (_("Effect"), prescription.effect),
        (_("Saving, if you change nothing else"), derivation(prescription.saving)),
        (_("Risk"), prescription.risk),
        (_("How to check"), prescription.check),
        (_("Tested"), prescription.proof),
        (_("Source"), prescription.source),
    )
    return [(name, text) for name, text in named if text]


def prevention(row: Prevention) -> str:
    rates = (f"{r.failed:,}/{r.sessions:,}" if r else "–" for r in (row.before, row.after))
    return _(
        "Sessions with the failure: {before} before the lesson, {after} after. The agent was "
        "given the lesson {count:time|times}.",
        before=next(rates),
        after=next(rates),
        count=row.deliveries,
    )


def mark(entry: Mark) -> str:
    if entry.kind is MarkKind.FAILURES:
        return _("{count} calls failed in a row", count=entry.size)
    if entry.kind is MarkKind.CACHE_REBUILD:
        return _("{count} tokens were paid for again", count=entry.size)
    return _("{count} tokens were freed", count=entry.size) if entry.size else ""


def caveats(report: Report) -> list[str]:
    """What a reader must be told before anything else."""
    synthetic = _("Synthetic data: this report is about made-up sessions, not about your work.")
    anonymized = _("Anonymized: names and paths are replaced, so its commands will not open them.")
    return [synthetic] * report.synthetic + [anonymized] * report.anonymized
