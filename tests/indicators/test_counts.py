"""A finding's counts are what the log shows, and say so where they can only be a floor."""

import pytest

from clinic.money.bill import price
from clinic.records import Compaction, Outcome, Role
from tests.sessions import edit, event, judge, read, request, run, session


def cell(name, *calls):
    for call in calls:
        call.nested, call.cell = True, name
    return list(calls)


def test_what_a_cell_printed_is_one_result():
    cells = [
        cell(str(n), *(run(command, "x" * 3000) for command in ("make", "git diff", "ls")))
        for n in range(5)
    ]
    (finding,) = judge("E3", session(*cells, run("pwd", "/app"), run("unanswered"))).findings
    assert finding.summary.startswith("5 of 6 tool results were over 8,192 characters long, 45,000")
    assert {each.note for each in finding.evidence} == {
        "one result for 3 calls, to git diff, ls and make: 9,000 characters reached the model"
    }


def test_the_calls_of_one_cell_are_not_many_large_results():
    calls = [run(f"make {n}", "x" * 9000) for n in range(5)]
    assert not judge("E3", session(cell("a", *calls))).findings


def test_an_edit_in_a_cell_does_not_excuse_what_else_it_printed():
    cells = [cell(str(n), edit(), run("make", "x" * 9000)) for n in range(5)]
    assert judge("E3", session(*cells)).findings


@pytest.mark.parametrize(("others", "is_found"), [([], True), (["make"], False)])
def test_a_share_of_a_cells_result_is_not_a_files_length(others, is_found):
    made = [
        session(cell("a", *(run(command, "x" * 21_000) for command in ["cat big.py", *others])))
        for _ in range(3)
    ]
    assert bool(judge("E7", *made).findings) == is_found


def test_a_count_of_recurrences_is_a_floor():
    failing = [session(run("python a.py", "zsh: command not found: python", 127)) for _ in range(3)]
    (finding,) = judge("K3", *failing, session(run("make"))).findings
    assert "at least 3 times, in at least 3 of the 4 sessions" in finding.summary


@pytest.mark.parametrize("id_", ["E1", "E2", "N1"])
def test_a_subagents_calls_are_not_called_the_sessions(id_):
    helper = session([run("tool", "zsh: command not found: tool", 127)] * 10, role=Role.SUBAGENT)
    summary = judge(id_, helper).findings[0].summary
    assert ("the subagent" in summary, "the session" in summary) == (True, False)


@pytest.mark.parametrize(("outcome", "is_floor"), [(Outcome.OK, False), (Outcome.UNKNOWN, True)])
def test_a_sessions_count_of_failures_is_a_floor_where_outcomes_are_unknown(outcome, is_floor):
    failing = [run(f"tool{n}", f"zsh: command not found: tool{n}", 127) for n in range(3)]
    (finding,) = judge("N1", session(failing, run("make", code=None, outcome=outcome))).findings
    assert ("1 command returned without an exit code" in finding.summary) == is_floor


def test_calls_on_one_line_are_one_piece_of_evidence():
    made = session([read(f"{n}.py", "x" * 9000) for n in range(5)])
    made.events[1].line = 1
    (finding,) = judge("E3", made).findings
    assert len(finding.evidence) == 4
    assert finding.evidence[0].note.split("; ") == [
        f"read {number}.py: 9,000 characters reached the model" for number in (0, 1)
    ]


def test_a_summary_is_new_even_if_the_context_is_now_shorter_than_at_the_start():
    made = session(
        request(cache_write=60_000),
        event(Compaction, summary_chars=8000),
        request(cache_read=30_000, cache_write=28_000),
    )
    assert price(made, {}).bill.charge(made.events[-1]).rebuilt_tokens == 26_000


@pytest.mark.parametrize(("fresh", "is_floor"), [("cache_write", False), ("input", True)])
def test_lost_caches_are_a_floor_where_writes_are_not_logged(fresh, is_floor):
    made = session([request(cache_read=20_000), request(**{fresh: 20_000})] * 3)
    (finding,) = judge("C8", made).findings
    assert ("There may be more" in finding.summary) == is_floor
