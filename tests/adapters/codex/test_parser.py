import copy
from functools import reduce
from operator import getitem
from pathlib import Path

import msgspec
import pytest

from clinic.adapters.codex import ADAPTER
from clinic.logs.reader import LogReader
from clinic.records import (
    Injection,
    LogFeature,
    Outcome,
    Prompt,
    Purpose,
    Reply,
    Request,
    Role,
    SkillUse,
    ToolCall,
    ToolSurface,
)
from tests.adapters.codex import rollouts as r

SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": r.PARENT}}}
EARLIER = [r.prompt("draw the map"), r.call("exec_command", cmd="ls"), r.count(r.usage(100))]
LATER = [r.prompt("now in colour"), r.count(r.usage(200), r.usage(300))]


def test_the_first_header_names_the_session():
    session = r.parse(r.header(id=r.PARENT, cwd="/elsewhere"))
    assert (session.id, session.project, session.version) == (r.THREAD, "/src/atlas", "0.150.0")
    assert (session.role, session.parent, session.began) == (Role.MAIN, None, 1_777_626_000)


def test_a_log_without_its_header_is_named_after_its_file():
    assert r.parse_files(r.write(EARLIER)).id == r.THREAD


@pytest.mark.parametrize(("source", "parent"), [("cli", None), (SPAWNED, r.PARENT)])
def test_copied_turns_are_inherited(source, parent):
    header = r.header(forked_from_id=r.PARENT, source=source)
    session = r.parse_files(r.write([header, r.turn(20), *EARLIER, r.turn(60), *LATER]))
    assert [request.input for request in session.own(Request)] == [200]
    assert (session.parent, session.own(ToolCall)) == (parent, [])
    assert len(session.own(Prompt)) == (0 if parent else 1)


def test_a_fork_that_was_never_used_owns_nothing():
    session = r.parse_files(r.write([r.header(forked_from_id=r.PARENT), r.turn(20), *EARLIER]))
    assert session.events
    assert session.own_events == []


def test_without_ordered_turn_ids_a_copy_has_the_keys_of_its_original():
    parent = r.parse_files(r.write([r.header(id=r.PARENT), *EARLIER]))
    fork = r.parse_files(r.write([r.header(forked_from_id=r.PARENT), *EARLIER, *LATER]))
    keys = {event.key for event in parent.events}
    assert [event.line for event in fork.events if event.key not in keys] == [5, 6]
    assert fork.own_events == fork.events
    stranger = r.parse_files(r.write([r.header(), *EARLIER]))
    assert not keys & {event.key for event in stranger.events}


def test_a_thread_goes_on_in_a_second_file_after_an_undo():
    first = r.write([r.header(), r.turn(60), *EARLIER])
    second = r.write([r.header(timestamp="2026-05-02T09:00:00Z"), r.turn(70), *LATER], "b.jsonl")
    session = r.parse_files(first, second)
    assert [(q.path, q.line) for q in session.own(Request)] == [(first, 5), (second, 4)]
    assert (session.log, session.began) == (first, 1_777_626_000)
    assert session.events[0].key == r.parse_files(first).events[0].key != 0


def test_the_reviewer_is_auxiliary():
    session = r.parse(*LATER, source={"subagent": {"other": "guardian"}}, parent_thread_id=r.PARENT)
    assert (session.role, session.parent, session.own(Prompt)) == (Role.AUXILIARY, r.PARENT, [])
    assert session.own(Request)[0].purpose is Purpose.REVIEW


@pytest.mark.parametrize(
    "typed", [r.prompt("<job_spec>hi"), r.item("UserMessage", content=[{"text": "<job_spec>hi"}])]
)
def test_messages_count_once(typed):
    session = r.parse(
        r.message("user", "<job_spec>hi"),
        typed,
        r.event("agent_message", message="hello"),
        r.item("AgentMessage", content=[{"text": "hello"}], command=7),
        r.message("assistant", "hello"),
    )
    assert [(type(e), e.line) for e in session.events] == [(Prompt, 5), (Reply, 8)]


def test_injections_are_named_by_source_without_the_system_prompt():
    session = r.parse(
        r.message("developer", "Be useful", kinds=["model.base_instructions"]),
        r.message("developer", "<skills_instructions>- maps", "Mind the gap"),
        r.message("user", "# AGENTS.md instructions for /src", "<environment_context>"),
        r.message("user", "<skill>\n<name>maps</name>"),
        r.message("user", "Two jobs run", kinds=["exec.command_sessions"]),
    )
    assert [injection.source for injection in session.own(Injection)] == [
        *("skills_instructions", "developer", "AGENTS.md", "environment_context", "skill", "exec")
    ]
    assert [(use.name, use.line) for use in session.own(SkillUse)] == [("maps", 7)]


@pytest.mark.parametrize("heading", ["My request for Codex", "My request"])
def test_an_editors_context_is_not_part_of_the_prompt(heading):
    from_editor = r.prompt(f"Open tabs: a.py\n## {heading}:\ndraw the map\n")
    session = r.parse(from_editor, r.prompt("draw the map"))
    assert len({prompt.fingerprint for prompt in session.own(Prompt)}) == 1
    assert [injection.source for injection in session.own(Injection)] == ["ide"]


