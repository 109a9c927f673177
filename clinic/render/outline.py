"""What the formats for people show of a report, and in which order."""

from collections import Counter
from typing import NamedTuple

from clinic.report import Finding, IndicatorResult, Prescription, Report, Severity, Status

IN_FULL = 3
"""How many of an indicator's findings are shown in full."""


class Group(NamedTuple):
    result: IndicatorResult
    findings: list[Finding]
    """The findings, worst first and the minor ones last, without the dismissed."""
    dismissed: list[Finding]
    prescriptions: list[Prescription]

    @property
    def notable(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.minor]


class Outline(NamedTuple):
    groups: list[Group]
    """The groups, worst first; those with only dismissed findings last."""
    clear: list[IndicatorResult]
    unjudged: list[IndicatorResult]
    severities: dict[Severity, int]
    dismissed: int


def outline(report: Report) -> Outline:
    top = {action.prescription for action in report.top_actions}
    prescriptions = sorted(report.prescriptions, key=lambda each: each.id not in top)
    groups = [
        Group(
            result,
            sorted((f for f in result.findings if not f.dismissed), key=lambda f: f.minor),
            [finding for finding in result.findings if finding.dismissed],
            [each for each in prescriptions if each.indicator == result.id],
        )
        for result in report.indicators
        # Lessons need delivering whether or not a failure recurs.
        if result.findings or any(each.indicator == result.id for each in prescriptions)
    ]
    counts = Counter(finding.severity for group in groups for finding in group.findings)
    quiet = [result for result in report.indicators if not result.findings]
    return Outline(
        groups=sorted(groups, key=_worst_first),
        clear=[result for result in quiet if result.status is Status.CLEAR],
        unjudged=sorted(
            (result for result in quiet if result.status is not Status.CLEAR),
            key=lambda result: -list(Status).index(result.status),
        ),
        severities={severity: counts[severity] for severity in Severity},
        dismissed=sum(len(group.dismissed) for group in groups),
    )


def _worst_first(group: Group) -> tuple[bool, int, float]:
    if not group.findings:
        return True, len(Severity), 0
    worst = group.findings[0]
    return worst.minor, worst.severity.rank, -((worst.cost and worst.cost.usd) or 0)
