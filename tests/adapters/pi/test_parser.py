import pytest

from clinic import diagnose
from clinic.adapters.pi.layout import session_ids
from clinic.adapters.pi.parser import parse
from clinic.logs.reader import LogReader
from clinic.records import (
    Compaction,
    Injection,
    LimitReached,
    LogFeature,
    Prompt,
    Purpose,
    Request,
    Retry,
    Role,
    SkillUse,
    ToolCall,
    ToolSurface,
)
from tests.adapters.pi.logs import (
    NAME,
    START,
    at,
    call,
    failure,
    header,
    message,
    read,
    reply,
    result,
    usage,
    user,
    write,
)

COMPACTION = {"type": "compaction", "summary": "So far.", "tokensBefore": 900, "usage": usage()}


def offers(*names, **fields):
    return message("system", toolsAdded=[{"name": name} for name in names], **fields)


def test_everything_with_usage_is_billed(session_of):
    session = session_of(
        reply(call("summarise"), usage=usage(7, 3, cacheWrite=50, cacheWrite1h=20, reasoning=2)),
        result(usage=usage(), details={"results": [{"usage": usage(), "messages": []}]}),
        failure(usage=usage()),
        {"type": "context_edit", "targetId": "4", "replacement": None},
        reply(stopReason="aborted"),
        reply(stopReason="aborted", usage=usage(0, 0)),
        COMPACTION,
        {"type": "branch_summary", "summary": "Elsewhere.", "usage": usage()},
        {"type": "usage", "kind": "cache_warm", "model": "steel", "usage": usage()},
    )
    first, *others = session.own(Request)
    assert (first.input, first.output, first.cache_write, first.cache_write_1h) == (7, 3, 50, 20)
    assert [(request.purpose, request.model) for request in others] == [
        (Purpose.OTHER, "stone"),
        (Purpose.FAILED_ATTEMPT, "stone"),
        (Purpose.REPLY, "stone"),
        (Purpose.COMPACTION, "stone"),
        (Purpose.OTHER, "stone"),
        (Purpose.WARM_UP, "steel"),
    ]


def test_a_summary_has_the_provider_of_its_branch(session_of):
    session = session_of(reply(provider="ollama", thinkingLevel="high"), COMPACTION)
    seen = [(request.provider, request.effort) for request in session.own(Request)]
    assert seen == [("ollama", "high"), ("ollama", "")]


def test_a_branch_has_the_model_and_tools_of_its_own_chain(session_of):
    session = session_of(
        offers("read", "write"),
        reply(),
        {"type": "model_change", "modelId": "steel"},
        offers("grep", toolsRemoved=[{"name": "write"}]),
        reply(model="steel"),
        COMPACTION | {"parentId": "3"},
        reply(),
    )
    assert [request.model for request in session.own(Request)] == ["stone", "steel", *["stone"] * 2]
    offered = [[tool.name for tool in surface.tools] for surface in session.own(ToolSurface)]
    assert offered == [["read", "write"], ["read", "grep"], ["read", "write"]]


def test_a_compaction_is_measured_by_the_next_request_on_its_branch(session_of):
    session = session_of(
        reply(),
        COMPACTION | {"systemMessage": {"role": "system", "toolsAdded": [{"name": "read"}]}},
        reply(usage=usage(880)) | {"parentId": "2"},
        reply(usage=usage(200)) | {"parentId": "3"},
        reply(usage=usage(300)),
    )
    assert [compaction.freed_tokens for compaction in session.own(Compaction)] == [700]
    assert LogFeature.TOOL_SURFACE not in session.provides


@pytest.mark.parametrize("key", ["parentSession", "branchedFrom"])
def test_a_fork_inherits_what_is_older_than_its_header(session_of, key):
    rows = [user(), reply(call()), result(error=True), user(), reply()]
    session = session_of(*rows, timestamp=at(5), **{key: f"/gone/{NAME}"})
    assert [event.line for event in session.own_events] == [5, 6, 6]
    assert (session.role, session.parent) == (Role.MAIN, None)


def test_a_clock_that_was_set_back_makes_no_fork(session_of):
    assert len(session_of(reply(), timestamp=at(60)).own(Request)) == 1


