import csv
import json
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from rich.cells import cell_len

from clinic.cli import clinic
from clinic.fixtures import HARNESSES, LINE_HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Delegate, Quota, Read, Say, Script, Wait
from clinic.stores import history, readings

KEYS = ("day", "week", "month", "window", "repo", "branch", "model", "harness", "home")
COUNTERS = ("requests", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
WORK = [Ask(), Read("a.py"), Say()]


def run(*arguments, status=0):
    result = CliRunner().invoke(clinic, [*map(str, arguments), "--now", NOW.isoformat()])
    assert result.exit_code == status, result.output
    return result.output if status else result.stdout


def usage(*arguments, tz="UTC"):
    return json.loads(run("usage", "--jobs=1", "--format=json", "--tz", tz, *arguments))


def sums(rows):
    return pytest.approx({name: sum(row[name] for row in rows) for name in (*COUNTERS, "cost_usd")})


def reported(*arguments):
    report = json.loads(run("report", "--jobs=1", "--format=json", "--only=E1", *arguments))
    return {name: report["totals"][name] for name in (*COUNTERS, "cost_usd")}


def days_before_now(moment):
    return (NOW - datetime.fromisoformat(moment)) / timedelta(days=1)


def as_the_first_release_stored_it():
    history.save([replace(each, spending=[], limits=[], quota=[]) for each in history.load()])


def test_every_key_adds_up_to_the_report(home):
    long = [*WORK, Wait(400), Ask(), Delegate([Read("b.py"), Say()]), Wait(2000), *WORK]
    for harness in HARNESSES:
        scripts = [Script("long", long, days_ago=10), Script("b", WORK, project="kiln", model="x")]
        forks = [Script("fork", WORK, fork_of="long")] * (harness in LINE_HARNESSES)
        write_home(home, harness, scripts + forks)
    for narrowed in ([], ["--since", "9d"], ["--repo", "kiln"]):
        totals = reported(*narrowed)
        assert totals["requests"]
        for by in (*KEYS, "repo,week"):
            assert sums(usage("--by", by, *narrowed)["rows"]) == totals, (by, narrowed)


@pytest.mark.parametrize(
    ("tz", "days"),
    [
        ("UTC", {"2025-10-25": 2, "2025-10-26": 4}),
        ("Europe/Berlin", {"2025-10-26": 4, "2025-10-27": 2}),  # the 26th has 25 hours
        ("Asia/Kathmandu", {"2025-10-26": 2, "2025-10-27": 4}),
    ],
)
def test_days_are_those_of_the_zone(home, tz, days):
    starts = ("2025-10-25T22:10Z", "2025-10-26T22:40Z", "2025-10-26T23:10Z")
    write_home(home, "codex", [Script(s, WORK, days_ago=days_before_now(s)) for s in starts])
    view = usage(tz=tz)
    assert view["timezone"] == tz
    assert {row["name"]: row["requests"] for row in view["rows"]} == days
    report = json.loads(run("report", "--format=json", "--only=E1", "--tz", tz))
    assert [row["name"] for row in report["ledger"]["by_day"]] == list(days)
    assert (report["timezone"], report["totals"]["ended"][:10]) == (tz, max(days))


def test_the_config_names_the_zone_and_the_option_wins(home, tmp_path, monkeypatch):
    write_home(home, "codex", [Script("a", WORK)])
    (tmp_path / ".clinic.toml").write_text('tz = "asia/tokyo"\n')
    monkeypatch.chdir(tmp_path)
    assert "(Asia/Tokyo)" in run("usage")
    assert "(UTC)" in run("usage", "--tz", "utc")


def test_a_session_that_changes_branch_counts_towards_each(home):
    log = write_home(home, "claude-code", [Script("a", WORK * 3)]).session("a").log
    lines = log.read_text("utf-8").splitlines(keepends=True)
    ids = [json.loads(line).get("message", {}).get("id") for line in lines]
    switch = ids.index(list(dict.fromkeys(filter(None, ids)))[2])  # at the third response
    moved = [line.replace('"main"', '"fix"') for line in lines[switch:]]
    log.write_text("".join(lines[:switch] + moved), "utf-8")
    for _has_log in (True, False):
        rows = usage("--by", "branch")["rows"]
        assert {row["name"]: row["requests"] for row in rows} == {"main": 2, "fix": 4}
        log.unlink(missing_ok=True)


def test_two_keys_make_a_spreadsheet(home, tmp_path):
    scripts = [Script(str(days), WORK, project="=窑", days_ago=days) for days in (1, 8)]
    write_home(home, "claude-code", [*scripts, Script("c", WORK)])
    run("usage", "--by", "Repo", "--by", "week", "-o", tmp_path / "cost.csv")
    assert (tmp_path / "cost.csv").read_bytes().startswith(b"\xef\xbb\xbfname,repo,week,")
    rows = list(csv.DictReader((tmp_path / "cost.csv").read_text("utf-8-sig").splitlines()))
    assert [row["repo"].rpartition("/")[2] for row in rows] == ["=窑", "=窑", "orchard"]
    assert {datetime.fromisoformat(row["week"]).weekday() for row in rows} == {0}
    assert "'hour' is not one of day, week" in run("usage", "--by", "hour", status=2)


@pytest.mark.parametrize("harness", LINE_HARNESSES)
def test_usage_outlives_the_logs(home, harness):
    old = Script("old", [*WORK, Wait(3000), Ask(), Delegate([Say()]), Say()], days_ago=40)
    truth = write_home(home, harness, [old, Script("new", WORK)])
    views = (["--by", "repo,day"], ["--by", "branch,model"], ["--since", "39d"], ["--since", "9d"])
    before = [usage(*view)["rows"] for view in views]
    for session in truth.sessions:
        if session.name != "new":
            session.log.unlink()
    for view, rows in zip(views, before, strict=True):
        assert usage(*view)["rows"] == [pytest.approx(row) for row in rows]
    assert "comes from clinic's history" in run("usage")
    assert usage("--repo", "elsewhere")["rows"] == []


@pytest.mark.parametrize("harness", LINE_HARNESSES)
@pytest.mark.parametrize("is_fork_known", [True, False])
@pytest.mark.parametrize("is_old_store", [True, False])
def test_a_fork_of_a_deleted_original_is_not_counted_twice(
    home, harness, is_fork_known, is_old_store
):
    scripts = [Script("original", WORK * 3, days_ago=9), Script("fork", WORK, fork_of="original")]
    truth = write_home(home, harness, scripts)
    cost = reported("--home", home)["cost_usd"]
    fork, aside = truth.session("fork").log, home / "aside"
    if not is_fork_known:
        fork.rename(aside)
    usage()
    if not is_fork_known:
        aside.rename(fork)
    for name in ("original", "fork"):
        truth.session(name).log.unlink()
        if is_old_store:
            as_the_first_release_stored_it()
        totals = usage()["totals"]
        assert (totals["requests"], totals["cost_usd"]) == (8, pytest.approx(cost))
        listed = json.loads(run("sessions", "--jobs=1", "--format=json"))
        assert listed["cost_usd"] == pytest.approx(cost)


def test_entries_of_the_first_release_count_with_what_they_have(home):
    truth = write_home(home, "codex", [Script("old", WORK, days_ago=40)])
    (before,) = usage()["rows"]
    as_the_first_release_stored_it()
    truth.session("old").log.unlink()
    (row,) = usage()["rows"]
    assert (row["name"], row["cost_usd"]) == (before["name"], pytest.approx(before["cost_usd"]))
    assert (row["requests_without_tokens"], row["input_tokens"]) == (2, 0)
    assert "without tokens, branch or limits" in run("usage")


def test_limits_and_readings_are_shown_with_what_ran_and_outlive_the_logs(home):
    full = [*WORK, Quota(40), *WORK, Quota(54, weekly=True), Ask(), Quota(100, refused=True)]
    truth = write_home(home, "codex", [Script("full", full, days_ago=0.05)])
    write_home(home, "claude-code", [Script("other", WORK, days_ago=0.05)])
    for has_log in (True, False):
        view = usage("--by", "window")
        (limit,) = view["limits"]
        assert (limit["window"], bool(limit["locator"])) == ("five_hour", has_log)
        assert [each["requests"] for each in limit["ran"]] == [4]
        latest = {(r["window"], r["percent"], r["has_reset"]) for r in view["readings"]}
        assert latest == {("five_hour", 100, False), ("weekly", 54, False)}
        windows = {r["harness"]: (r["window_is_logged"], r["window_percent"]) for r in view["rows"]}
        assert windows == {"codex": (True, 100), "claude-code": (False, None)}
        assert "percentages are not logged for Claude Code" in run("usage")
        truth.session("full").log.unlink(missing_ok=True)


def test_the_status_lines_readings_are_shown_for_ones_own_home(home):
    write_home(home, "claude-code", [Script("a", WORK)])
    now = NOW.timestamp()
    readings.keep("claude-code", [("five_hour", 97, now - 60), ("weekly", 22, now + 60)], now - 99)
    view = usage()
    assert [(r["percent"], r["has_reset"]) for r in view["readings"]] == [(97, True), (22, False)]
    assert view["percentages_not_logged"] == usage("--home", home)["readings"] == []
    readings.location().write_text("{")
    assert [each["path"] for each in usage()["problems"]] == [str(readings.location())]


def test_a_window_begins_where_it_does_whatever_the_options_choose(home):
    starts = {"a": "2025-11-03T09:40Z", "b": "2025-11-03T13:50Z", "c": "2025-11-03T14:20Z"}
    scripts = [Script(n, WORK, project=n, days_ago=days_before_now(s)) for n, s in starts.items()]
    write_home(home, "claude-code", scripts)

    def windows(*narrowed):
        return [
            (r["window"][11:16], r["requests"]) for r in usage("--by=window", *narrowed)["rows"]
        ]

    assert windows() == [("09:00", 4), ("14:00", 2)]
    assert windows("--repo", "b") == [("09:00", 2)]
    assert windows("--since", "2025-11-03 13:00") == [("09:00", 2), ("14:00", 2)]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("width", [80, 100])
def test_the_table_fits_and_its_columns_line_up(home, monkeypatch, language, width):
    monkeypatch.setenv("COLUMNS", str(width))
    write_home(home, "codex", [Script("a", [*WORK, Quota(7)], project="很长的名字" * 12)])
    for by in (*KEYS, "repo,window"):
        table = run("usage", "--by", by, "--lang", language).split("\n\n")[1].splitlines()
        priced = [line.rstrip("█▏▎▍▌▋▊▉ ") for line in table if "$" in line]
        assert max(map(cell_len, table)) <= width
        assert len(set(map(cell_len, priced))) == 1
        assert "█" in "".join(table)


@pytest.mark.parametrize("format_", ["text", "json", "csv"])
def test_an_anonymized_view_has_the_figures_and_no_name(home, format_):
    steps = [*WORK, Ask(), Quota(100, refused=True)]
    write_home(home, "codex", [Script("a", steps, project="zanzibar")])
    for by in ("repo,branch,day", "home,window,model"):
        text = run("usage", "--anonymize", "--by", by, "--format", format_)
        assert "zanzibar" not in text
        assert home.name not in text
        assert "\ufdd0" not in text
        assert str(NOW.year) in text


def test_a_session_before_the_period_is_not_taken_for_one_whose_log_is_gone(home):
    write_home(home, "codex", [Script(str(days), WORK, days_ago=days) for days in (1, 8, 15)])
    usage()
    report = json.loads(run("report", "--format=json", "--only=E1", "--since=7d"))
    comparison = report["summary"]["comparison"]
    assert comparison["earlier_usd"] == pytest.approx(comparison["cost_usd"], rel=0.2)


@pytest.mark.parametrize(("harness", "would_show"), [("dsh", False), ("claude-code", True)])
def test_only_logs_that_record_limits_are_said_to_show_none(home, harness, would_show):
    write_home(home, harness, [Script("work", WORK)])
    assert ("no usage limit" in run("usage", "--jobs=1")) == would_show


def test_a_typed_zone_stays_in_the_commands_of_a_report(home):
    write_home(home, "codex", [Script("work", WORK)])
    assert run("report", "--jobs=1", "--tz=+8").endswith(" --tz 'UTC+08:00'\n")


def test_a_period_does_not_move_the_time_at_which_a_limit_was_reached(home):
    over = [Ask(), Quota(100, weekly=True), Read("a.py"), Say()]
    write_home(home, "codex", [Script("first", [*over, Wait(40), *over])])
    (limit,) = usage()["limits"]
    later = datetime.fromisoformat(limit["reached"]) + timedelta(minutes=30)
    assert [each["reached"] for each in usage("--since", later)["limits"]] == [limit["reached"]]
