import pytest

from clinic.records import ToolCall
from tests.adapters.codex import rollouts as r

POLL = 'text(await tools.write_stdin({session_id: 7, chars: ""}))'


def calls(*rows):
    return [event for event in r.parse(*rows).events if type(event) is ToolCall]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (r.call("write_stdin", session_id=7), True),
        (r.call("write_stdin", session_id=7, chars="y\n"), False),
        (r.call("wait", cell_id="1"), True),
        (r.call("wait", cell_id="1", terminate=True), False),
        (r.call("wait_agent", namespace="collaboration"), True),
        (r.call("sleep", namespace="clock"), False),
        (r.call("close_agent"), False),
        (r.cell(POLL), True),
        (r.cell("await tools.write_stdin({session_id: 7, chars: answer()})"), False),
        (r.cell("await tools.write_stdin(next())"), False),
    ],
)
def test_which_polls_only_wait(row, expected):
    assert [call.only_waits for call in calls(row)] == [expected]


@pytest.mark.parametrize(("printed", "is_known"), [("SESSION_ID=7", True), ("7 files", False)])
def test_a_poll_and_the_wait_for_its_cell_know_their_command(printed, is_known):
    command, poll, wait = calls(
        r.cell('const r = await tools.exec_command({cmd: "cargo test"}); show(r)', "a"),
        r.cell_output(printed, call_id="a"),
        r.cell(POLL, "b"),
        r.cell_output(state="running with cell ID 2", call_id="b"),
        r.call("wait", cell_id="2"),
    )
    assert poll.awaited is wait.awaited is (command if is_known else None)


def test_an_exit_code_reaches_a_command_whose_id_a_cell_printed_in_its_own_words():
    ending = '{"chunk_id":"f7","wall_time_seconds":0.1,"exit_code":101,"original_token_count":9}'
    command, poll = calls(
        r.cell('const r = await tools.exec_command({cmd: "cargo test"}); show(r)', "a"),
        r.cell_output("SESSION_ID=7", call_id="a"),
        r.cell(POLL, "b"),
        r.cell_output(ending, "error: no library targets found", call_id="b"),
    )
    assert (command.exit_code, command.error) == (101, "error: no library targets found")
    assert poll.outcome == "ok"
