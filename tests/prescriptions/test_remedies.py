import json
import re
from inspect import getmodule
from pathlib import Path

import pytest

from clinic.adapters import ADAPTERS
from clinic.adapters.controls import Setting
from clinic.fixtures import write_home
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import Planted, session
from clinic.fixtures.script import Ask, Delegate, Edit, Read, Run, Say, Script, Toolbox, Wait
from clinic.folders import config_folder
from clinic.indicators.registry import INDICATORS
from clinic.money.price_list import latest_of
from clinic.prescriptions.registry import REMEDIES
from clinic.report import Basis
from tests.prescriptions.clinics import HEAVY, LONG_READS, LOUD, diagnose, given, ids, reasons

PLANTED = [
    (
        indicator,
        harness,
        next(s for s in suite.scenarios if isinstance(s, Planted) and harness in s.harnesses),
    )
    for indicator in INDICATORS
    for suite in [SUITES[indicator]]
    for harness in ADAPTERS
    if harness not in suite.not_logged
]


@pytest.mark.parametrize(
    ("indicator", "harness", "scenario"), PLANTED, ids=[f"{i}-{h}" for i, h, _ in PLANTED]
)
def test_every_finding_gets_a_whole_prescription(home, indicator, harness, scenario):
    report = diagnose(home, harness, scenario.contents)
    (result,) = (result for result in report.indicators if result.id == indicator)
    own = [each for each in report.prescriptions if each.indicator == indicator]
    assert {f for each in own for f in each.findings} == {f.id for f in result.findings} != set()
    assert len(set(ids(report))) == len(ids(report))
    assert not [each for each in report.withdrawn if "Crashed" in each.reason]
    for each in own:
        assert re.fullmatch(r"[A-Z]\d+-[a-z-]+(-[0-9a-f]{8})?", each.id)
        assert all([each.title, each.rationale, each.steps, each.risk, each.check, each.source])
        assert (each.proof and each.snippets) or not each.settings
        # These repositories are not on this machine, so a line cannot be written into them.
        assert each.applicable == (bool(each.proven_on) and not each.lines)
        assert each.confidence in ("high", "medium")


def test_the_kind_of_result_decides_the_setting(home):
    report = diagnose(home, "claude-code", [LONG_READS])
    assert [id_ for id_ in ids(report) if id_.startswith("E3")] == ["E3-claude-code-read"]


def test_a_limit_is_replayed_on_the_results(home):
    report = diagnose(home, "claude-code", [LOUD])
    prescription = given(report, "E3-claude-code-shell")
    (finding,) = next(result for result in report.indicators if result.id == "E3").findings
    assert "cut 6 oversized results, and no others" in prescription.effect
    assert prescription.saving.basis is Basis.BOUND
    assert prescription.saving.usd == pytest.approx(
        finding.cost.usd * (1 - 2200 / 20_000), rel=0.01
    )


def test_no_limit_cuts_the_files_that_are_read_for_an_edit(home):
    work = session(LONG_READS.steps, Read("big.py", 30_000), Edit("big.py"))
    report = diagnose(home, "claude-code", [work])
    assert "cut only 0 of 6" in reasons(report, "E3")
    assert "E3-claude-code-ranges" in ids(report)


def test_compaction_is_prescribed_only_where_it_pays(home):
    assert given(diagnose(home, "codex", [HEAVY]), "C9-codex-compact").saving.usd > 0
    cramped = session([Say(context=151_000 + n) for n in range(10)], preamble=140_000)
    report = diagnose(home / "other", "codex", [cramped])
    assert "more than its summaries cost" in reasons(report, "C9")


def breaks(minutes, growth):
    steps = [Ask(), Say(context=100_000)]
    for n in (1, 2, 3):
        steps += [Wait(minutes), Ask(), Say(context=100_000 + n, forgotten=100_000)]
    return Script("breaks", [*steps, Say(context=100_010 + growth)])


