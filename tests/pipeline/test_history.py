import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from clinic.fixtures import LINE_HARNESSES, NOW, write_home
from clinic.fixtures.script import (
    Ask,
    Consult,
    Delegate,
    Read,
    Run,
    Say,
    Script,
    Server,
    Skill,
    Use,
    Wait,
)
from clinic.followup import measures
from clinic.indicators.registry import INDICATORS
from clinic.pipeline.assemble import build_report
from clinic.pipeline.follow_up import read_session_set
from clinic.pipeline.options import Options
from clinic.stores import history

WORK = [Ask(), Read("a.py"), Say()]


def run(**options):
    return build_report(Options(now=NOW, **options))


def known(**options):
    record, _problems = read_session_set(Options(now=NOW, **options))
    return sorted(record.sessions, key=lambda session: session.ended)


def subjects(report, indicator):
    (result,) = (result for result in report.indicators if result.id == indicator)
    return [finding.subject for finding in result.findings]


@pytest.mark.parametrize("harness", LINE_HARNESSES)
def test_sessions_outlive_their_logs(home, harness):
    old = Script("old", [Ask(), Delegate([Read("b.py"), Say()]), Say()], days_ago=40)
    truth = write_home(home, harness, [old, Script("new", WORK)])
    with_logs = known()
    for session in truth.sessions:
        if session.name != "new":
            session.log.unlink()
    remembered, live = known()
    assert remembered == with_logs[0]
    assert remembered.requests + live.requests == truth.totals["requests"]
    assert run().totals.sessions == 1
    for narrowed in ({"since": NOW - timedelta(9)}, {"homes": (str(home),)}):
        assert len(known(**narrowed)) == 1
    assert known(project="elsewhere") == []


def test_idle_windows_and_past_uses_outlive_the_logs(home, monkeypatch):
    old = Script("old", [Ask(), Use("used", "list"), Consult("read"), Say()], days_ago=40)
    fittings = [Server("used"), Server("idle"), Skill("read"), Skill("unread")]
    truth = write_home(home, "claude-code", [*fittings, old, Script("new", WORK)])
    run()
    truth.session("old").log.unlink()
    report = run()
    assert (subjects(report, "A1"), subjects(report, "A2")) == (["idle"], ["unread"])
    assert subjects(run(since=NOW - timedelta(9)), "A1") == []
    monkeypatch.setenv(history.OFF_SWITCH, "1")
    assert subjects(run(), "A1") == []


def test_another_profile_of_a_harness_has_a_history_of_its_own(home, tmp_path, monkeypatch):
    write_home(home, "claude-code", [Script("private", WORK)])
    write_home(tmp_path, "claude-code", [Script("work", WORK)])
    run()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / ".claude"))
    assert len(known()) == 1
    assert len(history.load()) == 2


def test_nothing_is_kept_of_other_homes_or_when_switched_off(home, monkeypatch):
    truth = write_home(home, "codex", [Script("one", WORK)])
    assert run(homes=(str(home),)).sessions
    assert run(paths=(str(truth.sessions[0].log),)).sessions
    assert run(isolated=True).sessions
    monkeypatch.setenv(history.OFF_SWITCH, "1")
    assert run().sessions
    assert not history.location().exists()


def test_no_text_is_kept(home):
    steps = [
        Ask("quince"),
        Run("make quince", "quince failed", 2),
        Read("quince.py"),
        Say("quince"),
    ]
    write_home(home, "claude-code", [Script("one", steps)])
    run()
    assert [entry.failed_calls for entry in history.load()] == [1]
    assert b"quince" not in history.location().read_bytes()


def test_a_session_that_the_period_cuts_short_is_neither_kept_nor_compared(home):
    write_home(home, "codex", [Script("long", [*WORK, Wait(3 * 24 * 60), *WORK], days_ago=5)])
    for period in ("since", "until"):
        assert [s.comparable for s in known(**{period: NOW - timedelta(4)})] == [False]
    assert history.load() == []


