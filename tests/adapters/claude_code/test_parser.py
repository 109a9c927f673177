import copy
from itertools import pairwise

import msgspec
import pytest

from clinic.adapters.claude_code import ADAPTER
from clinic.records import (
    Compaction,
    LogFeature,
    Plan,
    Prompt,
    Purpose,
    Reply,
    Request,
    Role,
    ToolCall,
)
from clinic.setups import Home
from tests.adapters.claude_code.samples import (
    FORK,
    MAIN,
    assistant,
    attachment,
    attempt,
    exchange,
    mirrored,
    read,
    result,
    row,
    sessions_in,
    use,
    user,
    write,
)

LOG = f"{MAIN}.jsonl"
AGENTS = f"{MAIN}/subagents"
SIDE_FILE = f"{AGENTS}/model-calls/calls.jsonl.record"


def changed(rows, **fields):
    return [{**each, **fields} for each in rows]


def work(agent, task="Survey"):
    rows = [user(task, 1), assistant(f"{agent}-1", use(agent, "Read")), result(agent, "text")]
    return changed([*rows, assistant(f"{agent}-2")], isSidechain=True, agentId=agent)


def summary_request(second=0):
    usage = {"input_tokens": 8, "output_tokens": 600}
    return [
        attachment("model_call", second=second, source="compact", sent={"model": "haiku"}),
        attachment("model_call", second=9, source="compact", came={"usage": usage}),
    ]


@pytest.mark.parametrize(
    "name", [f"{AGENTS}/agent-a1.jsonl", f"{AGENTS}/workflows/w/agent-a1.jsonl", "agent-a1.jsonl"]
)
def test_a_subagent_in_a_file_of_its_own(tmp_path, name):
    report = {"toolUseResult": {"agentId": "a1", "usage": {"input_tokens": 3}}}
    files = {LOG: exchange("Agent", details=report), name: work("a1")}
    main, agent = sessions_in(tmp_path, files)
    assert (main.id, main.parent, len(main.own(Request))) == (MAIN, None, 1)
    assert (agent.role, agent.parent, len(agent.own(Request))) == (Role.SUBAGENT, MAIN, 2)
    assert (agent.id, agent.own(Prompt)) == (f"a1@{MAIN}", [])


def test_inline_subagents_are_told_apart_by_their_chains(tmp_path):
    first, second = (changed(work(agent), agentId=None) for agent in "ab")
    for rows in (first, second):
        for parent, child in pairwise(rows):
            child["parentUuid"] = parent["uuid"]
    mixed = [each for pair in zip(first, second, strict=True) for each in pair]
    sessions = sessions_in(tmp_path, {LOG: [user("Go"), *mixed]})
    assert [(s.parent, len(s.own(Request))) for s in sessions] == [(None, 0), (MAIN, 2), (MAIN, 2)]
    assert len({session.id for session in sessions}) == 3


def test_a_subagent_seen_only_in_progress_rows(tmp_path):
    rows = [user("Go"), *map(mirrored, changed(work("a1")[:3], cwd=None))]
    _main, agent = sessions_in(tmp_path, {LOG: rows})
    (call,) = agent.own(ToolCall)
    assert (agent.parent, call.line, call.result_line, call.cwd) == (MAIN, 3, 4, "/src/app")
    assert agent.provides == {
        LogFeature.USAGE,
        LogFeature.FINAL_OUTPUT,
        LogFeature.CALLS,
        LogFeature.REJECTED_EDITS,
    }


def test_a_subagents_own_file_beats_its_progress_rows(tmp_path):
    rows = work("a1")
    files = {LOG: [user("Go"), *map(mirrored, rows[:3])], f"{AGENTS}/agent-a1.jsonl": rows}
    main, agent = sessions_in(tmp_path, files)
    assert (len(main.own(Request)), len(agent.own(Request))) == (0, 2)
    assert agent.log.endswith("agent-a1.jsonl")


def test_a_subagents_subagent_names_its_caller(tmp_path):
    files = {
        LOG: exchange("Agent", prompt="Survey"),
        f"{AGENTS}/agent-z.jsonl": [*work("z"), *exchange("Agent", prompt="Dig")],
        f"{AGENTS}/agent-a.jsonl": [user("Dig", 5), assistant("deep")],
    }
    main, middle, deepest = sessions_in(tmp_path, files)
    assert (middle.parent, deepest.parent) == (main.id, middle.id)


