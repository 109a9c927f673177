import pytest

from clinic.records import Kind, Outcome, ToolCall
from tests.adapters.pi.logs import call, reply, result

UNTIMED = {"durationMs": None}


@pytest.mark.parametrize(
    ("tool", "text", "fields", "outcome"),
    [
        ("bash", "Command timed out after 9 seconds", {}, Outcome.FAILED),
        ("bash", "half\n\nCommand aborted", {}, Outcome.CANCELLED),
        ("bash", "Working directory does not exist: /mill", {}, Outcome.FAILED),
        ("bash", "Not on a Sunday.", UNTIMED, Outcome.REFUSED),
        ("bash", 'Validation failed for tool "bash":\n - command', UNTIMED, Outcome.FAILED),
        ("mill", "Tool mill not found", UNTIMED, Outcome.FAILED),
        ("read", "Operation aborted", UNTIMED, Outcome.CANCELLED),
        ("read", "ENOENT: no such file or directory", {}, Outcome.FAILED),
        ("edit", "Could not find the exact text in a.py.", {}, Outcome.GUARDED),
        ("edit", "Could not find edits[2] in a.py.", {}, Outcome.GUARDED),
        ("edit", "Found 3 occurrences of the text in a.py.", {}, Outcome.GUARDED),
        ("edit", "No changes made to a.py.", {}, Outcome.GUARDED),
    ],
)
def test_errors(session_of, tool, text, fields, outcome):
    (made,) = session_of(reply(call(tool)), result(text, error=True, **fields)).own(ToolCall)
    assert made.outcome is outcome


def test_where_nothing_is_timed_an_untimed_error_is_no_refusal(session_of):
    rows = reply(call("read"), **UNTIMED), result("ENOENT", error=True, **UNTIMED)
    assert [made.outcome for made in session_of(*rows).own(ToolCall)] == [Outcome.FAILED]


def test_an_exit_code_counts_only_in_an_error(session_of):
    text = "log\n\nCommand exited with code 2"
    session = session_of(reply(call()), result(text), reply(call()), result(text, error=True))
    seen = [(made.outcome, made.exit_code) for made in session.own(ToolCall)]
    assert seen == [(Outcome.OK, None), (Outcome.FAILED, 2)]


def test_a_result_belongs_to_the_nearest_call_with_its_id(session_of):
    session = session_of(reply(call()), reply(call()), result())
    assert [made.outcome for made in session.own(ToolCall)] == [Outcome.UNKNOWN, Outcome.OK]


def test_only_what_the_model_saw_is_measured(session_of):
    cut = result("tail", details={"truncation": {"content": "tail", "totalBytes": 90_000}})
    assert [made.chars for made in session_of(reply(call()), cut).own(ToolCall)] == [4]


def test_the_calls_in_a_cell_count_and_the_cell_does_not(session_of):
    inner = [
        {"name": "mcp__mill__weigh", "status": "ok", "arguments": {"sack": 1}},
        {"name": "bash", "status": "error", "error": "Command exited with code 1", "arguments": {}},
        {"name": "write", "status": "unfinished", "argumentsBytes": 90_000},
    ]
    cell = result("x" * 30, nestedCalls={"calls": inner}, details={"calls": inner})
    calls = session_of(reply(call("codemode")), cell).own(ToolCall)
    assert [(made.kind, made.outcome, bool(made.arguments_hash)) for made in calls] == [
        (Kind.MCP, Outcome.OK, True),
        (Kind.SHELL, Outcome.FAILED, True),
        (Kind.EDIT, Outcome.UNKNOWN, False),
    ]
    assert {(c.line, c.result_line, c.nested, c.chars, c.result_hash > 0) for c in calls[::2]} == {
        (2, 3, True, 10, False)
    }


def test_an_extensions_tool_that_names_a_server_is_a_call_to_it(session_of):
    (made,) = session_of(reply(call("mcp")), result(details={"server": "mill"})).own(ToolCall)
    assert (made.kind, made.server) == (Kind.MCP, "mill")


@pytest.mark.parametrize(
    ("arguments", "kind", "whole"),
    [
        ({"path": "a.py"}, Kind.READ, True),
        ({"path": "a.py", "offset": 1}, Kind.READ, True),
        ({"path": "a.py", "offset": 40}, Kind.READ, False),
        ({"path": "a.py", "limit": 40}, Kind.READ, False),
        ({"path": "sift/SKILL.md"}, Kind.SKILL, False),
    ],
)
def test_reads(session_of, arguments, kind, whole):
    (made,) = session_of(reply(call("read", **arguments))).own(ToolCall)
    assert (made.kind, made.whole_file, made.targets) == (kind, whole, (arguments["path"],))
