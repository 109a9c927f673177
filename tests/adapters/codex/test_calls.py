import pytest

from clinic.records import Answer, Approval, Guard, Kind, LogFeature, Outcome, Plan, ToolCall
from tests.adapters.codex import rollouts as r

PATCH = "*** Begin Patch\n*** Update File: lib/map.py\n@@\n+*** Add File: no\n*** End Patch"
NO_MATCH = "apply_patch verification failed: Failed to find expected lines in map.py:\nzoom = 1"


def rejected(reason):
    return (
        f'exec_command failed for `rm x`: CreateProcess {{ message: "Rejected(\\"{reason}\\")" }}'
    )


def calls(*rows, **about):
    return r.parse(*rows, **about).own(ToolCall)


@pytest.mark.parametrize(
    ("text", "outcome", "exit_code"),
    [
        (r.exit_text(0, "Process exited with code 1\nrejected by user"), Outcome.OK, 0),
        (r.exit_text(127), Outcome.FAILED, 127),
        ("Exit code: 2\nWall time: 1 seconds\nOutput:\n", Outcome.FAILED, 2),
        ('{"output":"fine","metadata":{"exit_code":0}}', Outcome.OK, 0),
        (r.running_text(7), Outcome.UNKNOWN, None),
        ("something new", Outcome.UNKNOWN, None),
        ("aborted by user after 3.0s", Outcome.CANCELLED, None),
        ("Wall time: 3.0 seconds\naborted by user", Outcome.CANCELLED, None),
        (rejected("rejected by user"), Outcome.REFUSED, None),
        (rejected("`rm x` rejected: policy forbids it"), Outcome.REFUSED, None),
        (rejected("Failed to create unified exec process"), Outcome.FAILED, None),
        ("unsupported call: exec_command", Outcome.FAILED, None),
    ],
)
def test_how_a_command_ended(text, outcome, exit_code):
    (call,) = calls(r.call("exec_command", cmd="rm x"), r.output(text))
    assert (call.outcome, call.exit_code, call.chars) == (outcome, exit_code, len(text))
    assert "rm x" not in call.error
    assert call.locator.endswith("#L4-L5")


def test_a_sandbox_denial_is_a_failure_with_its_own_error():
    stream = r"StreamOutput { text: \"mkdir: Permission denied\\n\", truncated_after_lines: None }"
    text = f"exec_command failed: Denied {{ exit_code: 1, aggregated_output: {stream} }}"
    (call,) = calls(r.call("exec_command", cmd="mkdir /x"), r.output(text))
    assert (call.outcome, call.exit_code) == (Outcome.FAILED, 1)
    assert call.error == "mkdir: Permission denied"


def test_equal_results_hash_alike_whatever_their_chunk():
    def run(body, chunk):
        return r.call("exec_command", cmd="ls"), r.output(r.exit_text(0, body, chunk))

    first, same, other = calls(*run("a", "1"), *run("a", "2"), *run("b", "1"))
    assert first.result_hash == same.result_hash != other.result_hash


@pytest.mark.parametrize(
    ("arguments", "project", "expected"),
    [
        ({"cmd": "ls", "workdir": "../b"}, "/src/a", ("ls", "/src/b", False)),
        ({"command": ["bash", "-lc", "ls | wc"]}, "/src", ("ls | wc", "/src", False)),
        ({"command": ["grep", "-c", "a b"]}, "/src", ("grep -c 'a b'", "/src", False)),
        ({"command": "dir", "workdir": "b"}, "C:\\src", ("dir", "C:\\src\\b", True)),
        ({"command": ["pwsh.exe", "-Command", "dir"]}, "/src", ("dir", "/src", True)),
    ],
)
def test_the_script_and_its_folder(arguments, project, expected):
    (call,) = calls(r.call("shell", **arguments), cwd=project)
    assert (call.command, call.cwd, call.powershell) == expected


@pytest.mark.parametrize(
    ("text", "outcome", "guard"),
    [
        ("Exit code: 0\nOutput:\nSuccess.", Outcome.OK, None),
        (NO_MATCH, Outcome.GUARDED, Guard.NO_MATCH),
        ("apply_patch verification failed: Failed to read file", Outcome.FAILED, None),
        ("patch rejected by user", Outcome.REFUSED, None),
    ],
)
@pytest.mark.parametrize(
    "edit",
    [
        r.said("custom_tool_call", name="apply_patch", call_id="c", input=PATCH),
        r.call("shell", command=["apply_patch", PATCH]),
    ],
)
def test_patches(edit, text, outcome, guard):
    (call,) = calls(edit, r.output(text))
    assert (call.kind, call.targets) == (Kind.EDIT, ("/src/atlas/lib/map.py",))
    assert (call.outcome, call.guard) == (outcome, guard)


@pytest.mark.parametrize("items", [[], [r.command_item("make", 2, id="c", process_id="7")]])
def test_an_exit_seen_by_a_poll_is_the_commands_and_counts_once(items):
    command, *polls = calls(
        r.call("exec_command", cmd="make"),
        r.output(r.running_text(7)),
        r.call("write_stdin", "p1", session_id=7, chars=""),
        r.output(r.running_text(7), "p1"),
        r.call("write_stdin", "p2", session_id=7, chars=""),
        *items,
        r.output(r.exit_text(2), "p2"),
    )
    assert (command.outcome, command.exit_code, command.ended) == (Outcome.FAILED, 2, r.START + 5)
    assert [(poll.kind, poll.outcome) for poll in polls] == [(Kind.POLL, Outcome.OK)] * 2


