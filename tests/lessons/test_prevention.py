import json
from math import comb

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import Ask, Delegate, Project, Read, Run, Say, Use
from clinic.lessons import document
from clinic.lessons.hook import respond
from clinic.lessons.prevention import quiet_sessions_needed
from clinic.report import Incidence
from tests.lessons.helpers import (
    FIX,
    MISSING,
    PROJECT,
    announce,
    days_ago,
    log_context,
    report,
    run,
    save,
    save_text,
    session,
    stored,
)

WITH_HOOKS = ("claude-code", "codex")
EARLIER = [session(day, MISSING, FIX) for day in (30, 29, 28)]
LESSON = {"id": "uvx", "title": "Use uvx", "anchors": ["command:cider"], "written": days_ago(25)}
TEXT = "[clinic lesson uvx] Use uvx"


def ledger(home):
    return json.loads(run("lesson", "ledger", "--home", home, "--format", "json").stdout)[
        "prevention"
    ]


def verdict(home, later, *, harness="claude-code", call="part0"):
    """The one row, after a delivery on day 20."""
    save(LESSON)
    truth = write_home(home, harness, [*EARLIER, *later])
    log_context(truth.session("day 20"), TEXT, call=call)
    (row,) = report(home).prevention
    return row


@pytest.mark.parametrize("harness", WITH_HOOKS)
def test_from_a_recurring_failure_to_a_verdict(tmp_path, harness):
    earlier = [session(day, MISSING, FIX, reads=50) for day in (30, 29, 28)]
    write_home(tmp_path / "then", harness, earlier)
    (finding,) = report(tmp_path / "then", only=("K3",)).indicators[0].findings
    (row,) = ledger(tmp_path / "then")
    assert (row["finding"], row["status"]) == (finding.id, "no_lesson")
    assert not document.location().exists()

    run("lesson", "add", "--from", finding.id, "--home", tmp_path / "then", "--now", days_ago(25))
    (entry,) = stored()["projects"][PROJECT]
    assert (entry["anchors"], "`uvx cider`" in entry["body"]) == (["command:cider"], True)
    assert ledger(tmp_path / "then")[0]["status"] == "never_delivered"

    later = [session(20, MISSING, FIX), *(session(day, FIX) for day in (19, 18, 17))]
    truth = write_home(tmp_path / "now", harness, [*earlier, *later])
    text = respond(announce(MISSING.command))["hookSpecificOutput"]["additionalContext"]
    log_context(truth.session("day 20"), text, call=MISSING.command)
    diagnosis = report(tmp_path / "now")
    (row,) = diagnosis.prevention
    assert (row.status, row.lessons, row.deliveries) == ("not_seen_since", [entry["id"]], 1)
    assert (row.before, row.after) == (Incidence(3, 3), Incidence(1, 4))
    assert "clinic lesson" in run("show", row.evidence[0].locator).stdout
    assert b"mallory" not in msgspec.json.encode(diagnosis) + document.location().read_bytes()


@pytest.mark.parametrize(("quiet", "status"), [(4, "too_little_data"), (5, "not_seen_since")])
def test_a_quiet_spell_must_be_too_long_for_chance(tmp_path, quiet, status):
    row = verdict(tmp_path, [session(20 - n) for n in range(1 + quiet)])
    assert row.status == status


@given(st.integers(1, 30), st.integers(0, 200))
def test_the_sessions_needed_are_those_of_fishers_test(failed, spared):
    sessions = failed + spared
    needed = quiet_sessions_needed(Incidence(failed, sessions))
    enough = [
        20 * comb(sessions, failed) <= comb(sessions + n, failed) for n in (needed - 1, needed)
    ]
    assert enough == [False, True]


def test_work_in_another_project_proves_nothing(tmp_path):
    later = [session(20), *(session(day, project="vineyard") for day in range(1, 15))]
    row = verdict(tmp_path, later)
    assert (row.status, row.after) == ("too_little_data", Incidence(0, 1))


@pytest.mark.parametrize("harness", WITH_HOOKS)
def test_a_failure_after_the_agent_has_read_the_lesson(tmp_path, harness):
    row = verdict(tmp_path, [session(20, MISSING, MISSING)], harness=harness, call=MISSING.command)
    assert (row.status, "1 time after" in row.reason, "0 times before" in row.reason) == (
        "recurred",
        True,
        True,
    )


