import pytest

from clinic.records import Compaction, Guard, Kind, Outcome, Plan, Role
from tests.sessions import (
    call,
    edit,
    event,
    judge,
    lines,
    prompt,
    read,
    request,
    run,
    session,
    status,
)

FAIL = run("./deploy", "error: took 12 ms", 1)
LOOK = run("git status", "clean")
STOPPED = edit(outcome=Outcome.GUARDED, guard=Guard.STALE)
TICKET = call("mcp__tracker__getTicket", Kind.MCP)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([FAIL] * 3, "finding"),
        ([STOPPED] * 3, "finding"),
        ([FAIL, LOOK, FAIL, STOPPED, run("./deploy", "error: took 977 ms", 1)], "finding"),
        ([request(), FAIL, request(), TICKET, request(), FAIL, request(), FAIL], "finding"),
        ([FAIL] * 2, "clear"),
        ([FAIL, FAIL, call("mcp__ide__replace_symbol", Kind.MCP), FAIL], "clear"),
        ([FAIL, FAIL, call("question", Kind.ASK), FAIL], "clear"),
        ([FAIL, FAIL, call("job", Kind.POLL), FAIL], "clear"),
        ([FAIL, FAIL, request(), request(), FAIL], "clear"),
        ([FAIL, FAIL, run("sed -i s/a/b/ deploy && make", code=2), FAIL], "clear"),
        ([FAIL, FAIL, run("./deploy", "error: no key", 1)], "clear"),
        ([FAIL, FAIL, run("./deploy"), FAIL], "clear"),
        ([FAIL, FAIL, edit(), FAIL], "clear"),
        ([FAIL, FAIL, run("sed -i s/a/b/ deploy"), FAIL], "clear"),
        ([FAIL, FAIL, run("echo key > .keys"), FAIL], "clear"),
        ([FAIL, FAIL, prompt(), FAIL], "clear"),
        ([FAIL, FAIL, run("cd api"), run("./deploy", "error: took 3 ms", 1, cwd="api")], "clear"),
        ([run("./deploy", outcome=Outcome.REFUSED)] * 3, "clear"),
        ([run("./deploy", outcome=Outcome.CANCELLED)] * 3, "clear"),
        ([call("job", Kind.POLL, outcome=Outcome.FAILED)] * 3, "clear"),
        ([run("sleep 5; curl localhost", code=7)] * 3, "clear"),
        ([prompt()], "insufficient"),
    ],
)
def test_loop(events, expected):
    assert status("E1", events) == expected


def test_what_a_guard_excuses_is_counted():
    (aside,) = judge("E1", session(FAIL, FAIL, edit(), FAIL)).set_aside
    assert aside.count == 3


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([FAIL] * 4 + [LOOK] * 6, "finding"),
        ([FAIL] * 3 + [LOOK] * 7, "clear"),
        ([FAIL] * 9, "insufficient"),
        (
            [FAIL] * 3
            + [LOOK] * 7
            + [call(outcome=Outcome.REFUSED), call(outcome=Outcome.CANCELLED)],
            "clear",
        ),
        ([call(outcome=Outcome.UNKNOWN)] * 10, "insufficient"),
    ],
)
def test_repeated_failure(events, expected):
    assert status("E2", events) == expected


