"""The causes that the first screen names, each with its price and its fix."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from clinic.commands import instructions_command, report_command
from clinic.i18n import _
from clinic.indicators.base import group_by
from clinic.indicators.registry import INDICATORS
from clinic.prescriptions import headlines
from clinic.report import (
    Basis,
    Cause,
    Finding,
    IndicatorResult,
    Report,
    TopAction,
)


def causes(report: Report) -> Iterator[Cause]:
    """The top actions, then the findings that matter but have none. No finding comes twice."""
    told: set[str] = set()
    for cause, findings in chain(_with_a_fix(report), _without_a_fix(report)):
        if told.isdisjoint(ids := {finding.id for finding in findings}):
            told |= ids
            yield cause


def _with_a_fix(report: Report) -> Iterator[tuple[Cause, list[Finding]]]:
    """The top actions. The same line for several repositories is one cause."""
    by_id = {finding.id: finding for result in report.indicators for finding in result.findings}
    advice = {each.id: each for each in report.prescriptions}

    by_cause = group_by(
        report.top_actions,
        lambda each: headlines.cause_of(advice[each.prescription], each.headline),
    )
    for actions in by_cause.values():
        first = actions[0]
        findings = [by_id[id_] for each in actions for id_ in advice[each.prescription].findings]
        cause = Cause(
            indicator=advice[first.prescription].indicator,
            prescription=first.prescription,
            headline=first.headline,
            evidence=first.reason,
            saving=first.saving,
            share=first.share,
            sessions=_sessions(findings, report),
            fix=first.fix,
            command=first.command,
        )
        yield _for_all(actions, cause, report) if len(actions) > 1 else cause, findings


def _for_all(actions: Sequence[TopAction], first: Cause, report: Report) -> Cause:
    savings = [action.saving for action in actions if action.saving]
    bounds = [saving for saving in savings if saving.basis is Basis.BOUND]
    total = sum(saving.usd or 0 for saving in savings)
    return replace(
        first,
        evidence=first.evidence
        if all(action.reason == first.evidence for action in actions)
        else _(
            "{summary} Those figures are for one of {count} repositories.",
            summary=first.evidence,
            count=len(actions),
        ),
        saving=replace((bounds or savings)[0], usd=total) if savings else None,
        share=sum(action.share or 0 for action in actions) or None,
        fix=_("Edit the instruction files of {count} repositories", count=len(actions)),
        command=instructions_command(report.scope),
    )


def _without_a_fix(report: Report) -> Iterator[tuple[Cause, list[Finding]]]:
    pairs = [(result, _worth_attention(result)) for result in report.indicators]
    for result, findings in sorted((p for p in pairs if p[1]), key=lambda p: _rank(p[1][0])):
        cost, total = findings[0].cost, report.totals.cost_usd
        agent = report.harnesses.get(findings[0].harness)
        cause = Cause(
            indicator=result.id,
            headline=headlines.headline(INDICATORS[result.id], agent),
            evidence=headlines.evidence(findings[:1]),
            cost=cost,
            share=cost.usd / total if cost and cost.usd and total else None,
            sessions=_sessions(findings[:1], report),
            command=report_command(result.id, report.scope),
        )
        yield cause, findings


def _worth_attention(result: IndicatorResult) -> list[Finding]:
    return [finding for finding in result.findings if not (finding.minor or finding.dismissed)]


def _rank(finding: Finding) -> tuple[int, float]:
    return finding.severity.rank, -((finding.cost and finding.cost.usd) or 0)


def _sessions(findings: Sequence[Finding], report: Report) -> int:
    """How many sessions they are about. A subagent counts as the session that started it."""
    parents = {session.id: session.parent for session in report.sessions}
    return len({parents.get(id_) or id_ for finding in findings for id_ in finding.sessions})
