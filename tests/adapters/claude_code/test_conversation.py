import pytest

from clinic.records import (
    AuxiliaryRequest,
    Compaction,
    Injection,
    LogFeature,
    Prompt,
    Purpose,
    Reply,
    Request,
    Retry,
    SkillUse,
    ToolCall,
    ToolSurface,
)
from tests.adapters.claude_code.samples import (
    START,
    assistant,
    attachment,
    attempt,
    result,
    row,
    text,
    use,
    user,
)


def test_a_response_split_over_rows_counts_once(parse):
    session = parse(
        assistant("m", text("Look."), stop=None, usage={"output_tokens": 1}, second=1),
        assistant("m", use("a", "Read"), stop=None, usage={"output_tokens": 1}, second=2),
        result("a", "one", second=3),
        assistant("m", use("b", "Read"), usage={"output_tokens": 90}, second=4),
    )
    assert [type(event) for event in session.events] == [Request, Reply, ToolCall, ToolCall]
    request, reply = session.events[:2]
    assert (request.input, request.output, request.output_is_final) == (3, 90, True)
    assert (request.line, request.time) == (1, START + 4)
    assert reply.chars == len("Look.{}{}")
    assert len({event.key for event in session.events}) == 1


def test_output_is_a_placeholder_until_a_row_has_a_stop_reason(parse):
    session = parse(assistant("a", stop=None), assistant("b", stop=None), assistant("c"))
    assert [r.output_is_final for r in session.own(Request)] == [False, False, True]
    assert LogFeature.USAGE in session.provides
    assert LogFeature.FINAL_OUTPUT not in session.provides


@pytest.mark.parametrize(
    ("split", "for_an_hour"),
    [(None, 0), ({"ephemeral_1h_input_tokens": 70}, 70), ({"ephemeral_1h_input_tokens": 999}, 100)],
)
def test_cache_writes_are_split_by_lifetime(parse, split, for_an_hour):
    usage = {"cache_creation_input_tokens": 100, "cache_creation": split}
    (request,) = parse(assistant("m", usage=usage)).own(Request)
    assert (request.cache_write, request.cache_write_1h) == (100, for_an_hour)


def test_an_advisors_tokens_are_a_request_of_their_own(parse):
    steps = [
        {"type": "message", "input_tokens": 3},
        {"type": "advisor_message", "model": "sage", "input_tokens": 500, "output_tokens": 40},
    ]
    rows = [assistant("m", usage={"iterations": steps, "output_tokens": n}) for n in (5, 9)]
    own, advice = parse(*rows).own(Request)
    assert (own.input, own.output) == (3, 9)
    assert (advice.purpose, advice.model, advice.input) == (Purpose.ADVICE, "sage", 500)
    assert advice.key != own.key


def test_errors_totals_and_copies_are_not_responses(parse):
    answer = assistant("m")
    session = parse(
        user("Go"),
        assistant("failed", model="<synthetic>", isApiErrorMessage=True),
        answer,
        answer,
        row("api-request-blob", message=assistant("copy")["message"]),
        row("cost-state", modelUsage={"opus": {"inputTokens": 9}}),
    )
    assert len(session.own(Request)) == 1
    assert [reply.chars for reply in session.own(Reply)] == [len("Done.")]


def test_nulls_and_odd_text_lose_no_response(parse):
    usage = {"cache_read_input_tokens": None, "cache_creation": None, "iterations": None}
    advice = {"type": "advisor_tool_result", "content": {"type": "advisor_result", "text": "x"}}
    session = parse(
        assistant("a", text("cut \ud83d and \u2028"), usage=usage, cwd=None, timestamp=None),
        assistant(None, advice, requestId="r1", error="max_output_tokens"),
        assistant(None, requestId="r1"),
        row("from-the-future", message="text", data=[1], timestamp=5, version=2),
    )
    assert len(session.own(Request)) == 2


@pytest.mark.parametrize(
    ("content", "flags", "source"),
    [
        ("Expanded skill", {"isMeta": True}, "meta"),
        ("Done", {"promptSource": "system"}, "system"),
        ("Done", {"origin": {"kind": "task-notification"}}, "task_notification"),
        ("<local-command-stdout>Bye</local-command-stdout>", {}, "command_output"),
        ("<bash-input>ls</bash-input>", {}, "shell_mode"),
        ('<teammate-message teammate_id="a">Hi</teammate-message>', {}, "teammate"),
        ("Another Claude session sent a message:\nHi", {}, "teammate"),
        ([text("[Request interrupted by user]")], {}, "interruption"),
        ("Implement the following plan:\n\n# Plan", {}, "plan"),
        ("Stop hook feedback:\nrun the tests", {}, "hook"),
        ("<system_instruction>You work in a copy.</system_instruction>", {}, "system_instruction"),
    ],
)
def test_the_clients_text_is_no_prompt(parse, content, flags, source):
    session = parse(user(content, **flags), assistant("m"))
    assert session.own(Prompt) == []
    assert [injection.source for injection in session.own(Injection)] == [source]


