import pytest

from clinic.records import Answer, Approval, Guard, Kind, LogFeature, Outcome, Plan, ToolCall
from tests.adapters.claude_code.samples import assistant, exchange, result, text, use, user

REFUSAL = "The user doesn't want to proceed with this tool use. The user said: not that one"


def wrapped(message):
    return f"<tool_use_error>{message}</tool_use_error>"


@pytest.mark.parametrize(
    ("tool", "message", "outcome", "guard"),
    [
        ("Write", wrapped("File has not been read yet."), Outcome.GUARDED, Guard.UNREAD),
        ("Edit", wrapped("File has been modified since read,"), Outcome.GUARDED, Guard.STALE),
        ("Edit", "String to replace not found in file.", Outcome.GUARDED, Guard.NO_MATCH),
        ("Edit", "Found 2 matches of the string to replace", Outcome.GUARDED, Guard.NO_MATCH),
        ("Edit", wrapped("File does not exist."), Outcome.FAILED, None),
        ("Read", wrapped("File is in a directory that is denied"), Outcome.REFUSED, None),
        ("Bash", "Permission to use Bash with command x has been denied.", Outcome.REFUSED, None),
        ("Bash", "PreToolUse:Bash hook error: no", Outcome.REFUSED, None),
        ("Bash", REFUSAL, Outcome.REFUSED, None),
        ("Bash", "rm in '/x' was blocked. For security, it may only", Outcome.REFUSED, None),
        ("Bash", "This command uses operators that require approval", Outcome.REFUSED, None),
        ("Bash", "Exit code 1\nThis release requires approval", Outcome.FAILED, None),
        ("Bash", wrapped("Sibling tool call errored"), Outcome.CANCELLED, None),
        ("Task", "[Request interrupted by user for tool use]", Outcome.CANCELLED, None),
        ("Bash", "Exit code 137\n[Request interrupted by user]", Outcome.CANCELLED, None),
        ("Bash", "Exit code 1\nPermission to use the port is missing", Outcome.FAILED, None),
        ("Read", "[Tool call skipped: the turn ended]", Outcome.CANCELLED, None),
        ("Task", "It is down, so auto mode cannot determine the safety", Outcome.REFUSED, None),
        ("Bash", "You cannot do this on main", Outcome.REFUSED, None),
        ("Read", "Secrets are off limits", Outcome.REFUSED, None),
        ("Read", "File does not exist. Note: you are in /src", Outcome.FAILED, None),
        ("Edit", "rename the module first", Outcome.REFUSED, None),
        ("Bash", "Command timed out after 2m", Outcome.FAILED, None),
        ("Write", "EACCES: permission denied, open 'a'", Outcome.FAILED, None),
        ("Edit", "EBUSY: resource busy or locked", Outcome.FAILED, None),
        ("Bash", "spawn /bin/zsh ENOENT", Outcome.FAILED, None),
        ("WebFetch", "socket hang up", Outcome.FAILED, None),
    ],
)
def test_what_an_error_flag_means(parse, tool, message, outcome, guard):
    (call,) = parse(*exchange(tool, message, error=True)).own(ToolCall)
    assert (call.outcome, call.guard, call.chars) == (outcome, guard, len(message))


@pytest.mark.parametrize(("opening", "code"), [("Exit code 127\n", 127), ("", None)])
def test_a_failed_command_is_labelled_by_its_cause(parse, opening, code):
    rows = exchange("Bash", f"{opening}Starting\nsh: mk: not found", error=True, command="mk")
    (call,) = parse(*rows).own(ToolCall)
    assert (call.command, call.cwd) == ("mk", "/src/app")
    assert (call.exit_code, call.error) == (code, "sh: mk: not found")


@pytest.mark.parametrize("output", ["2 of 9 differ", "Error"])
def test_older_clients_do_not_mark_a_failed_command(parse, output):
    rows = exchange("Bash", output, error=True, details={"version": "1.0.128"}, command="cmp a b")
    (call,) = parse(*rows).own(ToolCall)
    assert (call.outcome, call.error) == (Outcome.FAILED, "")


def test_a_call_that_was_stopped_was_not_refused(parse):
    details = {"toolDenialKind": "user-rejected", "toolCallEnded": "stopped_during_run"}
    session = parse(*exchange("Bash", REFUSAL, error=True, details=details))
    assert (session.own(ToolCall)[0].outcome, session.own(Approval)) == (Outcome.CANCELLED, [])


def test_a_killed_command_was_cancelled_only_if_an_interruption_follows(parse):
    session = parse(
        *exchange("Bash", "Exit code 137", error=True),
        *exchange("Bash", "Exit code 137", error=True),
        user("[Request interrupted by user for tool use]"),
    )
    assert [call.outcome for call in session.own(ToolCall)] == [Outcome.FAILED, Outcome.CANCELLED]


