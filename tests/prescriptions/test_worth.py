import pytest

from clinic.indicators.base import Signal
from clinic.prescriptions.base import Advice, about
from clinic.prescriptions.worth import Threshold, minor_findings
from clinic.report import Basis, Confidence, Cost, Counters, Evidence, SettingChange, Severity

THRESHOLD = Threshold.of(
    [Counters(cost_usd=200, input_tokens=10_000_000, cache_read_tokens=900_000_000)]
)
ONE_LINE = [SettingChange("key", "1", "default", "2")]


def cost(basis=Basis.ESTIMATED, **figures):
    return Cost(basis=basis, method="", **figures)


def signal(id_="a", **fields):
    usual = {"subject": "thing", "severity": Severity.MEDIUM, "sessions": ["s"]}
    evidence = [Evidence("log#L1", "")]
    fixed = {"confidence": Confidence.HIGH, "summary": "", "caveat": "", "facts": None}
    return Signal(id=id_, evidence=evidence, **fixed, **usual | fields)


def advice(findings, **fields):
    texts = dict.fromkeys("id indicator harness title rationale risk check source".split(), "")  # noqa: SIM905
    return Advice(findings=findings, steps=[], confidence=Confidence.HIGH, **texts, **fields)


@pytest.mark.parametrize(
    ("fields", "is_minor"),
    [
        ({}, True),
        ({"cost": cost(usd=1.99)}, True),
        ({"cost": cost(usd=2)}, False),
        ({"cost": cost(Basis.BOUND, usd=2)}, True),
        ({"cost": cost(usd=0.1, tokens=5_000_000)}, True),
        ({"cost": cost(tokens=99_000)}, True),
        ({"cost": cost(tokens=100_000)}, False),
        ({"cost": cost(seconds=899)}, True),
        ({"cost": cost(usd=0.1, seconds=900)}, False),
        ({"severity": Severity.HIGH}, False),
        ({"endangers_work": True}, False),
    ],
)
def test_what_makes_a_finding_worth_attention(fields, is_minor):
    assert bool(minor_findings([[signal(**fields)]], [advice(["a"])], THRESHOLD)) == is_minor


@pytest.mark.parametrize("given", [[], [advice(["a"], is_hint=True)]])
@pytest.mark.parametrize(
    ("figures", "is_minor"),
    [
        ({"usd": 9.99}, True),
        ({"usd": 10}, False),
        ({"tokens": 499_000}, True),
        ({"tokens": 500_000}, False),
    ],
)
def test_with_nothing_specific_to_do_it_takes_five_percent(given, figures, is_minor):
    assert bool(minor_findings([[signal(cost=cost(**figures))]], given, THRESHOLD)) == is_minor


@pytest.mark.parametrize(
    ("costs", "saves", "is_minor"), [(9, 1.99, True), (9, 2, False), (10, 0.1, False)]
)
def test_a_fix_that_saves_little_counts_as_none(costs, saves, is_minor):
    fix = advice(["a"], settings=ONE_LINE, forecast=about(""), saving=cost(usd=saves))
    signals = [signal(cost=cost(usd=costs), sessions=list("stu"))]
    assert bool(minor_findings([signals], [fix], THRESHOLD)) == is_minor


@pytest.mark.parametrize(("usd", "is_minor"), [(0.02, True), (0.1, False)])
def test_a_few_cents_are_minor_unless_they_are_much_of_a_tiny_period(usd, is_minor):
    threshold = Threshold.of([Counters(cost_usd=0.8)])
    assert bool(minor_findings([[signal(cost=cost(usd=usd))]], [], threshold)) == is_minor


@pytest.mark.parametrize(
    ("sessions", "settings", "is_minor"),
    [("stu", ONE_LINE, False), ("st", ONE_LINE, True), ("stu", [], True)],
)
def test_a_one_line_fix_needs_three_sessions(sessions, settings, is_minor):
    signals, fix = [signal(sessions=list(sessions))], advice(["a"], settings=settings)
    assert bool(minor_findings([signals], [fix], THRESHOLD)) == is_minor


def test_the_worst_of_many_small_findings_speaks_for_a_large_saving():
    signals = [signal(id_, cost=cost(usd=1)) for id_ in "abc"]
    assert minor_findings([signals], [advice(list("abc"), saving=cost(usd=3))], THRESHOLD) == {
        "b",
        "c",
    }


def test_a_repeat_is_minor_and_passes_its_urgency_on():
    repeat = signal("b", severity=Severity.HIGH, same_as="a")
    assert minor_findings([[repeat], [signal("a")]], [], THRESHOLD) == {"b"}


def test_three_sessions_stand_for_all_that_have_the_same_fault():
    signals = [signal(s, subject=s, sessions=[s], cost=cost(usd=9)) for s in "abcde"]
    assert minor_findings([signals], [advice(list("abcde"))], THRESHOLD) == {"d", "e"}
