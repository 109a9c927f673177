import pytest

from clinic.indicators.base import Environment
from clinic.indicators.execution.loop import Loop
from clinic.money.attribution import Part
from clinic.pipeline.conclude import conclude
from clinic.records import Role
from tests.sessions import START, analyse, run, session


@pytest.mark.parametrize(
    ("role", "rows"),
    [(Role.MAIN, {Part.TOOL_RESULTS}), (Role.SUBAGENT, {Part.TOOL_RESULTS, Part.SUBAGENTS})],
)
def test_a_finding_in_a_subagent_claims_the_subagents_row_too(role, rows):
    looping = analyse(session([run("./build", "no disk", 1)] * 3, role=role), [Loop()])
    environment = Environment(now=START, titles={"one": "One"})
    (signal,) = conclude(Loop(), [looping], environment).signals
    assert set(signal.draws_on) == rows
