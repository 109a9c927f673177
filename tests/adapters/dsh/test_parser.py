import json

import pytest

from clinic.adapters.dsh import ADAPTER
from clinic.logs.files import File
from clinic.logs.reader import LogReader
from clinic.records import (
    Approval,
    AuxiliaryRequest,
    Compaction,
    Injection,
    LogFeature,
    Plan,
    Prompt,
    Request,
    Retry,
    SkillUse,
    ToolCall,
    ToolSurface,
)

USAGE = {"inputTokens": 5, "outputTokens": 2, "cacheReadTokens": 40}


def row(kind, data=None, **fields):
    return {"type": kind, "data": data or {}, **fields}


def text(words):
    return [{"type": "text", "text": words}]


def said(words, kind="user", **source):
    return row("user/message", {"content": text(words), "source": {"kind": kind, **source}})


def answered(**fields):
    message = {"content": text("Yes."), "source": {"model": "m"}}
    return row("assistant/message", {"message": message, "usage": USAGE}, **fields)


def called(name="bash", arguments='{"command": "make"}'):
    return row("tool/call", {"callId": "c", "name": name, "arguments": arguments})


def returned(words, *, error=False, code=None, wrapped=False, **fields):
    body = {"content": text(words), "isError": error}
    message = {"source": {"callId": "c"}, **({"content": [body]} if wrapped else body)}
    return row("tool/result", {"message": message, "error": code and {"code": code}}, **fields)


@pytest.fixture
def reader():
    return LogReader(b"salt")


@pytest.fixture
def parse(tmp_path, reader):
    def parse(*rows, **header):
        first = {
            "type": "session",
            "version": 4,
            "id": "s",
            "createdAt": 1000,
            "cwd": "/app",
        } | header
        path = tmp_path / "session.jsonl"
        path.write_text("".join(json.dumps(r) + "\n" for r in (first, *rows)))
        return next(iter(ADAPTER.parse([str(path)], reader)), None)

    return parse


def test_only_the_newest_generation_in_a_folder_is_read():
    names = [
        "a/session.jsonl.zstd",
        "a/session.v10.jsonl",
        "a/session.v4.jsonl.zstd",
        "b/session.jsonl",
    ]
    groups = ADAPTER.storage.group([File(name, 0, "") for name in names])
    assert [file.path for (file,) in groups] == ["a/session.v10.jsonl", "b/session.jsonl"]
    assert not ADAPTER.storage.is_log("a/session.v4.jsonl.zstd.tmp")


def test_an_unknown_version_is_named_and_not_guessed_at(parse, reader):
    assert parse(answered(), version=5) is None
    assert "format version 5" in reader.problems[0].reason


def test_unknown_events_are_skipped_and_malformed_ones_named(parse, reader):
    session = parse(row("plugin/novel"), row("tool/call", {"name": 7}), answered())
    assert [(r.line, r.context, r.output) for r in session.own(Request)] == [(4, 45, 2)]
    assert [problem.reason for problem in reader.problems] == [
        "1 line left out as malformed: line 3"
    ]


def test_a_fork_owns_what_follows_the_last_inherited_marker(parse):
    seed, resume = row("session/end-seed", {"inherited": True}), row("session/end-seed")
    session = parse(
        answered(),
        seed,
        answered(),
        seed,
        answered(),
        resume,
        answered(),
        isSeeded=True,
        parentSession="p",
    )
    assert ([request.line for request in session.own(Request)], session.parent) == ([6, 8], None)


def test_a_fork_that_is_cut_short_in_its_seed_owns_nothing(parse):
    assert parse(answered(), isSeeded=True).own(Request) == []


@pytest.mark.parametrize(
    "rows",
    [
        [answered(seq=0), row("text-chunks", seq0=1), answered(seq=4), answered(seq=5)],
        [answered(), row("text-chunks", {"texts": ["a", "b", "c"]}), answered(), answered()],
    ],
)
def test_an_old_fork_counts_its_seed_in_events(parse, rows):
    assert [request.line for request in parse(*rows, version=0, seedLength=5).own(Request)] == [5]


def test_a_subagents_task_is_no_prompt(parse):
    session = parse(said("Count the rows."), origin="subagent", parentSession="p")
    assert (session.role, session.parent, session.own(Prompt)) == ("subagent", "p", [])


def test_prompts_injections_and_typed_skills(parse):
    session = parse(
        said("Hello"),
        said("abc", "plugin", plugin="compact"),
        said("x", "skill-invocation", name="prune"),
    )
    assert len(session.own(Prompt)) == 1
    assert [(i.source, i.chars) for i in session.own(Injection)] == [
        ("compact", 3),
        ("skill-invocation", 1),
    ]
    assert [use.name for use in session.own(SkillUse)] == ["prune"]


