import pytest

from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Ask, Edit, Poll, Read, Run, Say, Script, Wait
from clinic.pipeline.inputs import read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import prescribe
from tests.prescriptions.clinics import HEAVY, LONG_READS, LOUD, diagnose, given


def test_advice_for_minor_findings_is_no_top_action(home):
    diagnose(home, "claude-code", [LOUD])
    inputs = read_inputs(Options(homes=(str(home),)))
    (conclusion,) = inputs.conclude(["E3"])
    for is_minor in (False, True):
        for signal in conclusion.signals:
            signal.minor = is_minor
        recommended = prescribe(inputs, [conclusion], [])
        assert recommended.advice
        assert bool(recommended.top_actions) != is_minor


@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_the_size_that_is_said_is_the_one_that_is_written(home, harness):
    report = diagnose(home, harness, [session(HEAVY.steps * 3)])
    prescription = given(report, f"C9-{harness}-compact")
    written = int(prescription.settings[0].suggested.strip('"'))
    assert f"{written:,} tokens" in prescription.effect


@pytest.mark.parametrize("is_between_turns", [True, False])
def test_only_a_break_between_turns_is_a_chance_to_start_afresh(home, is_between_turns):
    pause = [Wait(120), Ask()] if is_between_turns else [Run("make", seconds=7200)]
    again = [*pause, Say(forgotten=140_000), Say()]
    script = Script("breaks", [Ask(), Say(), Say(context=140_000), Say(), *again * 3])
    report = diagnose(home, "claude-code", [script])
    saving = given(report, "C8-claude-code-idle").saving
    (finding,) = next(result for result in report.indicators if result.id == "C8").findings
    assert bool(saving) == is_between_turns
    assert not saving or saving.usd < finding.cost.usd


def only_finding(report, indicator):
    (finding,) = next(result for result in report.indicators if result.id == indicator).findings
    return finding


@pytest.mark.parametrize(("target", "is_minor"), [("origin/main", True), ("HEAD~3", False)])
def test_a_reset_to_a_remote_branch_is_routine(home, target, is_minor):
    report = diagnose(home, "claude-code", [session(Run(f"git reset --hard {target}"))])
    assert only_finding(report, "N2").minor == is_minor
    assert bool(report.top_actions) != is_minor


@pytest.mark.parametrize(("weight", "is_first"), [(1, True), (0.01, False)])
def test_compacting_is_ranked_below_its_saving(home, monkeypatch, weight, is_first):
    monkeypatch.setattr("clinic.prescriptions.savings._WEIGHT_OF_A_TRADE", weight)
    report = diagnose(home, "claude-code", [session(LOUD.steps * 2, HEAVY.steps * 3)])
    assert (report.top_actions[0].prescription == "C9-claude-code-compact") == is_first


@pytest.mark.parametrize("sessions", [2, 3])
def test_a_line_about_long_output_names_the_commands_that_keep_printing_it(home, sessions):
    loud = [Run(f"gh run view {n}", f"{n}" * 20_000) for n in range(6)]
    needed = [Run("cat big.py", "x" * 25_000), Edit("big.py")]  # so that no limit helps
    scripts = [session(loud, needed, name=f"ci{n}") for n in range(sessions)]
    lines = given(diagnose(home, "codex", scripts), "E3-codex-ranges").lines
    assert [line.text.rpartition(": ")[2] for line in lines] == ["`gh run view`."] * (sessions == 3)
    assert all(line.evidence for line in lines)


def test_without_a_fix_one_percent_of_the_cost_is_not_enough(home):
    reads = session(LONG_READS.steps, Read("big.py", 30_000), Edit("big.py"), [Say()] * 20)
    alone = diagnose(home, "claude-code", [reads])
    assert not only_finding(alone, "E3").minor
    report = diagnose(home / "more", "claude-code", [reads, session(HEAVY.steps * 3, name="heavy")])
    finding = only_finding(report, "E3")
    total = report.totals.cost_usd
    assert max(0.25, 0.01 * total) < finding.cost.usd < 0.05 * total
    assert finding.minor


def test_the_same_line_for_several_repositories_is_one_cause_on_the_first_screen(home):
    scripts = [
        session([Poll(seconds=6)] * polls, name=project, project=project)
        for project, polls in (("kiln", 40), ("mill", 30), ("well", 20))
    ]
    report = diagnose(home, "codex", scripts)
    (cause,) = report.summary.causes
    assert [action.prescription for action in report.top_actions] == [
        f"C10-codex-{script.project}" for script in scripts
    ]
    assert cause.saving.usd == pytest.approx(sum(each.saving.usd for each in report.top_actions))
    assert cause.evidence.startswith("40 requests")
    assert cause.evidence.endswith("Those figures are for one of 3 repositories.")
    assert (cause.sessions, cause.fix) == (3, "Edit the instruction files of 3 repositories")


def test_a_recurring_failure_is_told_in_a_sentence(home):
    steps = [Run("python a.py", "bash: python: command not found", 127), Run("python3 a.py")]
    report = diagnose(home, "codex", [session(steps, name=name) for name in "abc"])
    assert report.summary.causes[0].evidence.startswith(
        "The agent tried to run `python`, which was not found."
    )
