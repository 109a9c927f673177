import pytest

from clinic.fixtures import write_home
from clinic.fixtures.script import Ask, Delegate, Inject, Offer, Read, Say, Script, Skill
from clinic.verify.trials import diagnose_synthetic

NAMES = [f"recipe-{n}" for n in range(10)]


def report_on(home, harness, *fittings):
    steps = [Offer(NAMES, 20_000), Ask(), Delegate([Read("a.py")]), Say()]
    scripts = [Script(str(day), steps, days_ago=day) for day in (40, 20, 1)]
    write_home(home, harness, [*fittings, *scripts])
    return diagnose_synthetic(home)


@pytest.mark.parametrize("harness", ["claude-code", "codex", "dsh", "pi"])
def test_the_parts_add_up_to_the_row_and_a_list_costs_its_length(tmp_path, harness):
    ledger = report_on(tmp_path, harness).ledger
    parts = {row.name: row.usd for row in ledger.startup}
    row = next(row for row in ledger.cost if row.name == "startup_context")
    assert sum(parts.values()) == pytest.approx(row.usd)
    assert parts["skill_list"] == pytest.approx(5 * ledger.startup_usd_per_1000_tokens, rel=0.03)
    assert parts["unexplained"] > 0


def test_an_idle_skill_in_an_unused_list_is_not_a_second_problem(tmp_path):
    report = report_on(tmp_path, "claude-code", Skill("recipe-1"), Skill("unlisted"))
    findings = {result.id: result.findings for result in report.indicators}
    (load,) = findings["C12"]
    assert {each.subject: bool(each.same_as) for each in findings["A2"]} == {
        "recipe-1": True,
        "unlisted": False,
    }
    (advice,) = (each for each in report.prescriptions if each.indicator == "C12")
    assert "recipe-1" in advice.snippets[0].text
    assert 0 < advice.saving.usd <= load.cost.usd * 1.05


@pytest.mark.parametrize(("listed", "is_repeat"), [(80_000, True), (40_000, False)])
def test_added_text_that_is_mostly_the_unused_list_is_not_a_second_problem(
    tmp_path, listed, is_repeat
):
    steps = [Offer(NAMES, listed), Ask(), *[Inject(3500), Say()] * 20]
    write_home(tmp_path, "claude-code", [Script(str(n), steps, days_ago=n) for n in (3, 2, 1)])
    findings = {result.id: result.findings for result in diagnose_synthetic(tmp_path).indicators}
    (load,) = findings["C12"]
    assert [each.same_as for each in findings["C7"]] == [load.id if is_repeat else ""] * 3
    assert [each.cost is None for each in findings["C7"]] == [is_repeat] * 3
