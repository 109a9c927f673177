import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import NOW, write_home
from clinic.fixtures.script import Ask, Read, Run, Say, Script
from clinic.stores import journal

AT = NOW - timedelta(20)


def call(*arguments, status=0):
    result = CliRunner().invoke(clinic, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def data(*arguments):
    return json.loads(call(*arguments, "--format", "json"))


@pytest.fixture
def slimmed(home):
    """Twelve sessions that start with a large context, and then twelve with a small one."""
    steps = [Ask(), Read("a.py"), Say()]
    scripts = [
        Script(f"{first} {n}", steps, days_ago=first + n, preamble=tokens + 900 * n)
        for first, tokens in ((25, 60_000), (1, 9000))
        for n in range(12)
    ]
    write_home(home, "claude-code", scripts)
    return home


def apply(home, **fields):
    usual = {"prescription": "A1-off", "indicator": "A1", "harness": "claude-code", "title": ""}
    with journal.recording(journal.Change(time=AT, home=str(home), **usual | fields)):
        pass


def test_comparing_at_a_date(slimmed):
    result = data("compare", "--at", AT.date())
    verdicts = {metric["name"]: metric["verdict"] for metric in result["metrics"]}
    assert [verdicts[name] for name in ("cost_per_request", "failure_rate", "E4")] == [
        "better",
        "no_clear_change",
        "too_early",
    ]
    assert data("compare", "--at", AT.date(), slimmed / ".claude")["sessions"] == result["sessions"]
    assert "Cost per request better" in " ".join(call("compare", "--at", AT.date()).split())
    assert "7 more needed" in call("compare", "--at", NOW - timedelta(3.5))


def test_a_change_gets_the_same_verdict_from_the_command_and_the_report(slimmed):
    apply(slimmed)
    apply(slimmed, prescription="undone", undone=NOW)
    apply(slimmed / "other", prescription="foreign")
    result = data("compare", "1")
    (section,) = data("report")["follow_up"]
    assert section["metric"] == result["metrics"][0]
    assert (result["target"], section["metric"]["verdict"]) == ("cost_per_request", "better")
    assert data("compare", "a1-off") == result
    assert "Meant to move: Cost per request. Verdict: better." in call("compare", "1")
    assert "was made in" in call("compare", "3", status=2)
    assert data("report", "--only", "E1")["follow_up"] == []


def test_a_change_is_followed_from_its_applying_to_its_undoing(home):
    def write(first, size):
        steps = [Ask(), *(Run(f"make part{n}", "x" * size) for n in range(6)), Say()]
        scripts = [Script(f"{first} {n}", steps, days_ago=first + n) for n in range(10)]
        return write_home(home, "claude-code", scripts)

    earlier = write(25, 25_000)
    call("report")
    call("apply", "E3-claude-code-shell", "--yes", "--now", AT)
    assert "10 more needed" in call("compare", "1")
    for session in earlier.sessions:
        session.log.unlink()
    write(1, 100)
    verdict = "1 · E3-claude-code-shell · Better · E3 Oversized results · From 100.0% in 10"
    assert verdict in call("report", "--verbose")
    assert data("compare", "1")["metrics"][0]["verdict"] == "better"
    call("undo", "1")
    assert "It was undone" in call("compare", "1")


def test_a_damaged_journal_does_not_stop_the_report(slimmed):
    apply(slimmed)
    journal.location().write_text("not a database " * 99)
    assert [p["path"] for p in data("report")["problems"]] == [str(journal.location())]
    assert "cannot be used" in call("compare", "1", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "either --at"), (["9"], "No applied change"), (["--at", "soon"], "not a time")],
)
def test_a_wrong_call_is_explained(arguments, message):
    assert message in call("compare", *arguments, status=2)


def test_an_empty_home_is_too_early():
    assert "Too early" in call("compare", "--at", "7d")


def test_history_can_be_inspected_and_cleared(slimmed):
    call("scan")
    assert ": 24 sessions, " in call("history")
    assert len(data("history")["sessions"]) == 24
    call("history", "--clear")
    assert "No sessions are stored" in call("history")
