import pytest

from clinic.records import (
    Approval,
    Compaction,
    Guard,
    Injection,
    Kind,
    LogFeature,
    Outcome,
    Plan,
    Prompt,
    Purpose,
    Request,
    Role,
    SkillUse,
    ToolCall,
)
from tests.adapters.opencode.stores import (
    BEGAN,
    STEP,
    assistant,
    execute,
    item,
    message,
    new,
    read,
    tokens,
    tool,
    user,
    write_export,
    write_files,
    write_tables,
)

ABORTED = "(no output)\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"
TIMED_OUT = "<bash_metadata>\nterminated command after exceeding timeout 5 ms\n</bash_metadata>"


@pytest.fixture(params=[write_files, write_tables, write_export])
def parse(request, home):
    """Read 1.x's messages, from each place that can hold them."""

    def parse(*messages, **fields):
        path = request.param(home, messages, **fields)
        return read(home, path) if request.param is write_export else read(home)

    return parse


@pytest.fixture(params=[write_tables, write_export])
def parse_new(request, home):
    return lambda *messages, **fields: read(home, request.param(home, messages, **fields))


def outputs(session):
    return [request.output for request in session.own(Request)]


@pytest.mark.parametrize(
    ("version", "more", "output"),
    [
        ("1.1.65", {"total": 115}, 10),
        ("1.1.65", {"total": 119}, 14),  # resumed by a later release
        ("1.19.5", {"total": 115}, 10),
        ("1.3.15", {}, 10),
        ("1.3.16", {}, 14),
        ("0.0.0-dev-2026", {}, 14),
    ],
)
def test_reasoning_is_counted_once(parse, version, more, output):
    assert outputs(parse(assistant(1, tokens=tokens(10, 4, **more)), version=version)) == [output]


def test_reasoning_is_added_where_2x_resumed_an_old_session(parse_new):
    reply = new(1, "assistant", tokens=tokens(10, 4), time={"created": BEGAN, "streamed": BEGAN})
    assert outputs(parse_new(reply, version="1.1.65")) == [14]


def test_steps_count_in_place_of_their_message_only_if_there_are_several(parse):
    one, two = ({"type": "step-finish", "tokens": tokens(n)} for n in (1, 2))
    session = parse(
        assistant(1, one, tokens=tokens(1)), assistant(2, one, STEP, two, tokens=tokens(2))
    )
    assert outputs(session) == [1, 1, 2]


def test_messages_go_by_time_when_ids_have_wrapped_around(parse):
    assert outputs(parse(assistant(9, tokens=tokens(1)), assistant(10, tokens=tokens(2)))) == [1, 2]


def test_a_forks_history_is_what_is_older_than_the_session(parse):
    session = parse(user(-2), assistant(-1, tool("read")), assistant(1, tokens=tokens(7)))
    assert (outputs(session), session.own(ToolCall), session.own(Prompt)) == ([7], [], [])
    assert session.parent is None


def test_only_what_a_person_typed_is_a_prompt(parse):
    attached = {"type": "text", "text": "abc", "synthetic": True}
    skill = "Prune.\n\nBase directory for this skill: C:\\skills\\pruning\nRelative paths"
    session = parse(user(1, "Weigh it.", attached), user(2, skill))
    assert [prompt.chars for prompt in session.own(Prompt)] == [9]
    assert [each.source for each in session.own(Injection)] == ["synthetic", "skill"]
    assert [use.name for use in session.own(SkillUse)] == ["pruning"]
    assert (session.own(Compaction), session.scripted) == ([], False)


def test_a_subagents_task_is_no_prompt(parse):
    session = parse(user(1), parentID="ses_p")
    assert (session.role, session.parent, session.own(Prompt)) == (Role.SUBAGENT, "ses_p", [])


def test_a_run_without_questions_is_scripted(parse):
    rules = [{"permission": "question", "pattern": "*", "action": "deny"}]
    session = parse(user(1), permission=rules, title="Nightly")
    assert (session.scripted, session.title, len(session.own(Prompt))) == (True, "Nightly", 1)