def test_a_failure_in_a_later_session_or_its_subagent(tmp_path):
    row = verdict(tmp_path, [session(20), session(10, Delegate([MISSING]))])
    assert (row.status, "1 time before" in row.reason) == ("recurred", True)
    assert row.after == Incidence(1, 2)


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_marker_in_a_prompt_a_reply_or_an_output_is_no_delivery(tmp_path, harness):
    save(LESSON)
    write_home(tmp_path, harness, [*EARLIER, session(20, Ask(TEXT), Run("cat x", TEXT), Say(TEXT))])
    (row,) = report(tmp_path).prevention
    assert (row.status, row.deliveries) == ("never_delivered", 0)


def test_a_lesson_by_hand_is_tied_by_its_anchors_and_scope(tmp_path):
    write_home(tmp_path, "dsh", EARLIER)
    assert report(tmp_path).prevention[0].status == "no_lesson"
    other = {"title": "Other", "anchors": ["command:perry"]}
    save(other, projects={"/elsewhere": [LESSON | {"id": "far"}], PROJECT: [LESSON]})
    assert report(tmp_path).prevention[0].lessons == ["uvx"]
    assert report(tmp_path, isolated=True).prevention[0].lessons == []


def test_a_broken_file_is_a_problem_in_the_report(tmp_path):
    write_home(tmp_path, "dsh", EARLIER)
    path = save_text("{\n,")
    assert [(p.path, "Line 2" in p.reason) for p in report(tmp_path).problems] == [
        (str(path), True)
    ]
    assert report(tmp_path, isolated=True).problems == []


@pytest.mark.parametrize(
    ("failure", "anchor"),
    [
        (Run("psql shop", "psql: error: connection refused on port 5432", 2), "command:psql"),
        (Use("atlas", "find", error="The index is not loaded"), "tool:mcp__atlas__find"),
    ],
)
def test_a_draft_matches_the_calls_that_failed(tmp_path, failure, anchor):
    write_home(tmp_path, "claude-code", [session(day, failure) for day in (3, 2, 1)])
    finding = ledger(tmp_path)[0]["finding"]
    result = run(
        "lesson", "add", "Mine", "--from", finding, "--home", tmp_path, "--global", "--force"
    )
    assert f"{anchor} matches 3 of 6 calls" in result.stdout
    assert "no advice" in result.stderr
    assert [(e["title"], e["findings"]) for e in stored()["global"]] == [("Mine", [finding])]
    assert run("lesson", "add", "--from", "K3-nope", "--home", tmp_path).exit_code == 2


def test_k4_checks_the_paths_that_a_lesson_cites(tmp_path):
    write_home(tmp_path, "dsh", [Project(files=["docs/index.md"]), session(1, Read("a.py"))])
    stale = {"title": "Grafting", "body": "Read `docs/index.md`.\nThen read `docs/grafting.md`."}
    draft = {"title": "Known failure: cat: docs/gone.md: No such file", "findings": ["K3-1"]}
    path = save(
        stale, projects={str(tmp_path / "src" / "orchard"): [draft, stale], "/gone": [stale]}
    )
    (finding,) = report(tmp_path, only=("K4",)).indicators[0].findings
    assert finding.subject == "docs/grafting.md"
    file, _, line = finding.evidence[0].locator.rpartition("#L")
    assert (file, "grafting.md" in path.read_text().splitlines()[int(line) - 1]) == (
        str(path),
        True,
    )


def test_an_empty_ledger_tells_too_little_data_from_no_failure(tmp_path):
    write_home(tmp_path, "codex", EARLIER[:2])
    assert "1 more than these" in run("lesson", "ledger", "--home", tmp_path).stdout


def test_a_session_whose_outcomes_are_not_logged_is_not_a_quiet_one(tmp_path):
    save(LESSON)
    truth = write_home(tmp_path, "claude-code", [*EARLIER, *map(session, range(20, 14, -1))])
    log_context(truth.session("day 20"), TEXT, call="part0")
    assert report(tmp_path).prevention[0].status == "not_seen_since"
    log = truth.session("day 17").log
    rows = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(row for row in rows if b"tool_result" not in row))
    assert report(tmp_path).prevention[0].status == "too_little_data"