def test_a_prompt_is_the_same_however_it_arrives(parse):
    words = "<b> is not bold"
    opened = "<ide_opened_file>a.py</ide_opened_file>"
    session = parse(
        user(words, origin={"kind": "human"}, promptSource="typed"),
        user([text(opened), text(words)]),
        user(f"<system-reminder>Mind.</system-reminder>\n{words}"),
        attachment("queued_command", prompt=words, commandMode="prompt"),
        attachment("queued_command", prompt="Finished", commandMode="task-notification"),
    )
    assert [prompt.line for prompt in session.own(Prompt)] == [1, 2, 3, 4]
    assert len({prompt.fingerprint for prompt in session.own(Prompt)}) == 1


def test_skills_are_used_by_typing_or_by_a_call(parse):
    session = parse(
        user("<command-message>a</command-message>\n<command-name>/a</command-name>"),
        user("<command-name>b</command-name>"),
        assistant("m", use("1", "Skill", skill="c"), use("2", "SlashCommand", command="/d:e now")),
    )
    assert [skill.name for skill in session.own(SkillUse)] == ["a", "b", "c", "d:e"]
    assert session.own(Prompt) == []


def test_compactions_and_pruning(parse):
    sizes = {"preTokens": 900, "postTokens": 100}
    session = parse(
        assistant("m"),
        row("system", subtype="compact_boundary", compactMetadata=sizes),
        user("Summary", isCompactSummary=True),
        row("system", subtype="compact_boundary", compactMetadata={"preTokens": 900}),
        user("Short", isCompactSummary=True),
        user("Old", isCompactSummary=True),
        row("system", subtype="microcompact_boundary", microcompactMetadata={"tokensSaved": 50}),
    )
    found = [(c.summarised, c.freed_tokens, c.summary_chars) for c in session.own(Compaction)]
    assert found == [(True, 800, 7), (True, None, 5), (True, None, 3), (False, 50, 0)]
    assert session.own(Prompt) == []


def test_a_retry_counts_once_whichever_rows_show_it(parse):
    failure = row("system", subtype="api_error", error={"status": 529}, retryInMs=500)
    session = parse(
        *(attempt("a"), failure, attempt("a"), assistant("1")),
        *(attempt("b"), attempt("b"), attempt("b"), assistant("2")),
        *(attempt("c"), user("Once more"), attempt("c"), assistant("3")),
        *(attempt("d"), attempt("e"), row("system", subtype="model_fallback"), assistant("4")),
    )
    found = [(retry.code, retry.delay) for retry in session.own(Retry)]
    assert found == [("529", 0.5), ("UNKNOWN", None), ("UNKNOWN", None), ("FALLBACK", None)]


def test_deferred_tools_cost_their_names(parse):
    sent = [
        {"name": "Bash", "description": "x" * 100},
        {"name": "Workflow", "description": "x" * 100},
        {"name": "mcp__a__b", "description": "x" * 100, "defer_loading": True},
        {"name": "DeferredToolPlaceholder", "defer_loading": True},
    ]
    session = parse(
        attachment("deferred_tools_delta", addedNames=["TaskCreate"]),
        row("api-request-shape", shape={"tools": sent}),
        row("api-request-shape", shape={"tools": sent, "system": []}),
        assistant("m"),
    )
    (surface,) = session.own(ToolSurface)
    assert {t.name: (t.chars, t.deferred, t.removable) for t in surface.tools} == {
        "TaskCreate": (10, True, False),
        "Bash": (132, False, False),
        "Workflow": (136, False, True),
        "mcp__a__b": (9, True, True),
    }
    assert {LogFeature.TOOL_SURFACE, LogFeature.PLANS} <= session.provides


def test_only_a_new_title_is_a_request(parse):
    titles = [{"type": "ai-title", "aiTitle": title} for title in ("One", "One", "Two")]
    session = parse(*titles, user("Go", second=5))
    assert [(r.line, r.time) for r in session.own(AuxiliaryRequest)] == [
        (1, START + 5),
        (3, START + 5),
    ]


def test_features_follow_the_rows_present(parse):
    plain = {
        LogFeature.USAGE,
        LogFeature.FINAL_OUTPUT,
        LogFeature.CALLS,
        LogFeature.REJECTED_EDITS,
        LogFeature.PROMPTS,
        LogFeature.COMPACTIONS,
        LogFeature.LIMITS,
    }
    assert parse(user("Go"), assistant("m")).provides == plain
    session = parse(attachment("date", "Today"), attempt("a"), assistant("m"))
    assert session.provides - plain == {
        LogFeature.INJECTIONS,
        LogFeature.RETRIES,
        LogFeature.APPROVALS,
        LogFeature.AUXILIARY,
    }
    assert [(i.source, i.chars) for i in session.own(Injection)] == [("date", 5)]


def test_a_title_is_a_copy_only_if_the_conversation_is(parse):
    def key(response):
        (request,) = parse(row("ai-title", aiTitle="One"), assistant(response)).own(
            AuxiliaryRequest
        )
        return request.key

    assert key("m") == key("m") != key("other")


@pytest.mark.parametrize("ids", [("m", None), (None, "m")])
def test_a_row_without_a_message_id_joins_the_rows_of_its_request(parse, ids):
    session = parse(*(assistant(identity, requestId="r") for identity in ids))
    assert len(session.own(Request)) == 1
