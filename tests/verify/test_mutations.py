"""The verifier can fail: each indicator is broken in three ways, and each time it goes red."""

import dataclasses
import re

import pytest
from msgspec.structs import replace

from clinic.fixtures.scenarios import SUITES
from clinic.indicators.base import Verdict
from clinic.indicators.registry import INDICATORS
from clinic.report import Evidence, Severity
from clinic.verify.audit import Flaw
from clinic.verify.trials import verify


def dealt_out(suite):
    """The first scenario in every harness, and each of the rest in one, taking turns."""
    first, *rest = suite.scenarios
    dealt = [
        dataclasses.replace(scenario, harnesses=(scenario.harnesses[n % len(scenario.harnesses)],))
        for n, scenario in enumerate(rest)
    ]
    return dataclasses.replace(suite, scenarios=[first, *dealt])


def silence(indicator, verdict, seen):
    return replace(verdict, signals=[])


def always_fire(indicator, verdict, seen):
    session = seen[0][0]
    signal = indicator.signal(
        [session],
        key=0,
        subject="",
        severity=Severity.LOW,
        summary="",
        caveat="",
        evidence=[Evidence(f"{session.log}#L1", "")],
    )
    return Verdict(signals=verdict.signals or [signal], reason="")


def shift_locators(indicator, verdict, seen):
    """One line down; for Pi one up too, as the line after a request can be another request."""

    def shift(evidence, by):
        path, _, lines = evidence.locator.rpartition("#")
        return replace(
            evidence,
            locator=path + "#" + re.sub(r"\d+", lambda n: str(max(1, int(n[0]) + by)), lines),
        )

    steps = (1, -1) if seen[0][0].harness == "pi" else (1,)
    signals = [
        replace(s, evidence=[shift(each, by) for each in s.evidence for by in steps])
        for s in verdict.signals
    ]
    return replace(verdict, signals=signals)


@pytest.mark.parametrize(
    ("mutate", "flaw"),
    [(silence, Flaw.MISS), (always_fire, Flaw.FALSE_ALARM), (shift_locators, Flaw.EVIDENCE)],
)
@pytest.mark.parametrize("id_", INDICATORS)
def test_a_broken_indicator_is_caught_in_every_harness(tmp_path, monkeypatch, id_, mutate, flaw):
    conclude = INDICATORS[id_].conclude
    monkeypatch.setattr(
        INDICATORS[id_],
        "conclude",
        lambda self, seen, environment: mutate(self, conclude(self, seen, environment), seen),
    )
    monkeypatch.setitem(SUITES, id_, dealt_out(SUITES[id_]))

    verification = verify(tmp_path, [id_])

    assert not verification.passed
    for trial in verification.trials:
        exposed = trial.is_logged and trial.is_planted != (mutate is always_fire)
        caught = (id_, flaw) in {(fault.indicator, fault.flaw) for fault in trial.faults}
        assert caught == exposed, (trial.harness, trial.scenario.name)