def test_each_response_counts_once_with_compactions_and_failed_attempts(parse):
    usage = {"chunk": {"type": "usage", "usage": USAGE}}

    def streamed(reason):
        return row("assistant/chunk", usage), row(
            "assistant/chunk", {"chunk": {"reason": {"kind": reason}}}
        )

    session = parse(
        *streamed("error"),
        *streamed("stop"),
        answered(),
        row("assistant/attempt", {"stream": [usage]}),
        row("assistant/attempt", {"stream": []}),
        row("compaction/summary", {"usage": USAGE, "shadowedTokenCount": 9, "summary": text("ab")}),
    )
    assert [r.purpose for r in session.own(Request)] == [
        "failed_attempt",
        "reply",
        "failed_attempt",
        "compaction",
    ]
    assert [(c.freed_tokens, c.summary_chars) for c in session.own(Compaction)] == [(9, 2)]


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize(
    ("words", "flags", "outcome"),
    [
        ("fine", {}, "ok"),
        ("no\n[exit code: 2]", {}, "failed"),
        (
            "no\n[exit code: 3]\n\n(Omitted 9 bytes. Full formatted result stored at: x)",
            {},
            "failed",
        ),
        ("[exit code: 1]\nthen it passed", {}, "ok"),
        ("[Command finished with exit code 0]", {}, "ok"),
        ("[Command finished with exit code 1]", {}, "failed"),
        ("[timed out after 5ms]", {}, "failed"),
        ("[still running after 5ms; moved to background job j]", {}, "unknown"),
        ('Error: the user rejected tool "bash"', {"error": True}, "refused"),
        ("Error: aborted", {"error": True, "code": "ABORTED"}, "cancelled"),
        ("Error: lost", {"error": True, "code": "TOOL_OUTCOME_UNKNOWN"}, "unknown"),
    ],
)
def test_how_a_command_ends(parse, words, flags, outcome, wrapped):
    (call,) = parse(called(), returned(words, wrapped=wrapped, **flags)).own(ToolCall)
    assert (call.outcome, call.chars, call.locator[-6:]) == (outcome, len(words), "#L2-L3")


@pytest.mark.parametrize(
    ("code", "outcome", "guard"),
    [("FS_STALE_VERSION", "guarded", "stale"), ("FS_NOT_FOUND", "failed", None)],
)
def test_a_guard_is_not_a_missing_file(parse, code, outcome, guard):
    (call,) = parse(called("edit", "{not json"), returned("Error", error=True, code=code)).own(
        ToolCall
    )
    assert (call.outcome, call.guard) == (outcome, guard)


def test_a_malformed_call_ran_no_command(parse):
    answer = returned("Error: invalid arguments: missing", error=True, code="INVALID_ARGS")
    (call,) = parse(called(), answer).own(ToolCall)
    assert (call.outcome, call.command) == ("failed", "")


def test_a_files_name_is_no_refusal(parse):
    answer = returned('Error: "requires approval.md": not found', error=True, code="FS_NOT_FOUND")
    assert parse(called("read"), answer).own(ToolCall)[0].outcome == "failed"


def test_a_pruned_copy_is_no_result(parse):
    (call,) = parse(called(), returned("short", surfaceOp={"op": "replace"})).own(ToolCall)
    assert call.outcome == "unknown"


def test_arguments_are_compared_as_values_without_the_description(parse):
    spellings = (
        '{"command":"ls","workdir":"a","description":"x"}',
        '{"workdir": "a", "command": "ls"}',
    )
    first, second = parse(*(called(arguments=a) for a in spellings)).own(ToolCall)
    assert first.arguments_hash == second.arguments_hash != 0


@pytest.mark.parametrize("kind", ["tool/code-dispatch", "tool/ptc-dispatch"])
def test_a_cells_calls_count_and_the_model_sees_only_what_it_printed(parse, kind):
    inner = {"rootCallId": "c", "subCallId": "c:1", "name": "bash", "arguments": {"command": "ls"}}
    ended = inner | {"content": text("x" * 9000 + "\n[exit code: 1]")}
    session = parse(
        called("run_code"), row(f"{kind}-start", inner), row(kind, ended), returned("done")
    )
    assert [(c.name, c.outcome, c.chars) for c in session.own(ToolCall)] == [("bash", "failed", 4)]


def test_approvals(parse):
    def asked(outcome):
        return row("approval/asked", {"id": "a"}, time=1000), row(
            "approval/decided", {"id": "a", "outcome": outcome}, time=4000
        )

    session = parse(
        *asked("allowed-once"),
        *asked("maybe"),
        row("approval/policy", {"policy": "never"}),
        *asked("rejected"),
    )
    assert [(a.answer, a.wait, a.automatic) for a in session.own(Approval)] == [
        ("allowed", 3, False),
        ("unrecognised", 3, False),
        ("refused", 3, True),
    ]


def test_plans_retries_and_side_requests(parse):
    session = parse(
        row("todo/write", {"todos": [{"status": "completed"}, {"status": "pending"}]}),
        row("todo/write", {"todos": "soon"}),
        row("llm/retry", {"delayMs": 500.0, "failure": {"code": "SERVER"}}),
        row("llm/retry-started"),
        row("web/deepseek-search-llm-request", {"body": {"max_tokens": 64}}),
    )
    assert [(plan.items, plan.done) for plan in session.own(Plan)] == [(2, 1), (None, 0)]
    assert [(retry.code, retry.delay) for retry in session.own(Retry)] == [("SERVER", 0.5)]
    assert [(r.purpose, r.max_tokens) for r in session.own(AuxiliaryRequest)] == [("search", 64)]


def test_the_tool_surface_is_provided_only_if_it_is_there(parse):
    assert (
        LogFeature.TOOL_SURFACE
        not in parse(row("request/header", {"header": {"tools": "?"}})).provides
    )
    session = parse(
        row("request/header", {"header": {"tools": [{"name": "bash"}, {"name": "workflow"}]}})
    )
    assert [(t.chars, t.removable) for t in session.own(ToolSurface)[0].tools] == [
        (15, False),
        (19, True),
    ]