def test_the_persons_own_command_is_no_call_but_an_interrupted_one_is(parse):
    command = tool("bash", {"command": "ls"}, output="a")
    session = parse(message(1, command, role="assistant"), assistant(2, command, tokens={}))
    assert (len(session.own(ToolCall)), len(session.own(Injection)), outputs(session)) == (1, 1, [])


@pytest.mark.parametrize(
    ("part", "outcome", "guard"),
    [
        (tool("bash", output=ABORTED, metadata={"exit": 0}), Outcome.OK, None),
        (tool("bash", metadata={"exit": 2}), Outcome.FAILED, None),
        (tool("bash", output=ABORTED, metadata={"exit": None}), Outcome.CANCELLED, None),
        (tool("bash", output=TIMED_OUT, metadata={"exit": None}), Outcome.FAILED, None),
        (tool("bash"), Outcome.UNKNOWN, None),
        (tool("read", status="running"), Outcome.UNKNOWN, None),
        (tool("invalid"), Outcome.FAILED, None),
        (tool("bash", error="Tool execution aborted"), Outcome.CANCELLED, None),
        (tool("bash", error="Error: The user has specified a rule"), Outcome.REFUSED, None),
        (tool("atlas_find", error="Permission denied: /etc"), Outcome.FAILED, None),
        (tool("edit", error="Could not find oldString"), Outcome.GUARDED, Guard.NO_MATCH),
        (tool("write", error="You must read file a first"), Outcome.GUARDED, Guard.UNREAD),
        (tool("apply_patch", error="verification failed: x"), Outcome.GUARDED, Guard.NO_MATCH),
        (tool("apply_patch", error="verification failed: Failed to read a"), Outcome.FAILED, None),
    ],
)
def test_outcomes(home, part, outcome, guard):
    write_tables(home, [assistant(1, part)])
    session = read(home)
    assert [(call.outcome, call.guard) for call in session.own(ToolCall)] == [(outcome, guard)]
    assert session.own(Approval) == []


@pytest.mark.parametrize(
    ("type_", "text", "outcome", "was_asked"),
    [
        ("permission.rejected", "Permission denied: shell", Outcome.REFUSED, False),
        ("permission.rejected", "canary", Outcome.REFUSED, True),
        ("aborted", "The user declined this tool call", Outcome.REFUSED, True),
        ("aborted", "Tool execution interrupted", Outcome.CANCELLED, False),
        ("tool.execution", "The user rejected permission, saying: canary", Outcome.REFUSED, True),
    ],
)
def test_refusals_keep_none_of_the_persons_words(parse_new, type_, text, outcome, was_asked):
    session = parse_new(new(1, "assistant", item("shell", error={"type": type_, "message": text})))
    (call,) = session.own(ToolCall)
    assert (call.outcome, bool(session.own(Approval))) == (outcome, was_asked)
    assert (LogFeature.APPROVALS in session.provides_in_part) == was_asked
    assert "canary" not in call.error


def test_what_calls_were_about(parse):
    patch = "*** Begin Patch\n*** Update File: a.py\n+*** Add File: no\n*** Add File: b.py\n"
    todos = [{"status": status} for status in ("completed", "pending", "cancelled")]
    session = parse(
        assistant(
            1,
            tool("read", {"filePath": "a.py"}, output="abc", metadata={"preview": "abc"}),
            tool("read", {"filePath": "a.py", "limit": 5}),
            tool("apply_patch", {"patchText": patch}),
            tool("my_atlas_find"),
            tool("todowrite", {"todos": todos}),
        )
    )
    whole, ranged, patched, served, _plan = session.own(ToolCall)
    assert (whole.whole_file, ranged.whole_file, whole.chars) == (True, False, 3)
    assert (patched.targets, served.kind) == (("a.py", "b.py"), Kind.MCP)
    assert [(plan.items, plan.done) for plan in session.own(Plan)] == [(2, 1)]


