"""Faults that no broken indicator shows: misread logs, stray findings and missing checks."""

import pytest
from msgspec.structs import replace

from clinic.fixtures import write_home
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import NearMiss, Planted
from clinic.fixtures.truth import COUNTERS
from clinic.indicators.registry import INDICATORS
from clinic.report import Status
from clinic.verify.audit import Flaw, audit_reading, audit_verdicts
from clinic.verify.trials import diagnose_synthetic

LOOP = SUITES["E1"].scenarios[0]


@pytest.fixture
def truth(tmp_path):
    return write_home(tmp_path, "codex", LOOP.contents)


def flaws(truth, report, indicator="E1", scenario=LOOP):
    verdicts = audit_verdicts(SUITES[indicator], scenario, "codex", truth, report)
    return {(fault.indicator, fault.flaw) for fault in (*audit_reading(truth, report), *verdicts)}


def result_of(report, indicator):
    return next(result for result in report.indicators if result.id == indicator)


@pytest.mark.parametrize("counter", COUNTERS)
@pytest.mark.parametrize("of_session", [True, False])
def test_a_counter_that_is_off_by_one(truth, counter, of_session):
    report = diagnose_synthetic(truth.home)
    counters = report.sessions[0] if of_session else report.totals
    setattr(counters, counter, getattr(counters, counter) + 1)
    assert flaws(truth, report) == {("", Flaw.COUNTER)}


def test_a_line_that_was_not_read(truth):
    with truth.session("main").log.open("a") as log:
        log.write("not JSON\n")
    assert flaws(truth, diagnose_synthetic(truth.home)) == {("", Flaw.SKIPPED)}


def test_an_indicator_that_is_not_in_the_report(truth):
    report = diagnose_synthetic(truth.home)
    report.indicators.remove(result_of(report, "E1"))
    assert flaws(truth, report) == {("E1", Flaw.SKIPPED)}


def test_a_finding_in_another_indicators_scenario(truth):
    report = diagnose_synthetic(truth.home)
    assert flaws(truth, report, "C5", NearMiss("", [])) == {("E1", Flaw.FALSE_ALARM)}


@pytest.mark.parametrize("claim", [{"about": ("other",)}, {"subject": "x"}, {"severity": "high"}])
def test_a_finding_about_something_else(truth, claim):
    report = diagnose_synthetic(truth.home)
    assert flaws(truth, report, scenario=Planted("", [], **claim)) == {("E1", Flaw.MISS)}


def test_a_calls_locator_that_stops_short_of_its_result(truth):
    report = diagnose_synthetic(truth.home)
    evidence = result_of(report, "E1").findings[0].evidence
    evidence[0] = replace(evidence[0], locator=evidence[0].locator.rpartition("-L")[0])
    assert flaws(truth, report) == {("E1", Flaw.EVIDENCE)}


def test_clear_where_the_harness_logs_nothing(tmp_path):
    retries = SUITES["N4"].scenarios[0]
    truth = write_home(tmp_path, "codex", retries.contents)
    report = diagnose_synthetic(truth.home)
    result_of(report, "N4").status = Status.CLEAR
    assert flaws(truth, report, "N4", retries) == {("N4", Flaw.STATUS)}


@pytest.mark.parametrize("indicator", INDICATORS)
def test_an_indicator_has_a_near_miss(indicator):
    assert any(isinstance(scenario, NearMiss) for scenario in SUITES[indicator].scenarios)