class TestOversizedResults:
    big = "x" * 8193

    @pytest.mark.parametrize(
        ("last", "expected"),
        [
            ([read("e.py", big)], "finding"),
            ([edit("e.py"), read("e.py", big)], "finding"),
            ([], "clear"),
            ([read("e.py", "账" * 8192)], "clear"),
            ([call("task", Kind.DELEGATE, result=big)], "clear"),
            ([edit(result=big)], "clear"),
            ([read("e.py", big), edit("/src/app/e.py")], "clear"),
            ([run("cd lib && sed -n 1,400p e.py", big), edit("lib/e.py")], "clear"),
        ],
    )
    def test_the_fifth_result(self, last, expected):
        assert status("E3", [read(name, self.big) for name in "abcd"], last) == expected

    def test_windows_spells_one_file_in_two_ways(self):
        reads = [run("cat e.py", self.big, cwd="C:\\app\\lib")] * 5
        made = session(reads, edit("C:\\app\\lib\\e.py"), project="C:\\app")
        assert judge("E3", made).status == "clear"

    def test_reading_is_a_subagents_job(self):
        result = judge("E3", session([read("a", self.big)] * 5, role=Role.SUBAGENT))
        assert (result.status, result.set_aside[0].count) == ("clear", 5)

    def test_sessions_are_ranked_by_what_carrying_cost(self):
        def carried(times):
            after = [request(cache_read=11_000)] * times
            return session(request(input=1000), [read("a", self.big)] * 5, after, id=f"{times}")

        findings = judge("E3", carried(2), carried(30), carried(9)).findings
        assert [finding.sessions for finding in findings] == [["30"], ["9"], ["2"]]


@pytest.mark.parametrize(
    ("plans", "calls", "expected"),
    [
        ([(3, 0)], [LOOK] * 5, "finding"),
        ([(3, 0)], [LOOK] * 4 + [call("todo", Kind.PLAN)], "clear"),
        ([(3, 0), (3, 1)], [LOOK] * 5, "clear"),
        ([(0, 0)], [LOOK] * 5, "clear"),
        ([(3, 0), (None, 0)], [LOOK] * 5, "insufficient"),
    ],
)
def test_abandoned_plan(plans, calls, expected):
    assert (
        status("E4", [event(Plan, items=items, done=done) for items, done in plans], calls)
        == expected
    )


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([LOOK, read(), LOOK, run("pytest"), LOOK], "finding"),
        ([read(), *[read(result="stub", unchanged=True)] * 2], "finding"),
        ([TICKET] * 3, "finding"),
        ([run("git diff")] * 3, "finding"),
        ([LOOK] * 2, "clear"),
        ([TICKET, call("mcp__tracker__retry", Kind.MCP, result="")] * 3, "clear"),
        ([call("mcp__playwright__browser_press_key", Kind.MCP)] * 3, "clear"),
        ([call("mcp__host__get_deploy_status", Kind.MCP)] * 3, "clear"),
        ([run("adb shell input tap 1 2", "(Bash completed with no output)")] * 3, "clear"),
        ([run("tail -n 5 server.log", "starting")] * 3, "clear"),
        ([run("git log | tail", "first")] * 3, "finding"),
        ([LOOK, LOOK, run("git status", "dirty")], "clear"),
        ([LOOK, LOOK, edit(), LOOK], "clear"),
        ([LOOK, LOOK, run("git stash"), LOOK], "clear"),
        ([LOOK, LOOK, prompt(), LOOK], "clear"),
        ([LOOK, LOOK, event(Compaction), LOOK], "clear"),
        ([LOOK, LOOK, run("git status", code=1), LOOK], "clear"),
        ([call("job", Kind.POLL)] * 3, "clear"),
        ([run("gh pr checks 7", "pending")] * 3, "clear"),
        ([call("screenshot", result="")] * 3, "clear"),
        ([run("ls", outcome=Outcome.UNKNOWN)] * 3, "insufficient"),
    ],
)
def test_redundant_calls(events, expected):
    assert status("E5", events) == expected


class TestGuardFriction:
    def test_it_is_low_and_by_kind(self):
        (finding,) = judge("E6", session([STOPPED] * 5)).findings
        assert (finding.severity, lines(finding)) == ("low", [1, 2, 3, 4, 5])
        assert "file changed since it was read (5 times)" in finding.summary

    def test_all_failures_are_split_even_when_it_is_clear(self):
        result = judge("E6", session([STOPPED] * 4, edit(), run("pytest", code=1), FAIL))
        assert result.status == "clear"
        assert "6 failed calls in all: 5 in the course of normal work" in result.notes[0]
        assert "In 2 of all these cases" in result.notes[0]