def test_a_command_that_the_agent_interrupts_did_not_fail():
    command, _ = calls(
        r.call("exec_command", cmd="serve"),
        r.output(r.running_text(7)),
        r.call("write_stdin", session_id=7, chars="\x03"),
        r.output(r.exit_text(130)),
    )
    assert command.outcome is Outcome.CANCELLED


def test_a_command_that_the_client_ends_on_closing_did_not_fail():
    ended = r.command_item("serve", -1, id="c", process_id="7")
    (command,) = calls(r.call("exec_command", cmd="serve"), r.output(r.running_text(7)), ended)
    assert command.outcome is Outcome.UNKNOWN


def test_a_persons_own_command_is_no_call():
    typed = r.command_item("ls", 1, source="user_shell")
    assert calls(r.cell("text(1)"), typed, r.cell_output("1")) == []


@pytest.mark.parametrize(
    "ending",
    [
        r.item("McpToolCall", id="c", server="geo-db", status="failed"),
        r.event(
            "mcp_tool_call_end",
            call_id="c",
            invocation={"server": "geo-db"},
            result={"Ok": {"content": [], "isError": True}},
        ),
        r.event(
            "mcp_tool_call_end", call_id="c", invocation={"server": "geo-db"}, result={"Err": "no"}
        ),
    ],
)
def test_only_the_client_tells_of_an_mcp_error(ending):
    (call,) = calls(r.call("find", namespace="mcp__geo_db"), ending, r.output("no such town"))
    assert (call.name, call.kind, call.server) == ("mcp__geo_db__find", Kind.MCP, "geo-db")
    assert call.outcome is Outcome.FAILED


def test_an_mcp_call_without_an_item_is_not_ok():
    assert calls(r.call("mcp__geo-db__find"), r.output("[]"))[0].outcome is Outcome.UNKNOWN


def test_searches_and_agents():
    found = calls(
        r.said("web_search_call", status="completed", action={"query": "tiles"}),
        r.said("tool_search_call", call_id="c", arguments={"query": "find"}),
        r.said("tool_search_output", call_id="c", tools=[{"name": "find"}]),
        r.call("wait_agent", namespace="collaboration"),
        r.output("{}"),
        r.call("sleep", namespace="clock"),
    )
    assert [(call.name, call.kind, call.outcome, call.chars) for call in found] == [
        ("web_search", Kind.WEB, Outcome.OK, 0),
        ("tool_search", Kind.SEARCH, Outcome.OK, 17),
        ("wait_agent", Kind.POLL, Outcome.OK, 2),
        ("clock__sleep", Kind.POLL, Outcome.UNKNOWN, 0),
    ]


def test_a_wait_that_brings_a_subagents_answer_is_its_report():
    (call,) = calls(r.call("wait", ids=["a"]), r.output('{"status":{"a":{"completed":"Done."}}}'))
    assert call.kind is Kind.DELEGATE


def test_plans():
    session = r.parse(
        r.call("update_plan", plan=[{"status": "completed"}, {"status": "pending"}]),
        r.output("Plan updated"),
        r.call("update_plan", plan=[{"status": "soon"}]),
        r.output("failed to parse function arguments: unknown variant"),
        r.cell("await tools.update_plan({plan: load('plan')})"),
    )
    assert [(plan.items, plan.done) for plan in session.own(Plan)] == [(2, 1), (None, 0)]
    assert LogFeature.PLANS in session.provides


ESCALATED = r.call("exec_command", cmd="mkdir /x", sandbox_permissions="require_escalated")


@pytest.mark.parametrize(
    ("settings", "call", "text", "expected"),
    [
        ({}, ESCALATED, r.exit_text(0), [(Answer.UNRECOGNISED, False)]),
        ({}, ESCALATED, rejected("rejected by user"), [(Answer.REFUSED, False)]),
        ({}, ESCALATED, rejected("approval request failed"), [(Answer.UNANSWERED, False)]),
        ({}, r.call("exec_command"), rejected("rejected by user"), [(Answer.REFUSED, False)]),
        ({}, r.call("exec_command"), r.exit_text(0), []),
        ({"approval_policy": "never"}, ESCALATED, "approval policy is Never", []),
        (
            {"approvals_reviewer": "auto_review"},
            ESCALATED,
            rejected("This action was rejected as risky"),
            [(Answer.REFUSED, True)],
        ),
    ],
)
def test_approvals_are_inferred(settings, call, text, expected):
    approvals = r.parse(r.settings(**settings), call, r.output(text)).own(Approval)
    assert [(approval.answer, approval.automatic) for approval in approvals] == expected
    assert all(approval.wait is None for approval in approvals)


def test_a_rejection_by_the_settings_asked_nobody():
    text = "patch rejected: writing outside of the project; rejected by user approval settings"
    session = r.parse(r.call("apply_patch", input="x"), r.output(text))
    assert (session.own(ToolCall)[0].outcome, session.own(Approval)) == (Outcome.REFUSED, [])


def test_a_malformed_call_ran_no_command():
    answer = r.output("failed to parse function arguments: invalid type")
    (call,) = calls(r.call("exec_command", cmd="git reset --hard"), answer)
    assert (call.outcome, call.command) == (Outcome.FAILED, "")


@pytest.mark.parametrize(
    ("prefix", "answer"), [("mkdir", Answer.ALLOWED), ("rm", Answer.UNRECOGNISED)]
)
def test_a_saved_rule_shows_that_its_command_was_allowed(prefix, answer):
    saved = r.message("developer", f'Approved command prefix saved:\n- ["{prefix}"]')
    (approval,) = r.parse(r.settings(), ESCALATED, r.output(r.exit_text(0)), saved).own(Approval)
    assert approval.answer is answer
