import pytest

from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Ask, Run, Say, Script, Wait
from clinic.pipeline.inputs import read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.prescribe import prescribe
from tests.prescriptions.clinics import HEAVY, LOUD, diagnose, given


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