def offer(namespace, **descriptions):
    tools = [{"name": name, "description": text} for name, text in descriptions.items()]
    return r.said("additional_tools", tools=[{"name": namespace, "tools": tools}])


def test_the_tool_surface_is_kept_up_to_date():
    session = r.parse(
        offer("functions", exec="Runs code\n### `view_image`\nLooks\n### `update_plan`\nPlans"),
        offer("collaboration", spawn_agent="Delegates"),
        r.message("developer", "The following tools are no longer available:\n- functions.exec"),
    )
    first, _, last = session.own(ToolSurface)
    assert [(tool.name, tool.chars) for tool in first.tools[:2]] == [
        ("view_image", 23),
        ("update_plan", 23),
    ]
    removable = {tool.name: tool.removable for tool in last.tools}
    assert removable == {"view_image": False, "update_plan": True, "spawn_agent": True}
    assert session.provides >= {LogFeature.TOOL_SURFACE, LogFeature.PLANS}


BARE = [
    {"id": r.THREAD, "timestamp": "2025-09-01T09:00:00Z", "instructions": None},
    {"record_type": "state"},
    r.message("user", "<environment_context>")["payload"],
    r.message("user", "draw the map")["payload"],
    r.call("shell", command=["bash", "-lc", "make map"])["payload"],
    r.output('{"output":"no rule","metadata":{"exit_code":2}}')["payload"],
    r.message("assistant", "It fails.")["payload"],
]


def test_the_first_logs_have_no_envelope():
    session = r.parse_files(r.write(BARE, "old.jsonl"))
    assert [type(event) for event in session.events] == [Injection, Prompt, ToolCall, Reply]
    (call,) = session.own(ToolCall)
    assert (call.command, call.outcome, call.exit_code) == ("make map", Outcome.FAILED, 2)
    assert session.id == r.THREAD
    assert session.provides == {
        LogFeature.CALLS,
        LogFeature.REJECTED_EDITS,
        LogFeature.PROMPTS,
        LogFeature.INJECTIONS,
    }


def test_a_line_separator_and_a_torn_last_line_lose_nothing():
    path = Path(r.write([r.header(), r.prompt("one\u2028two"), *LATER]))
    path.write_bytes(path.read_bytes()[:-20])
    assert [prompt.line for prompt in r.parse_files(str(path)).own(Prompt)] == [2, 3]


def test_key_order_and_spacing_do_not_matter():
    path = Path(r.write([r.header(), *EARLIER, r.command_item("ls", 0, id="c")]))
    compact = r.parse_files(str(path))
    rows = map(msgspec.json.decode, path.read_bytes().splitlines())
    lines = (
        msgspec.json.format(msgspec.json.encode(row, order="sorted"), indent=0) for row in rows
    )
    path.write_bytes(b"\r\n".join(lines))
    assert r.parse_files(str(path)) == compact


def test_unknown_rows_are_reported_as_drift():
    reader = LogReader()
    ADAPTER.parse([r.write([r.header(), *[r.row("hologram", depth=1)] * 3])], reader)
    assert "format drift" in reader.problems[0].reason


EVERY_ROW = [
    r.header(forked_from_id=r.PARENT, source=SPAWNED, parent_thread_id=r.PARENT),
    r.turn(),
    r.settings(cwd="/src", approvals_reviewer="user"),
    offer("functions", exec="### `update_plan`"),
    r.message("user", "<skill><name>maps</name>", kinds=["skills.selected"]),
    r.item("UserMessage", content=[{"text": "hi"}]),
    r.cell("await tools.exec_command({cmd}); await tools.apply_patch(p); tools.mcp__a__b({})"),
    r.record("a", r.usage(100), model="gpt-6"),
    r.command_item("ls", 1, "no", process_id="7"),
    r.item("FileChange", changes={"/a": {}}, status="failed", stderr="no"),
    r.item("McpToolCall", server="a", tool="b", arguments={}, error={"message": "no"}),
    r.cell_output("x") | {"metadata": {"fallback_token_limit_override": 5}},
    r.said("local_shell_call", call_id="c", action={"command": ["ls"], "workdir": "a"}),
    r.event("mcp_tool_call_end", call_id="c", invocation={"server": "a"}, result={"Ok": {}}),
    r.output(r.exit_text(1)),
    r.said("function_call", name="update_plan", arguments={"plan": [{"status": "pending"}]}),
    r.count(r.usage(200)),
    r.row("compacted", message="notes", compaction_response_id="a"),
    *BARE[4:6],
]


def places(value, route=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*route, key)
            yield from places(value[key], (*route, key))


@pytest.mark.parametrize("wrong", [None, True, -1, 10**30, "", [[]], {"a": {}}])
def test_no_wrong_value_crashes_the_parser_or_reaches_a_record(wrong):
    for *route, key in places(EVERY_ROW):
        if not route:
            continue
        rows = list(EVERY_ROW)
        rows[route[0]] = copy.deepcopy(rows[route[0]])
        reduce(getitem, route, rows)[key] = wrong
        (session,) = ADAPTER.parse([r.write(rows)], LogReader(b"salt"))
        for record in (*session.events, msgspec.structs.replace(session, events=[])):
            msgspec.convert(msgspec.to_builtins(record), type(record))