def test_a_malformed_call_is_no_failed_command(parse):
    rows = exchange("Bash", wrapped("InputValidationError: no such key"), error=True, command="ls")
    (call,) = parse(*rows).own(ToolCall)
    assert (call.outcome, call.kind, call.command) == (Outcome.FAILED, Kind.OTHER, "")


def test_failure_is_never_inferred_from_text(parse):
    session = parse(
        *exchange("Bash", "Exit code 1", command="cat log"),
        *exchange("mcp__docs__find", "Error: result (90,000 characters) is too large"),
        *exchange("Bash", "Moved", details={"toolUseResult": {"timedOutAfterMs": 1000}}),
        assistant("m", use("unanswered", "Bash")),
    )
    outcomes = [call.outcome for call in session.own(ToolCall)]
    assert outcomes == [Outcome.OK, Outcome.OK, Outcome.UNKNOWN, Outcome.UNKNOWN]


def test_images_have_no_length_but_tell_results_apart(parse):
    def shot(data):
        return exchange("Read", [text("Shot"), {"type": "image", "source": {"data": data * 9000}}])

    first, same, other = parse(*shot("A"), *shot("A"), *shot("B")).own(ToolCall)
    assert first.chars == 4
    assert first.result_hash == same.result_hash != other.result_hash


def test_what_a_call_works_on(parse):
    read, notebook, resource = parse(
        *exchange("Read", "File unchanged since last read. See above.", file_path="/a.py"),
        *exchange("NotebookEdit", notebook_path="/b.ipynb"),
        *exchange("ReadMcpResourceTool", server="docs"),
    ).own(ToolCall)
    assert (read.targets, read.unchanged) == (("/a.py",), True)
    assert (notebook.kind, notebook.targets) == (Kind.EDIT, ("/b.ipynb",))
    assert (resource.kind, resource.server) == (Kind.MCP, "docs")


def test_background_work_is_polled_and_an_agent_reports(parse):
    session = parse(
        *exchange("Read", file_path="/tmp/claude/app/tasks/b41.output"),
        *exchange("TaskOutput", "<task_type>local_bash</task_type>"),
        *exchange("TaskOutput", "<task_type>local_agent</task_type>"),
    )
    assert [call.kind for call in session.own(ToolCall)] == [Kind.POLL, Kind.POLL, Kind.DELEGATE]


def test_a_result_may_be_written_before_its_call(parse):
    session = parse(
        result("a", "Path does not exist", error=True), assistant("m", use("a", "Grep"))
    )
    assert [call.outcome for call in session.own(ToolCall)] == [Outcome.FAILED]


def decided(decision, source, **more):
    return {"permissionDecision": {"decision": decision, "source": source, **more}}


@pytest.mark.parametrize(
    ("tool", "error", "details", "answers"),
    [
        ("Bash", "", decided("accept", "user_temporary"), [Answer.ALLOWED]),
        ("Bash", "", decided("accept", "user_permanent"), []),
        ("Bash", "No", {"toolDenialKind": "user-rejected"}, [Answer.REFUSED]),
        ("Bash", REFUSAL, {}, [Answer.REFUSED]),
        ("Read", "No", decided("reject", "user_reject", reasonType="rule"), []),
        ("Bash", "No", decided("reject", "user_reject"), []),
        ("ExitPlanMode", REFUSAL, {}, []),
    ],
)
def test_only_a_question_to_the_person_is_an_approval(parse, tool, error, details, answers):
    session = parse(*exchange(tool, error, error=bool(error), details=details))
    assert [approval.answer for approval in session.own(Approval)] == answers
    (call,) = session.own(ToolCall)
    assert call.outcome is (Outcome.REFUSED if error else Outcome.OK)
    assert "not that one" not in call.error


def tallies(session):
    return [(plan.items, plan.done) for plan in session.own(Plan)]


def test_a_todo_list_is_replaced_whole(parse):
    session = parse(
        *exchange("TodoWrite", todos=[{"status": "completed"}, {"status": "pending"}]),
        *exchange("TodoWrite", "InputValidationError", error=True, todos=[]),
        *exchange("TodoWrite", todos="first this"),
    )
    assert tallies(session) == [(2, 1), (None, 0)]
    assert LogFeature.PLANS in session.provides


def test_tasks_are_replayed(parse):
    failed = {"toolUseResult": {"success": False}}
    session = parse(
        *exchange("TaskCreate", "Task #1 created successfully: a"),
        *exchange("TaskCreate", "Task #2 created successfully: b"),
        *exchange("TaskUpdate", taskId="1", status="completed", details=failed),
        *exchange("TaskUpdate", taskId="2", status="deleted"),
        *exchange("TaskUpdate", taskId=1, status="completed"),
        *exchange("TaskCreate", "Task #3 created successfully: c"),
    )
    assert tallies(session) == [(1, 0), (2, 0), (1, 0), (1, 1), (2, 1)]