@pytest.mark.parametrize(
    ("minutes", "growth", "expected"),
    [
        (20, 0, "C8-claude-code-hour"),
        (90, 0, "C8-claude-code-idle"),
        (20, 500_000, "C8-claude-code-idle"),
    ],
)
def test_an_hours_cache_must_outlast_the_breaks_and_pay_for_itself(home, minutes, growth, expected):
    report = diagnose(home, "claude-code", [breaks(minutes, growth)])
    assert [id_ for id_ in ids(report) if id_.startswith("C8")] == [expected]
    assert ("price of the other cache writes" in reasons(report, "C8")) == expected.endswith("idle")


def test_an_hours_cache_is_not_offered_to_one_who_has_it(home):
    latest = Script("latest", [Ask(), Say()], days_ago=0.1)
    log = write_home(home, "claude-code", [breaks(20, 0), latest]).session("latest").log
    swapped = re.sub("_(1h|5m)_", lambda m: "_5m_" if m[1] == "1h" else "_1h_", log.read_text())
    log.write_text(swapped)
    report = diagnose(home)
    assert ids(report) == []
    assert [(w.id, w.already_done) for w in report.withdrawn] == [("C8-claude-code-hour", True)]


def asked(command, *fates):
    return [Run(f"{command} {n}", fate=fate) for n, fate in enumerate(fates or ["allowed"] * 5)]


def test_only_what_is_harmless_and_always_approved_is_allowed(home):
    steps = [
        *asked("go test"),
        *asked("rm -rf"),
        *asked("python3 x.py"),
        *asked("git push"),
        *asked("ls; curl"),
        *asked("mkdir", "allowed", "allowed", "allowed", "refused"),
    ]
    prescription = given(diagnose(home, "claude-code", [session(steps)]), "N3-claude-code-allow")
    assert json.loads(prescription.snippets[0].text) == {
        "permissions": {"allow": ["Bash(go test:*)"]}
    }


@pytest.mark.parametrize("harness", ["dsh", "codex"])
def test_approvals_are_never_cut_by_leaving_the_sandbox(home, harness):
    report = diagnose(home, harness, [session(asked("go test"))])
    assert "outside the sandbox" in reasons(report, "N3")
    assert not given(report, f"N3-{harness}-workspace").snippets


@pytest.mark.parametrize(
    ("rule", "is_covered"),
    [
        ("Bash(git reset:*)", True),
        ("Bash(git reset --hard *)", True),
        ("Bash(git res:*)", False),
        ("Read", False),
    ],
)
def test_a_rule_that_the_user_has_counts(home, rule, is_covered):
    files = {".claude/settings.json": json.dumps({"permissions": {"deny": [rule]}})}
    report = diagnose(home, "claude-code", [session(Run("git reset --hard"))], files)
    assert ("N2-claude-code-ask" not in ids(report)) == is_covered


def test_one_session_does_not_show_that_a_tool_is_unused(home):
    report = diagnose(home, "dsh", [session(Run("ls"), tools=Toolbox(30_000, spare=6))])
    assert "1 session cannot show" in reasons(report, "C6")


def test_one_project_does_not_show_that_a_tool_is_unused(home):
    work = [session(Run("ls"), name=f"s{n}", tools=Toolbox(30_000, spare=6)) for n in range(3)]
    report = diagnose(home, "claude-code", work, homes=(str(home),), project="orchard")
    assert "leave out `--project`" in reasons(report, "C6")


@pytest.mark.parametrize(
    ("model", "is_given"), [("claude-opus-4-6", True), ("claude-haiku-4-5", False)]
)
def test_subagents_are_moved_only_to_a_cheaper_model(home, model, is_given):
    work = session(Delegate([Say(context=90_000)]), model=model)
    assert ("A4-claude-code-model" in ids(diagnose(home, "claude-code", [work]))) == is_given


@pytest.mark.parametrize(("sonnet", "share"), [(25, 0.75), (200, None)])
def test_subagents_are_replayed_at_the_users_own_prices(home, sonnet, share):
    config_folder().mkdir(parents=True, exist_ok=True)
    (config_folder() / "config.toml").write_text(
        '[prices."our-own-model"]\ninput = 100\noutput = 100\n'
        f'[prices."{latest_of("sonnet")}"]\ninput = {sonnet}\noutput = {sonnet}\n'
    )
    work = session(Delegate([Say(context=90_000)]), model="our-own-model")
    report = diagnose(home, "claude-code", [work])
    (finding,) = next(result for result in report.indicators if result.id == "A4").findings
    if share:
        saving = given(report, "A4-claude-code-model").saving
        assert saving.usd == pytest.approx(share * finding.cost.usd)
    else:
        assert "On the latest Sonnet they would have cost no less" in reasons(report, "A4")


