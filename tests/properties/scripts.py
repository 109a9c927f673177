"""Random scripts, and what must hold for any report."""

import pytest
from hypothesis import strategies as st

from clinic.fixtures import script as s
from clinic.fixtures.truth import COUNTERS
from clinic.report import Status

_ASK = s.Ask("Weights are stored in grams.")
COMMON_STEPS = [
    _ASK,
    s.Say(),
    s.Say(output=9000),
    s.Say(context=160_000),
    s.Read("scale.py", 9000),
    s.Look("scale.png", 100),
    s.Edit("scale.py"),
    s.Edit("van.py", guard="no_match"),
    s.Run("git status", "clean"),
    s.Run("cider", "bash: cider: command not found", 127),
    s.Run("rm -rf customers", fate="allowed"),
    s.Run("mkdir a", fate="refused"),
    s.Run("mkdir b", fate="blocked"),
    s.Run("sleep 99", fate="cancelled"),
    s.Use("atlas", "locate"),
    s.Use("atlas", "locate", error="no such place"),
    s.Poll(),
    s.Plan(2),
    s.Plan(2, done=1),
    s.Consult("pruning"),
    s.Delegate([s.Read("van.py")]),
    s.Inject(500),
    s.Compact(),
    s.Wait(300),
]
"""Those that every harness logs alike."""

ALL_STEPS = [*COMMON_STEPS, s.Retry(), s.Aside(), s.Invoke("pruning")]
EVERYTHING = s.Script("main", [*ALL_STEPS, s.Say()], days_ago=3)


def scripts(steps=ALL_STEPS):
    """One to three sessions. Steps come in runs, so that thresholds are crossed."""
    runs = st.lists(st.tuples(st.sampled_from(steps), st.integers(1, 5)), max_size=8)
    return st.lists(runs, min_size=1, max_size=3).map(
        lambda sessions: [
            s.Script(
                str(number),
                [_ASK, *(step for step, times in runs for _ in range(times)), s.Say()],
                days_ago=60 - 15 * number,
            )
            for number, runs in enumerate(sessions)
        ]
    )


def counters(report):
    return {name: getattr(report.totals, name) for name in COUNTERS}


def assert_sound(report):
    """Nothing crashed, and the ledger adds up."""
    assert [result.reason for result in report.indicators if result.status is Status.ERROR] == []
    assert [p for p in report.problems if "could not be examined" in p.reason] == []
    ledger = report.ledger
    for rows in ledger.cost, ledger.by_day, ledger.by_project, ledger.by_model, ledger.by_harness:
        assert sum(row.usd for row in rows) == pytest.approx(report.totals.cost_usd, abs=1e-9)
        assert all(row.usd > -1e-9 for row in rows)
