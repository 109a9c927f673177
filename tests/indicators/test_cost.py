import pytest

from clinic.records import (
    Compaction,
    Injection,
    LogFeature,
    Prompt,
    Purpose,
    Role,
    ToolSchema,
    ToolSurface,
)
from tests.sessions import START, call, event, judge, lines, prompt, reply, request, session, status


def writing(per_request, requests=10, **fields):
    return session([request(input=100, output=per_request)] * requests, **fields)


class TestTokenBurn:
    def test_the_baseline_is_the_median_of_the_others(self):
        (finding,) = judge("C1", writing(100), writing(250), writing(2000)).findings
        assert "11.4×" in finding.summary
        assert (finding.cost.basis, finding.cost.tokens) == ("bound", 18_250)

    @pytest.mark.parametrize(("others", "own"), [(1000, 2000), (100, 1999)])
    def test_just_under_the_ratio_or_the_total(self, others, own):
        assert judge("C1", writing(others), writing(others), writing(own)).status == "clear"

    def test_two_sessions_are_no_baseline_and_empty_ones_do_not_help(self):
        result = judge("C1", writing(100), writing(9000), writing(0))
        assert (result.status, "1 more" in result.reason) == ("insufficient", True)

    def test_subagents_stay_out_of_the_baseline(self):
        terse = [writing(10, role=Role.SUBAGENT) for _ in range(5)]
        assert judge("C1", *terse, writing(1500), writing(1500), writing(2500)).status == "clear"

    def test_unless_there_are_too_few_others(self):
        terse = [writing(10, role=Role.SUBAGENT) for _ in range(2)]
        assert "subagents" in judge("C1", *terse, writing(2500)).findings[0].caveat

    def test_placeholder_counts_and_other_harnesses_are_no_baseline(self):
        others = [writing(1, provides={LogFeature.USAGE}), writing(1, harness="two")]
        assert judge("C1", *others, writing(1), writing(9000)).status == "insufficient"


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([*[request(input=100)] * 7, request(input=1001)], "finding"),
        ([*[request(input=100)] * 7, request(input=1, cache_write=1000)], "finding"),
        ([*[request(input=100)] * 7, request(input=1000)], "clear"),
        ([*[request(input=100)] * 6, request(input=5000)], "insufficient"),
        ([*[request(input=100)] * 7, request(input=700, cache_read=600)], "clear"),
        ([*[request(input=100)] * 8, request(input=5000, purpose=Purpose.COMPACTION)], "clear"),
    ],
)
def test_context_bloat(requests, expected):
    assert status("C2", requests) == expected


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([prompt(), *[reply()] * 200], "finding"),
        ([prompt(), *[reply(), call(), event(Injection, source="x")] * 199], "clear"),
        ([*[reply()] * 150, event(Compaction), *[reply()] * 150], "clear"),
        ([*[reply()] * 150, event(Compaction, summarised=False), *[reply()] * 150], "finding"),
    ],
)
def test_long_session(events, expected):
    assert status("C3", events) == expected


class TestCompaction:
    summary = event(Compaction, freed_tokens=1000, summary_chars=400)
    prune = event(Compaction, summarised=False, freed_tokens=70)

    def test_summaries_and_pruning_are_reported_apart(self):
        (finding,) = judge("C5", session(self.prune, [self.summary] * 3)).findings
        assert "freed about 3,000 tokens. Their own text is about 10%" in finding.summary
        assert "Removing old tool output freed about 70" in finding.summary

    def test_a_pass_of_pruning_counts_once(self):
        assert status("C5", [self.prune] * 5, request(input=1), self.prune, self.summary) == "clear"

    def test_no_share_is_given_of_nothing(self):
        (finding,) = judge("C5", session([event(Compaction, summary_chars=9)] * 3)).findings
        assert "%" not in finding.summary


class TestToolSurface:
    def offering(self, chars, spare, *calls, removable=True, requests=1):
        spares = [ToolSchema(f"spare{n}", 2000, removable) for n in range(spare)]
        surface = event(ToolSurface, tools=(ToolSchema("lookup", chars - 2000 * spare), *spares))
        return session(surface, [request(cache_read=9000)] * requests, call(), *calls)

    @pytest.mark.parametrize(
        ("chars", "spare", "expected"),
        [(20_000, 5, "finding"), (19_999, 5, "clear"), (20_000, 4, "clear")],
    )
    def test_thresholds(self, chars, spare, expected):
        assert judge("C6", self.offering(chars, spare)).status == expected

    def test_a_call_in_any_session_counts(self):
        sessions = self.offering(20_000, 5), self.offering(20_000, 5, call("spare0"))
        assert judge("C6", *sessions).status == "clear"

    @pytest.mark.parametrize(
        ("removable", "severity", "usd"), [(True, "medium", 1.25), (False, "low", None)]
    )
    def test_severity_follows_what_could_be_removed(self, removable, severity, usd):
        (finding,) = judge(
            "C6", self.offering(20_000, 5, removable=removable, requests=500)
        ).findings
        assert (finding.severity, finding.cost.usd) == (severity, pytest.approx(usd))


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [([5000] * 20, "finding"), ([6000] * 19, "clear"), ([5000] * 19 + [4999], "clear")],
)
def test_injected_context(sizes, expected):
    injections = [event(Injection, source="hook", chars=size) for size in sizes]
    assert status("C7", prompt("x" * 9000), injections) == expected


