"""Holding one scenario's report against what its script says."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import Planted, Quiet, Scenario, Suite
from clinic.fixtures.truth import COUNTERS, Holds, Truth
from clinic.locators import Locator
from clinic.report import Finding, IndicatorResult, Report, Status

_CALLS = {Holds.GOOD_CALL, Holds.BAD_CALL}


class Flaw(StrEnum):
    MISS = "miss"
    FALSE_ALARM = "false alarm"
    STATUS = "wrong status"
    EVIDENCE = "wrong evidence"
    COUNTER = "wrong counter"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Fault:
    flaw: Flaw
    indicator: str  # empty if the logs were misread
    detail: str


def audit_reading(truth: Truth, report: Report) -> Iterator[Fault]:
    """The faults in reading: every log must be read whole, and every counter be exact."""
    for problem in report.problems:
        yield Fault(Flaw.SKIPPED, "", f"{problem.path}: {problem.reason}")
    for name, total in truth.totals.items():
        if (counted := getattr(report.totals, name)) != total:
            yield Fault(Flaw.COUNTER, "", f"totals.{name} is {counted}, not {total}")
    reported = {Path(session.log): session for session in report.sessions}
    for written in truth.sessions:
        if (session := reported.pop(written.unit, None)) is None:
            yield Fault(Flaw.COUNTER, "", f"the session {written.name!r} is missing")
            continue
        expected = {name: written.counters[name] for name in COUNTERS} | {"parent": written.parent}
        if not written.parent:  # a subagent's id need not be unique, so clinic may extend it
            expected["id"] = written.id
        for name, value in expected.items():
            if (found := getattr(session, name)) != value:
                yield Fault(Flaw.COUNTER, "", f"{name} of {written.name!r} is {found}, not {value}")
    for log in reported:
        yield Fault(Flaw.COUNTER, "", f"no script has the session in {log}")


def audit_verdicts(
    suite: Suite, scenario: Scenario, harness: str, truth: Truth, report: Report
) -> Iterator[Fault]:
    """The faults in judging: just what was planted must be found, with its evidence in place."""
    names = {session.unit: session.name for session in truth.sessions}
    scripts = {session.id: names.get(Path(session.log), "?") for session in report.sessions}
    due = {suite.indicator, *scenario.also}
    for result in report.indicators:
        expected = _expected_statuses(result.id, suite, scenario, harness)
        if result.status not in expected:
            yield _status_fault(result, expected)
        elif result.id == suite.indicator and isinstance(scenario, Planted) and result.findings:
            yield from _audit_planted(result, scenario, scripts)
        if result.id in due:
            due.remove(result.id)
            for finding in result.findings:
                for detail in _audit_evidence(finding, SUITES[result.id].evidence, truth):
                    yield Fault(Flaw.EVIDENCE, result.id, detail)
    for indicator in sorted(due):
        yield Fault(Flaw.SKIPPED, indicator, "it is not in the report")


def _expected_statuses(
    indicator: str, suite: Suite, scenario: Scenario, harness: str
) -> set[Status]:
    if indicator in scenario.also:
        return {Status.FINDING}
    if indicator != suite.indicator:
        return {Status.CLEAR, Status.INSUFFICIENT, Status.NOT_LOGGED}
    if harness in suite.not_logged or (
        harness in suite.logged_in_part and isinstance(scenario, Quiet)
    ):
        return {Status.NOT_LOGGED}
    return {Status(scenario.status) if isinstance(scenario, Quiet) else Status.FINDING}


def _status_fault(result: IndicatorResult, expected: set[Status]) -> Fault:
    if result.findings:
        return Fault(Flaw.FALSE_ALARM, result.id, result.findings[0].summary)
    flaw = Flaw.MISS if Status.FINDING in expected else Flaw.STATUS
    wanted = " or ".join(sorted(expected))
    return Fault(flaw, result.id, f"{result.status}, not {wanted}: {result.reason}")


def _audit_planted(
    result: IndicatorResult, planted: Planted, scripts: dict[str, str]
) -> Iterator[Fault]:
    finding, *others = result.findings
    for other in others:
        yield Fault(Flaw.FALSE_ALARM, result.id, f"a second finding: {other.summary}")
    about = sorted(scripts.get(session, session) for session in finding.sessions)
    if planted.about is not None and about != sorted(planted.about):
        yield Fault(Flaw.MISS, result.id, f"it is about {about}, not {list(planted.about)}")
    if planted.subject not in finding.subject:
        yield Fault(Flaw.MISS, result.id, f"it names {finding.subject!r}, not {planted.subject!r}")
    if planted.severity not in (None, finding.severity):
        yield Fault(Flaw.MISS, result.id, f"it is {finding.severity}, not {planted.severity}")


def _audit_evidence(finding: Finding, kinds: tuple[Holds, ...], truth: Truth) -> Iterator[str]:
    for evidence in finding.evidence:
        locator = Locator.parse(evidence.locator)
        first = truth.held_by(Path(locator.path), locator.first)
        last = truth.held_by(Path(locator.path), locator.last or 0)
        if set(kinds).isdisjoint(first):
            held = " and ".join(first) or "no event"
            yield f"{evidence.locator} opens on {held}, not on {' or '.join(kinds)}"
        elif _CALLS.issuperset(kinds) and Holds.RESULT not in last:
            yield f"{evidence.locator} does not end on the call's result"