def test_a_cells_calls_count_and_the_cell_does_not(parse_new):
    inner = [
        {"tool": "my_atlas.find", "status": "completed"},
        {"tool": "my_atlas.move", "status": "error"},
        {"tool": "opencode.session_list", "status": "completed"},
    ]
    cell = item("execute", text="x" * 30, metadata={"toolCalls": inner})
    calls = parse_new(new(1, "assistant", cell)).own(ToolCall)
    assert [(call.name, call.server, call.kind, call.outcome, call.chars) for call in calls] == [
        ("my_atlas_find", "my_atlas", Kind.MCP, Outcome.OK, 10),
        ("my_atlas_move", "my_atlas", Kind.MCP, Outcome.FAILED, 10),
        ("session_list", "", Kind.OTHER, Outcome.OK, 10),
    ]


def test_a_summary_frees_what_the_context_loses(parse):
    done = {"created": BEGAN + 2000, "completed": BEGAN + 2500}
    summary = assistant(2, {"type": "text", "text": "abc"}, summary=True, time=done)
    failed = assistant(4, summary=True, error={"name": "APIError"}, tokens={})
    session = parse(assistant(1, tokens=tokens(read=900)), summary, assistant(3), failed)
    assert [(c.freed_tokens, c.summary_chars) for c in session.own(Compaction)] == [(800, 3)]
    assert session.own(Request)[1].purpose is Purpose.COMPACTION


def test_pruning_comes_when_it_happened(parse):
    pruned = tool("read", output="x" * 400, time={"compacted": BEGAN + 2500})
    session = parse(assistant(1, pruned), assistant(2), assistant(3))
    *_, pruning, last = session.events
    assert (pruning.summarised, pruning.freed_tokens, type(last)) == (False, 100, Request)


def test_2x_messages(parse_new):
    session = parse_new(
        new(1, "user", text="Weigh it.", skills=[{"id": "pruning"}]),
        new(2, "assistant", item("skill", {"id": "grafting"}), model={"id": "m"}, tokens=tokens()),
        new(3, "shell", command="ls"),
        new(4, "synthetic", text="abc"),
        new(5, "compaction", summary="abcd", model={"id": "n"}, tokens=tokens(3, 2)),
        new(6, "compaction", status="failed"),
    )
    assert [(r.model, r.output) for r in session.own(Request)] == [("m", 10), ("n", 5)]
    assert [use.name for use in session.own(SkillUse)] == ["pruning", "grafting"]
    assert [len(session.own(each)) for each in (Prompt, ToolCall, Injection, Compaction)] == [1] * 4
    assert LogFeature.PLANS not in session.provides


def test_provider_and_effort(home):
    write_tables(home, [assistant(1, providerID="openrouter", variant="high")])
    model = {"providerID": "ollama", "variant": "default"}
    write_tables(home, [new(2, "assistant", model=model, tokens=tokens())])
    conditions = [(request.provider, request.effort) for request in read(home).own(Request)]
    assert conditions == [("openrouter", "high"), ("ollama", "")]


def test_a_running_message_has_its_content_in_another_table(home):
    path = write_tables(home, [new(1, "assistant")])
    data = '{"name": "shell", "state": {"status": "running", "input": {"command": "make"}}}'
    execute(path, "INSERT INTO session_part VALUES ('msg_1', 'ses_a', 0, 'tool', 1, ?)", data)
    assert [(c.command, c.outcome) for c in read(home).own(ToolCall)] == [("make", Outcome.UNKNOWN)]


def test_2x_attachments_and_the_persons_commands_enter_the_context(parse_new):
    files = [{"mime": mime, "data": "QUJD" * 100} for mime in ("text/plain", "image/png")]
    session = parse_new(
        new(1, "synthetic", text="abc", metadata={"source": "shell"}),
        new(2, "user", text="Explain.", files=files),
    )
    sizes = [(each.source, round(each.chars, -1)) for each in session.own(Injection)]
    assert sizes == [("shell_mode", 0), ("file", 300)]
