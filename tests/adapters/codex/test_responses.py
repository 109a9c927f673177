import pytest

from clinic.records import Compaction, LogFeature, Purpose, Reply, Request, ToolCall
from tests.adapters.codex import rollouts as r


def contexts(session):
    return [request.context for request in session.own(Request)]


def test_input_includes_the_cache_and_output_includes_reasoning():
    (request,) = r.parse(r.count(r.usage(1000, output=80, cached=600, written=300))).own(Request)
    assert (request.input, request.cache_read, request.cache_write) == (100, 600, 300)
    assert (request.output, request.model) == (80, "gpt-5")


def test_repeated_and_empty_counts_are_no_requests():
    first = r.count(r.usage(100))
    session = r.parse(
        r.event("token_count", info=None),
        first,
        first,
        r.count(r.usage(0), r.usage(100)),
        r.count(r.usage(100), r.usage(200)),
    )
    assert contexts(session) == [100, 100]


def test_a_resumed_log_is_counted_by_response():
    session = r.parse(
        r.count(r.usage(100)),
        r.record("a", r.usage(200), model="gpt-6"),
        r.record("a", r.usage(200), model="gpt-6"),
        r.count(r.usage(200), r.usage(300)),
        r.event("raw_response_completed", token_usage=r.usage(900)),
    )
    assert [(q.context, q.model) for q in session.own(Request)] == [(100, "gpt-5"), (200, "gpt-6")]


def test_a_count_carried_over_from_another_file_is_no_request():
    session = r.parse(
        r.count(r.usage(700), r.usage(9000)),
        r.message("assistant", "ok"),
        r.count(r.usage(800), r.usage(9800)),
        history_base={"end_ordinal_exclusive": 40},
    )
    assert contexts(session) == [800]


def test_null_counts_lose_no_response():
    assert contexts(r.parse(r.count(r.usage(50) | {"cached_input_tokens": None}))) == [50]


def test_a_request_stands_before_its_reply_and_calls_and_ends_before_they_run():
    session = r.parse(
        r.message("assistant", "Looking."),
        r.call("exec_command", cmd="ls"),
        r.output(r.exit_text(0)),
        r.count(r.usage(100)),
        r.message("assistant", "Done."),
        r.count(r.usage(200), r.usage(300)),
    )
    assert [type(e) for e in session.events] == [Request, Reply, ToolCall, Request, Reply]
    assert [(q.line, q.time - r.START) for q in session.own(Request)] == [(7, 5), (9, 9)]
    assert session.own(Reply)[0].chars == len('Looking.{"cmd": "ls"}')


def test_usage_that_is_written_before_its_items_stays_with_them():
    session = r.parse(
        r.count(r.usage(100)),
        r.call("exec_command", cmd="ls"),
        r.output(r.exit_text(0)),
        r.settings(model="gpt-5-mini"),
        r.count(r.usage(200), r.usage(300)),
        r.message("assistant", "Done."),
    )
    assert [type(e) for e in session.events] == [Request, ToolCall, Request, Reply]
    assert [request.model for request in session.own(Request)] == ["gpt-5", "gpt-5-mini"]


WORK = (r.call("exec_command", cmd="ls"), r.count(r.usage(9000)), r.output(r.exit_text(0)))
SUMMARY_USAGE = r.count(r.usage(9200), r.usage(18200))
ESTIMATE = r.count(r.usage(0, output=1000), r.usage(18200))
BY_CLIENT = r.row("compacted", message="So far: notes", replacement_history=[r.prompt("x")])


@pytest.mark.parametrize(
    ("rows", "purposes"),
    [
        ((SUMMARY_USAGE, ESTIMATE, BY_CLIENT), [Purpose.COMPACTION]),
        (
            (r.message("assistant", "notes"), SUMMARY_USAGE, BY_CLIENT, ESTIMATE),
            [Purpose.COMPACTION],
        ),
        (
            (
                r.record("s", r.usage(9200)),
                r.row("compacted", compaction_response_id="s"),
                ESTIMATE,
            ),
            [Purpose.COMPACTION],
        ),
        ((r.row("compacted", message=""), ESTIMATE), []),
    ],
    ids=["estimate first", "summary as a message", "on the server", "usage not logged"],
)
def test_compaction(rows, purposes):
    session = r.parse(*WORK, *rows)
    assert [request.purpose for request in session.own(Request)] == [Purpose.REPLY, *purposes]
    assert [compaction.freed_tokens for compaction in session.own(Compaction)] == [8000]
    assert session.own(Reply) == []


def test_freed_tokens_are_not_guessed():
    session = r.parse(*WORK, r.row("compacted", message=""))
    assert session.own(Compaction)[0].freed_tokens is None


def test_only_a_session_that_cannot_ask_is_known_not_to_have_asked():
    def under(policy):
        return r.parse_files(r.write([r.header(), r.turn(), r.settings(approval_policy=policy)]))

    assert LogFeature.APPROVALS in under("never").provides
    assert (
        LogFeature.APPROVALS in under("on-request").provides_in_part - under("on-request").provides
    )


def test_features_follow_the_rows():
    assert not r.parse().provides & {
        LogFeature.USAGE,
        LogFeature.PLANS,
        LogFeature.TOOL_SURFACE,
        LogFeature.RETRIES,
    }
    assert r.parse(*WORK).provides >= {LogFeature.USAGE, LogFeature.FINAL_OUTPUT}


def test_a_count_that_disagrees_with_its_record_is_no_second_request():
    session = r.parse(r.record("a", r.usage(200, output=5)), r.count(r.usage(200, output=7)))
    assert [request.output for request in session.own(Request)] == [5]