def test_narrower_and_repeated_runs_write_nothing(home, monkeypatch):
    failing = [Ask(), Run("just test", "bash: just: command not found", 127), Say()]
    write_home(home, "codex", [Script(str(n), failing, days_ago=1 + n) for n in range(8)])
    assert subjects(run(), "K3")
    monkeypatch.setattr(history, "save", lambda _entries: pytest.fail("wrote"))
    run()
    run(only=("E1",))
    assert not subjects(run(since=NOW - timedelta(2.5)), "K3")
    run(since=NOW - timedelta(7.5))


def test_a_recurring_failure_is_not_forgotten_as_its_logs_go_one_by_one(home):
    failing = [Ask(), Run("just test", "bash: just: command not found", 127), Say()]
    scripts = [Script(str(n), failing if n < 3 else WORK, days_ago=9 - n) for n in range(8)]
    truth = write_home(home, "codex", scripts)
    rule = measures.rule(INDICATORS["K3"]())
    for session in truth.sessions:
        assert [each.found[rule] for each in known()] == [True] * 3 + [False] * 5
        session.log.unlink()


def test_a_session_without_heavy_context_counts_in_its_rate(home):
    write_home(home, "codex", [Script("light", WORK)])
    assert known()[0].found[measures.rule(INDICATORS["C9"]())] is False


def test_other_thresholds_leave_what_was_found_alone(home):
    write_home(home, "codex", [Script("one", [Ask(), Read("big.py", 30_000), Say()])])
    run()
    (usual,) = history.load()
    assert subjects(run(thresholds={"E3.min_count": 1, "E3.max_chars": 100}), "E3")
    (both,) = history.load()
    assert usual.found.items() < both.found.items()


@pytest.mark.parametrize("harness", LINE_HARNESSES)
@pytest.mark.parametrize("is_fork_known", [True, False])
def test_a_fork_does_not_count_the_work_of_its_deleted_original(home, harness, is_fork_known):
    scripts = [Script("original", WORK * 3, days_ago=9), Script("fork", WORK, fork_of="original")]
    truth = write_home(home, harness, scripts)
    fork, aside = truth.session("fork").log, home / "aside"
    if not is_fork_known:
        fork.rename(aside)
    run()
    if not is_fork_known:
        aside.rename(fork)
    for name in ("original", "fork"):
        truth.session(name).log.unlink()
        requests = [session.requests for session in known() if session.comparable]
        assert requests == [6, 2] or (requests == [6] and not is_fork_known)


def write_newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")


def write_bad_entry(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE sessions SET entry = json_set(entry, '$.ended', 1e300)")


@pytest.mark.parametrize(
    "spoil", [write_newer, write_bad_entry, lambda path: path.write_text("not a database " * 99)]
)
def test_a_store_that_cannot_be_read_is_named_and_left_alone(home, spoil):
    write_home(home, "codex", [Script("one", WORK)])
    run()
    spoil(history.location())
    spoilt = history.location().read_bytes()
    write_home(home, "dsh", [Script("two", WORK)])
    report = run()
    assert [problem.path for problem in report.problems] == [str(history.location())]
    assert report.totals.sessions == 2
    assert history.location().read_bytes() == spoilt


def test_a_store_that_cannot_be_written_is_named_and_still_read(home, monkeypatch):
    truth = write_home(home, "codex", [Script("one", WORK)])
    run()
    truth.sessions[0].log.unlink()
    write_home(home, "dsh", [Script("two", WORK)])
    connect = sqlite3.connect

    def read_only(path, **options):
        mode = "ro" if path == history.location() else "rw"
        return connect(f"{path.as_uri()}?mode={mode}", uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert [problem.path for problem in run().problems] == [str(history.location())]
    assert len(known()) == 2


def test_a_narrowed_run_keeps_that_a_session_ran_a_risky_command(home):
    risky = Script("risky", [Ask(), Run("git reset --hard"), Say()], days_ago=1)
    truth = write_home(home, "codex", [risky])
    run(since=NOW - timedelta(7))
    truth.session("risky").log.unlink()
    (gone,) = known()
    assert gone.found[measures.rule(INDICATORS["N2"]())]