def test_a_subagent_copied_into_a_fork_begins_no_earlier_than_the_fork(tmp_path):
    files = {LOG: [user("Go on", 50)], f"{AGENTS}/agent-a1.jsonl": work("a1")}
    fork, agent = sessions_in(tmp_path, files)
    assert agent.events[0].time < fork.began == agent.began


def test_a_side_question_does_not_own_what_it_replays(tmp_path):
    history = [user("Go"), assistant("m", requestId="r1")]
    aside = [*changed(history, requestId="r2"), assistant("answer")]
    files = {LOG: history, f"{AGENTS}/agent-aside_question-1.jsonl": aside}
    main, agent = sessions_in(tmp_path, files)
    assert [e.inherited for e in agent.events if isinstance(e, Request)] == [True, False]
    assert len(main.own(Request)) == 1


@pytest.mark.parametrize(
    ("agent", "task", "purpose"),
    [("a1", "Warmup", Purpose.WARM_UP), ("acompact-1", "Summarise", Purpose.COMPACTION)],
)
def test_the_clients_own_agents_are_auxiliary(tmp_path, agent, task, purpose):
    (session,) = sessions_in(tmp_path, {LOG: [], f"agent-{agent}.jsonl": work(agent, task)})
    assert (session.role, session.parent) == (Role.AUXILIARY, MAIN)
    assert {request.purpose for request in session.own(Request)} == {purpose}
    assert LogFeature.AUXILIARY not in session.provides  # titles and searches are still unlogged


def test_a_plan_that_subagents_work_off_is_not_judged(tmp_path):
    files = {
        LOG: exchange("TaskCreate", "Task #1 created successfully: a"),
        f"{AGENTS}/agent-a.jsonl": exchange("TaskUpdate", taskId="1", status="completed"),
    }
    main, _agent = sessions_in(tmp_path, files)
    assert [plan.items for plan in main.own(Plan)] == [None]


def test_a_summarys_usage_comes_from_the_side_file(tmp_path):
    rows = [assistant("m", second=1), row("system", 8, subtype="compact_boundary")]
    (session,) = sessions_in(tmp_path, {LOG: rows, SIDE_FILE: summary_request(5)})
    assert [type(event) for event in session.events] == [Request, Reply, Request, Compaction]
    request = session.events[2]
    assert (request.purpose, request.model, request.output) == (Purpose.COMPACTION, "haiku", 600)
    assert (request.path, request.line) == (str(tmp_path / SIDE_FILE), 2)


def test_a_side_file_counts_without_its_transcript(tmp_path):
    (session,) = sessions_in(tmp_path, {SIDE_FILE: summary_request()})
    assert (session.id, len(session.own(Request))) == (MAIN, 1)


HISTORY = [user("Go", 1), mirrored(assistant("sub", second=2)), assistant("m", second=3)]


@pytest.mark.parametrize(
    "copied",
    [
        [row("queue-operation", 9, sessionId=FORK), *changed(HISTORY, sessionId=FORK)],
        [HISTORY[0], *changed(HISTORY[1:], sessionId=FORK)],
        [
            *changed(HISTORY[:2], sessionId=FORK),
            {**HISTORY[2], "sessionId": FORK, "requestSessionId": MAIN},
        ],
        changed(HISTORY, sessionId=FORK, forkedFrom={"sessionId": MAIN}),
        HISTORY,
    ],
    ids=["opening row", "prompt's session", "request's session", "named origin", "verbatim"],
)
@pytest.mark.parametrize("own", [[], [user("Else", 9, sessionId=FORK)]], ids=["unused", "used"])
def test_a_fork_begins_after_its_original_and_shares_its_keys(tmp_path, copied, own):
    files = {LOG: [*HISTORY, user("Later", 20)], f"{FORK}.jsonl": copied + own}
    original, its_agent, fork, copied_agent = sessions_in(tmp_path, files)
    assert (fork.id, fork.parent) == (FORK, None)
    assert original.began < min(fork.began, copied_agent.began)
    assert [e.key for e in fork.events[:3]] == [e.key for e in original.events[:3]]
    assert not any(event.inherited for event in fork.events)
    assert its_agent.id != copied_agent.id