class TestCacheRebuilds:
    def rebuilding(self, times, tokens=10_000):
        return [request(cache_write=tokens)] * (times + 1)

    def test_the_cost_is_the_premium_over_a_read(self):
        (finding,) = judge("C8", session(self.rebuilding(3))).findings
        assert finding.cost.usd == pytest.approx(30_000 * 11.5e-6)
        assert lines(finding) == [2, 3, 4]

    def test_just_under(self):
        assert status("C8", self.rebuilding(2)) == "clear"
        assert status("C8", self.rebuilding(3, tokens=9999)) == "clear"

    def test_they_add_up_across_sessions(self):
        assert judge("C8", *(session(self.rebuilding(1)) for _ in range(3))).status == "finding"

    @pytest.mark.parametrize(("tokens", "findings"), [(190_000, 2), (190_001, 1)])
    def test_a_minor_cause_is_only_counted(self, tokens, findings):
        switch = session(request(cache_write=tokens), request("other", cache_write=tokens))
        result = judge("C8", switch, session(self.rebuilding(1)), min_count=2)
        assert (len(result.findings), len(result.set_aside)) == (findings, 2 - findings)

    def test_a_provider_without_a_cache_is_not_judged(self):
        assert status("C8", [request(input=50_000)] * 5) == "insufficient"

    @pytest.mark.parametrize(
        ("between", "second", "hour", "subject"),
        [
            ([], {"time": START + 301}, 0, "idle past the cache's lifetime"),
            ([], {"time": START + 299}, 0, "no cause in the log"),
            ([], {"time": START + 3000, "cache_write_1h": 9}, 20_000, "no cause in the log"),
            ([], {"time": START + 3601}, 20_000, "idle past the cache's lifetime"),
            ([], {"model": "other"}, 0, "model switch"),
            ([event(Compaction)], {}, 0, "compaction"),
            ([event(ToolSurface, tools=(ToolSchema("new", 9),))], {}, 0, "tool change"),
        ],
    )
    def test_causes(self, between, second, hour, subject):
        first = request(cache_write=20_000, cache_write_1h=hour, time=START)
        made = session(
            event(ToolSurface, tools=()), first, between, request(cache_write=20_000, **second)
        )
        assert [finding.subject for finding in judge("C8", made, min_count=1).findings] == [subject]

    @pytest.mark.parametrize(
        ("first_ends", "second_ends", "subject"),
        [(290, 305, "idle past the cache's lifetime"), (5, 900, "no cause in the log")],
    )
    def test_a_lifetime_runs_from_the_sending(self, first_ends, second_ends, subject):
        made = session(
            event(Prompt, time=START),
            request(cache_write=20_000, time=START + first_ends),
            call(ended=START + first_ends + 11),
            request(cache_write=20_000, time=START + second_ends),
        )
        assert [finding.subject for finding in judge("C8", made, min_count=1).findings] == [subject]


class TestHeavyContext:
    def test_only_the_part_above_the_limit_is_claimed(self):
        (finding,) = judge("C9", session([request(cache_read=160_000)] * 10)).findings
        assert (finding.cost.basis, finding.cost.usd) == ("estimated", pytest.approx(0.1))

    def test_just_under(self):
        assert status("C9", [request(cache_read=160_000)] * 9) == "clear"
        assert status("C9", [request(cache_read=150_000)] * 10) == "clear"


@pytest.mark.parametrize(("source", "expected"), [("hook", "finding"), ("meta", "clear")])
def test_a_slash_command_can_attach_files_so_its_start_is_not_compared(source, expected):
    light = [session(prompt(), request(input=20_000)) for _ in range(2)]
    added = event(Injection, source=source, chars=400)
    heavy = [session(prompt(), added, request(input=40_000)) for _ in range(2)]
    assert judge("C12", *light, *heavy).status == expected