def test_equal_row_ids_are_no_copies_but_a_second_copy_of_a_log_is(tmp_path):
    for name, id_ in ("a", "one"), ("b", "two"), ("c", "one"):
        write(tmp_path / f"{name}.jsonl", header(id=id_), user(), reply())
    report = diagnose(tmp_path, cache=False)
    assert (report.totals.requests, {s.harness for s in report.sessions}) == (2, {"pi"})


def test_subagents_of_extensions(tmp_path):
    nested = tmp_path / NAME.removesuffix(".jsonl") / "run-0" / "session.jsonl"
    linked = header(id="two", parentSession=f"C:\\logs\\{NAME}")
    named = {"type": "session_info", "name": "scout#0a1b2c3d"}
    for session in (
        read(nested, header(id="two"), user(), reply()),
        read(tmp_path / "two.jsonl", linked, named, user(), reply()),
    ):
        assert (session.role, session.parent) == (Role.SUBAGENT, "one")
        assert (len(session.own(Request)), session.own(Prompt)) == (1, [])


def test_an_extensions_artifacts_are_not_read(home):
    folder = home / ".pi" / "agent" / "sessions" / "--src-mill--"
    write(folder / NAME, header(), reply())
    write(folder / "subagent-artifacts" / "scout_transcript.jsonl", reply())
    report = diagnose(home=home, cache=False)
    assert (report.totals.requests, report.problems) == (1, [])


def test_a_retry_is_a_failure_that_a_response_follows(session_of):
    session = session_of(
        failure("429 Slow down"),
        failure("Connection error.", timestamp=(START + 4) * 1000),
        reply(),
        failure("401 Bad key"),
        user(),
        failure("400 prompt is too long"),
        COMPACTION,
        reply(stopReason="aborted"),
        reply(),
    )
    retries = [(retry.line, retry.code, retry.delay) for retry in session.own(Retry)]
    assert retries == [(2, "429", 2), (3, "UNKNOWN", None)]


def test_a_usage_limit_is_told_from_throttling(session_of):
    limit = "You have hit your ChatGPT usage limit (plus plan)."
    session = session_of(failure(limit), failure(f"{limit} Try again in ~90 min."))
    assert [event.line for event in session.own(LimitReached)] == [3]


@pytest.mark.parametrize("reason", ["error", "aborted"])
def test_the_calls_of_a_broken_reply_never_ran(session_of, reason):
    assert session_of(reply(call(), stopReason=reason)).own(ToolCall) == []


def test_a_skill_command_is_a_use_and_too_short_to_be_a_repeated_prompt(session_of):
    session = session_of(user('<skill name="sift" location="/s">\nSift it all twice.\n</skill>'))
    assert [use.name for use in session.own(SkillUse)] == ["sift"]
    assert [(p.opening, p.words) for p in session.own(Prompt)] == [("/skill:sift", 1)]


def test_what_else_enters_the_context(session_of):
    session = session_of(
        message("bashExecution", command="ls", output="abc", exitCode=1),
        message("bashExecution", command="ls", output="abc", excludeFromContext=True),
        message("hookMessage", customType="old", content="ab"),
        {"type": "custom_message", "customType": "new", "content": [{"type": "text", "text": "a"}]},
        {"type": "custom", "customType": "state", "data": {"a": 1}},
        {"type": "session_info", "name": "Milling"},
    )
    assert [(type(event), event.source, event.chars) for event in session.events] == [
        (Injection, "shell_mode", 5),
        (Injection, "old", 2),
        (Injection, "new", 1),
    ]
    assert session.title == "Milling"


def test_the_first_format_has_no_tree(tmp_path):
    first = {key: value for key, value in header(modelId="steel").items() if key != "version"}
    rows = [message("user", content="One\u2028line"), COMPACTION]
    session = read(tmp_path / NAME, first, *(row | {"id": None, "parentId": None} for row in rows))
    assert (session.version, session.own(Request)[0].model) == ("v1", "steel")
    assert [prompt.chars for prompt in session.own(Prompt)] == [8]


def test_a_log_without_its_header_is_named_by_its_file(tmp_path):
    assert read(tmp_path / NAME, user(), reply()).id == "one"
    assert session_ids(f"{NAME}.gz") == ["one"]


def test_a_newer_format_is_a_named_problem(tmp_path):
    reader = LogReader()
    assert parse([str(write(tmp_path / NAME, header(version=4), reply()))], reader) == []
    assert "unknown Pi format version 4" in reader.problems[0].reason