def test_a_remedy_that_crashes_does_not_take_the_report_with_it(home, monkeypatch):
    monkeypatch.setitem(REMEDIES, "E3", lambda case: 1 / 0)
    assert "ZeroDivisionError" in reasons(diagnose(home, "codex", [LOUD]), "E3")


def test_top_actions_are_few_and_never_claim_the_same_tokens(home, monkeypatch):
    monkeypatch.setattr("clinic.prescriptions.savings.MOST_ACTIONS", 3)  # four qualify
    trouble = [
        Run("dd if=x of=/dev/sda"),
        *[Run("make", "make: not found", 127)] * 12,
        *[Read("a.py")] * 3,
    ]
    both = session(LOUD.steps * 2, HEAVY.steps * 3)
    report = diagnose(home, "claude-code", [both, session(trouble, name="trouble")])
    top = [action.prescription for action in report.top_actions]
    assert len(top) == 3 < len(report.prescriptions)
    assert top[:2] == ["N2-claude-code-ask", "C9-claude-code-compact"]
    compact, shell = report.top_actions[1:3]
    assert compact.saving == given(report, "C9-claude-code-compact").saving
    assert shell.saving.usd < given(report, "E3-claude-code-shell").saving.usd
    assert shell.share == pytest.approx(shell.saving.usd / report.totals.cost_usd)


def test_a_top_action_without_a_replay_opens_with_what_went_wrong(home):
    loops = [session([Run(f"./{name}", "no disk", 1)] * 3, name=name) for name in ("a", "b")]
    actions = {a.prescription: a for a in diagnose(home, "codex", loops).top_actions}
    pattern = r"The agent made the same call \([ab]\) .* 1 more finding like it\."
    assert re.fullmatch(pattern, actions["E1-stop"].reason)
    failing = session([Run(f"./step{n}", f"no disk {'x' * n}", 1) for n in range(12)])
    reasons = [action.reason for action in diagnose(home / "other", "codex", [failing]).top_actions]
    assert any(re.fullmatch(r"12 of .* in one session\.", reason) for reason in reasons), reasons


def test_savings_from_different_sessions_do_not_overlap(home):
    loud = session(LOUD.steps, [Ask(), Say()] * 30)  # long enough for its results to matter
    report = diagnose(home, "claude-code", [loud, session(HEAVY.steps, name="heavy")])
    top = {action.prescription: action.saving for action in report.top_actions}
    for id_ in ("C9-claude-code-compact", "E3-claude-code-shell"):
        assert top[id_] == given(report, id_).saving


def test_an_older_version_is_said_not_to_be_proven(home):
    diagnose(home, "claude-code", [LOUD, session(LONG_READS.steps, name="reads")])
    for log in home.rglob("*.jsonl"):
        log.write_bytes(re.sub(rb'"version": ?"[\d.]+"', b'"version":"1.0.1"', log.read_bytes()))
    report = diagnose(home)
    assert "1.0.1, may refuse" in reasons(report, "E3")
    prescription = given(report, "E3-claude-code-shell")
    assert "not proven on 1.0.1" in prescription.proof
    assert prescription.confidence == "medium"


def test_the_manual_lists_what_is_proven():
    page = (Path(__file__).parents[2] / "docs" / "prescriptions.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| ([a-z-]+) \| `(.+?)`.*?\| ([^|]+) \|[^|]*\|$", page, re.MULTILINE)
    assert sorted(rows) == sorted(
        (harness, setting.name, ", ".join(setting.proven_on) or "not proven")
        for harness, adapter in ADAPTERS.items()
        for setting in vars(getmodule(adapter.load_controls())).values()
        if isinstance(setting, Setting)
    )