def test_a_renamed_log_keeps_its_session_id(tmp_path):
    assert [s.id for s in sessions_in(tmp_path, {"bug report.jsonl": [user("Go")]})] == [MAIN]


def test_where_nothing_happened_there_is_no_session(tmp_path):
    rows = [{"type": "summary", "leafUuid": "x"}, user("<command-name>/exit</command-name>")]
    journal = [{"type": "started"}] * 3
    files = {LOG: rows, f"{FORK}.jsonl": [], f"{AGENTS}/workflows/w/journal.jsonl": journal}
    assert sessions_in(tmp_path, files) == []


def test_unknown_rows_are_reported_as_drift(tmp_path):
    write(tmp_path / LOG, [row("turn")] * 3)
    _sessions, (problem,) = read(tmp_path)
    assert "format drift" in problem.reason


def test_recognises_its_own_rows_only():
    assert ADAPTER.storage.formats[0].recognises(user("Go"))
    assert ADAPTER.storage.formats[0].recognises({"type": "summary", "leafUuid": "x"})
    assert not ADAPTER.storage.formats[0].recognises({"display": "typed", "sessionId": MAIN})
    assert not ADAPTER.storage.formats[0].recognises({"type": "session_meta", "payload": {}})


def test_log_folders(tmp_path):
    desktop = tmp_path / ".config/Claude/local-agent-mode-sessions/a/b/.claude/projects"
    desktop.mkdir(parents=True)
    usual = [tmp_path / ".claude/projects", tmp_path / ".config/claude/projects", desktop]
    assert ADAPTER.log_folders(Home(tmp_path)) == usual
    moved = Home(tmp_path, {"CLAUDE_CONFIG_DIR": str(tmp_path / "moved")})
    assert ADAPTER.log_folders(moved) == [tmp_path / "moved/projects"]


def mutations(value):
    """Copies of a value, each with one of its parts replaced by something else."""
    yield from (None, True, -1, 1e300, "", "\ud83d", [[]], {"type": 1})
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for part in mutations(value[key]):
                mutant = copy.copy(value)
                mutant[key] = part
                yield mutant


ADVICE = {"iterations": [{"type": "advisor_message", "model": "sage", "input_tokens": 1}]}
EVERY_KIND = [
    user("Go", origin={"kind": "human"}),
    assistant("m", use("a", "Bash", command="ls"), use("b", "Skill", skill="s"), usage=ADVICE),
    result("a", "Exit code 1", error=True, permissionDecision={"source": "user_temporary"}),
    *exchange("TodoWrite", todos=[{"status": "pending"}]),
    *exchange("TaskUpdate", taskId="1", status="completed"),
    row("system", subtype="api_error", error={"status": 500}, retryInMs=1),
    row("system", subtype="compact_boundary", compactMetadata={"preTokens": 2, "postTokens": 1}),
    attachment("deferred_tools_delta", "Names", addedNames=["A"]),
    attachment("queued_command", prompt="More"),
    row("api-request-shape", shape={"tools": [{"name": "Bash"}]}),
    attempt("a"),
    mirrored(assistant("sub")),
    assistant("inline", isSidechain=True, agentId="a"),
    *summary_request(),
]


@pytest.mark.parametrize("name", [LOG, SIDE_FILE])
def test_no_field_can_crash_the_parser_or_spoil_a_record(tmp_path, name):
    for index, original in enumerate(EVERY_KIND):
        for mutant in mutations(original):
            rows = [*EVERY_KIND[max(index - 1, 0) : index], mutant, *EVERY_KIND[index + 1 :][:1]]
            write(tmp_path / name, [assistant("sound"), *summary_request(), *rows])
            sessions, _problems = read(tmp_path)
            assert sessions[0].own(Request), mutant
            for session in sessions:
                header = msgspec.structs.replace(session, events=[])
                for record in (header, *session.events):
                    msgspec.convert(msgspec.to_builtins(record), type(record))
