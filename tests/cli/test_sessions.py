import csv
import json
import re
import shutil
from datetime import datetime, timedelta
from itertools import combinations

import pytest
from click.testing import CliRunner
from rich.cells import cell_len

from clinic.cli import clinic
from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import (
    Ask,
    Compact,
    Consult,
    Delegate,
    Edit,
    Invoke,
    Read,
    Run,
    Say,
    Script,
    Skill,
    Wait,
)


@pytest.fixture(autouse=True)
def _usual_data_folder(home, monkeypatch):
    """Where `write_home` puts opencode's logs."""
    monkeypatch.setenv("XDG_DATA_HOME", str(home / ".local" / "share"))


def run(*arguments):
    return CliRunner().invoke(clinic, [*map(str, arguments), "--jobs=1"])


def view(*arguments):
    result = run(*arguments, "--format=json")
    assert result.exit_code == 0, result.stderr or result.exception
    return json.loads(result.stdout)


@pytest.mark.parametrize("harness", HARNESSES)
def test_turns_and_sessions_add_up_to_the_report(harness, home):
    write_home(home, harness, [Script(f"s{n}", [Ask(), Read("a.py"), Say()] * n) for n in (2, 3)])
    rows = view("sessions")["sessions"]
    total = view("report")["totals"]["cost_usd"]
    assert sum(row["cost_usd"] for row in rows) == pytest.approx(total)
    stories = [view("session", row["id"]) for row in rows]
    assert sorted(len(story["turns"]) for story in stories) == [2, 3]
    for row, story in zip(rows, stories, strict=True):
        assert row["title"]
        assert sum(turn["cost_usd"] for turn in story["turns"]) == pytest.approx(row["cost_usd"])
    assert (
        "<polyline"
        in run(
            "session",
            max(stories, key=lambda s: len(s["turns"]))["id"],
            "--format=html",
        ).stdout
    )
    shown = CliRunner().invoke(clinic, ["show", stories[0]["turns"][0]["locator"]]).stdout
    assert "── Prompt\n" in shown
    assert "── Call to " in shown
    assert "a.py" in shown
    mistyped = run("session", rows[0]["id"] + "x")
    assert mistyped.exit_code == 2
    assert rows[0]["id"] in mistyped.stderr


def test_a_repository_whose_logs_are_all_gone_is_still_listed(home):
    scripts = [Script(name, [Ask(), Say()], project=name) for name in ("kiln", "shop")]
    truth = write_home(home, "claude-code", scripts)
    run("report")
    truth.session("kiln").log.unlink()
    rows = json.loads(run("sessions", "--format=json").stdout)["sessions"]
    assert {row["repo_name"]: bool(row["log"]) for row in rows} == {"kiln": False, "shop": True}
    assert "its log is gone" in run("session", truth.session("kiln").id).stdout


def test_subagents_count_in_the_turn_that_started_them(home):
    work = [Run("make", "boom", 2), Edit("b.py"), Say()]
    steps = [Ask(), Say(), Ask(), Delegate(work), Say(), Ask(), Say()]
    truth = write_home(home, "claude-code", [Script("kiln", steps)])
    report, (row,) = view("report"), view("sessions")["sessions"]
    own, subagent = sorted(report["sessions"], key=lambda each: bool(each["parent"]))
    story = view("session", subagent["id"])
    assert story["id"] == row["id"] == truth.session("kiln").id
    assert row["cost_usd"] == pytest.approx(own["cost_usd"] + subagent["cost_usd"])
    for key in ("cost_usd", "tool_calls", "tool_errors"):
        assert sum(turn[key] for turn in story["turns"]) == pytest.approx(report["totals"][key])
    assert [turn["subagents"] for turn in story["turns"]] == [0, 1, 0]
    turn = story["turns"][1]
    assert turn["subagents_cost_usd"] == pytest.approx(subagent["cost_usd"])
    assert turn["failures"] == 1
    assert [path[-4:] for path in turn["files_changed"]] == ["b.py"]


def test_a_turn_tells_what_befell_it(home):
    trouble = [*[Run("make", "", 2)] * 2, Run("git push", fate="refused"), Edit("a.py"), Compact()]
    write_home(
        home, "claude-code", [Script("kiln", [Ask(), Say(), Ask("Fire it"), *trouble, Say()])]
    )
    text = run("session", "last", "--tz=UTC").stdout
    first, second = text.split("▶  2 ")
    assert "▶ Prompt 2 cost the most" in first
    assert "2026-11-29" in first
    for words in ("Fire it", "2 failed", "1 refused", "1 compaction", "Changed 1 file: a.py"):
        assert words in second
    assert "✗ 2× make: exit code 2\n   ✗ Refused: git push\n" in second


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_typed_command_begins_a_turn_and_a_skill_that_the_model_loads_does_not(harness, home):
    steps = [Ask(), Consult("glaze"), Say(), Invoke("glaze"), Read("a.py"), Say()]
    write_home(home, harness, [Script("kiln", steps), Skill("glaze")])
    first, second = view("session", "last")["turns"]
    assert (first["tool_calls"], second["tool_calls"]) == (1, 1)
    assert "glaze" in second["prompt"]


def test_a_night_spent_waiting_for_approval_is_not_work(home):
    steps = [Ask(), Run("make", fate="allowed", seconds=8 * 3600), Say()]
    write_home(home, "claude-code", [Script("kiln", steps)])
    (turn,) = view("session", "last")["turns"]
    assert turn["paused_seconds"] == pytest.approx(8 * 3600, abs=5)
    assert re.search(r"lasted 8 h 0 min, with \d+ s of work", run("session", "last").stdout)


def test_the_runs_of_a_job_fold_add_up_and_stay_reachable(home):
    job = [Ask("Sum up the night's firings for the morning shift."), Say()]
    runs = [Script(f"run{n}", job, scripted=True, days_ago=n) for n in (1, 2, 3)]
    truth = write_home(home, "claude-code", [*runs, Script("typed", job, days_ago=4)])
    ids = [truth.session(script.name).id for script in runs]
    folded, typed = view("sessions")["sessions"]
    assert (folded["id"], folded["runs"], folded["run_ids"], typed["runs"]) == (ids[0], 3, ids, 1)
    stories = [view("session", id_) for id_ in ids]
    assert [story["job_runs"] for story in stories] == [3, 3, 3]
    assert sum(story["cost_usd"] for story in stories) == pytest.approx(folded["cost_usd"])
    total = view("report")["totals"]["cost_usd"]
    for options, count in (((), 2), (("--each-run",), 4)):
        rows = list(csv.DictReader(run("sessions", "--format=csv", *options).stdout.splitlines()))
        assert len(rows) == count
        assert sum(float(row["cost_usd"]) for row in rows) == pytest.approx(total, abs=1e-5)
        assert " ".join(row["run_ids"] for row in rows).split() == [*ids, typed["id"]]
    assert "3 runs · Sum up" in run("sessions").stdout


def test_an_ambiguous_or_unknown_id_lists_the_near_ones(home):
    truth = write_home(home, "claude-code", [Script(f"s{n}", [Ask(), Say()]) for n in range(17)])
    ids = [session.id for session in truth.sessions]
    one, other = next((a, b) for a, b in combinations(ids, 2) if a[0] == b[0])
    for typed, words, listed in (
        (one[0], "fits", [one, other]),
        (one[-8:-1] + "z", "The nearest ids are", [one]),
        ("zzzz", "The latest are", []),
    ):
        result = run("session", typed)
        assert (result.exit_code, result.stdout) == (2, "")
        assert words in result.stderr
        assert "  orchard\n" in result.stderr
        assert all(id_ in result.stderr for id_ in listed)
    spellings = (one[:8], one[-8:].upper(), f"{one[:8]}…{one[-4:]}")
    assert {view("session", typed)["id"] for typed in spellings} == {one}


def test_the_ids_in_the_list_are_long_enough_to_be_unique(home):
    truth = write_home(home, "claude-code", [Script(name, [Ask(), Say()]) for name in "ab"])
    one, other = truth.sessions
    twin = other.id[:-8] + one.id[-8:]
    other.log.with_stem(twin).write_text(other.log.read_text().replace(other.id, twin))
    other.log.unlink()
    text = run("sessions").stdout
    assert f"\n{one.id[-12:]} " in text
    assert f"\n{twin[-12:]} " in text


@pytest.mark.parametrize("command", [("sessions",), ("session", "last")])
def test_either_view_alone_keeps_a_session_beyond_its_log(command, home):
    steps = [Ask(), *[Run("make", "boom", 2)] * 8, Delegate([Read("a.py"), Say()]), Say()]
    write_home(home, "claude-code", [Script("kiln", steps)])
    run(*command)
    shutil.copytree(home / ".claude", home / "copy" / ".claude")
    before = view("session", "last", "--home", home / "copy")
    shutil.rmtree(home / ".claude" / "projects")
    after = view("session", before["id"][-8:])
    for key in ("cost_usd", "prompts", "requests", "tool_errors", "subagents", "branch"):
        assert after[key] == pytest.approx(before[key])
    assert (after["log"], after["title"], after["turns"]) == ("", "", [])
    assert before["worst_finding"] in [each["title"] for each in after["other_findings"]]
    assert "clinic's history" in run("session", "last").stdout
    assert "its log is gone" in run("session", "last", "--format=html").stdout


def test_a_period_counts_only_its_part_and_says_so(home):
    steps = [Ask(), Say(), Wait(600), Ask(), Say()]
    truth = write_home(home, "claude-code", [Script("kiln", steps)])
    late = view("session", "last")["turns"][1]
    since = f"--since={datetime.fromisoformat(late['started']) - timedelta(hours=1)}"
    for _with_log_then_without in range(2):
        (row,) = view("sessions", since)["sessions"]
        assert row["is_partial"]
        assert row["cost_usd"] == pytest.approx(late["cost_usd"])
        assert "* Only the work within the period" in run("sessions", since).stdout
        truth.session("kiln").log.unlink(missing_ok=True)


EVERY_FORMAT = [
    *(("sessions", f"--format={each}") for each in ("text", "json", "csv")),
    *(("session", "last", f"--format={each}") for each in ("text", "json", "html")),
]


@pytest.mark.parametrize("harness", HARNESSES)
def test_titles_are_masked_and_never_stored(harness, home):
    secret = "ghp_" + "Zq7" * 12
    write_home(home, harness, [Script("kiln", [Ask(f"canaryglaze {secret}"), Say()])])
    logs = set(home.rglob("*"))
    for command in EVERY_FORMAT:
        text = run(*command).stdout
        assert secret[:10] not in text
        assert "canaryglaze" in text or command[0] == "sessions"  # which may have a harness's title
    stored = [path for path in set(home.rglob("*")) - logs if path.is_file()]
    assert len(stored) >= 2
    assert not [path for path in stored if b"canaryglaze" in path.read_bytes()]


def test_anonymizing_leaves_no_name_and_no_word_of_a_prompt(home):
    steps = [Ask("please fix the window"), Edit("zirconglaze.py"), Run("zirconfire", "", 2), Say()]
    write_home(home, "claude-code", [Script("kiln", steps * 2, project="zirconworks")])
    for command in EVERY_FORMAT:
        assert "zircon" in run(*command, "--home", home).stdout
        result = run(*command, "--home", home, "--anonymize")
        assert result.exit_code == 0
        assert not re.search(f"zircon|fix the|{home.name}|[\ufdd0-\ufdd3]", result.stdout)
    plain, hidden = view("session", "last"), view("session", "last", "--anonymize")
    for key in ("id", "run_ids", "cost_usd", "timezone", "models", "harness"):
        assert hidden[key] == plain[key]


def test_a_prompt_stays_text_in_every_format(home):
    write_home(home, "claude-code", [Script("kiln", [Ask("=1+1 <img src=x>\x07"), Say()])])
    assert ",'=1+1 " in run("sessions", "--format=csv").stdout
    assert "<img" not in run("session", "last", "--format=html").stdout
    assert "\x07" not in run("session", "last").stdout + run("sessions").stdout


def test_a_file_gets_the_format_of_its_ending(home):
    write_home(home, "claude-code", [Script("kiln", [Ask(), Read("a.py"), Say()])])
    run("sessions", "-o", "all.csv")
    run("session", "last", "-o", "story.html")
    assert (home / "all.csv").read_text("utf-8").startswith("id,harness,")
    assert "<polyline" in (home / "story.html").read_text("utf-8")
    assert run("sessions", "-o", "all.html").exit_code == 2


def test_hints_repeat_where_the_logs_are(tmp_path):
    assert f"scan --home '{tmp_path}'" in run("sessions", "--home", tmp_path).stdout
    write_home(tmp_path, "codex", [Script("kiln", [Ask(), Say()])])
    text = run("sessions", "--home", tmp_path, "--since=2026-01-01").stdout
    assert text.endswith(f"session ID --home '{tmp_path}'\n")


def test_a_finding_of_many_sessions_is_told_by_its_evidence_in_this_one(home):
    steps = [Ask(), Say(), Wait(90), Ask(), Say(forgotten=60_000), Ask(), Say()]
    scripts = [Script(f"s{n}", steps, preamble=60_000, days_ago=n) for n in range(1, 9)]
    write_home(home, "claude-code", scripts)
    (result,) = view("report", "--only=C8")["indicators"]
    (finding,) = result["findings"]
    story = view("session", "last", "--only=C8")
    assert [len(turn["findings"]) for turn in story["turns"]] == [0, 1, 0]
    (here,) = story["turns"][1]["findings"]
    assert (here["id"], here["other_sessions"]) == (finding["id"], 7)
    assert {"locator": here["locator"], "note": here["summary"]} in finding["evidence"]
    assert here["locator"].startswith(story["log"])
    text = run("session", "last", "--only=C8").stdout
    assert f"{here['headline']} · {here['summary']} · also in 7 other sessions" in text
    assert text.endswith(" report --only C8 --verbose\n")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_follow_fits_the_screen_and_draws_only_when_the_log_grows(language, home, monkeypatch):
    steps = [step for n in range(30) for step in (Ask(f"Fire batch {n}. " + "窑" * 60), Say())]
    log = write_home(home, "claude-code", [Script("kiln", steps)]).session("kiln").log
    whole = log.read_bytes()
    log.write_bytes(whole[: whole.rindex(b"\n", 0, whole.index(b"Fire batch 29.")) + 1])
    pauses = [lambda: None, lambda: log.write_bytes(whole), lambda: None]

    def sleep(_seconds):
        if not pauses:
            raise KeyboardInterrupt
        pauses.pop(0)()

    monkeypatch.setattr("time.sleep", sleep)
    monkeypatch.setattr("click.clear", lambda: print("\f", end=""))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    result = run("session", "last", "--follow", "--lang", language)
    assert result.exit_code == 0
    _nothing, before, after = result.stdout.split("\f")
    assert "Fire batch 28." in before
    assert "Fire batch 29." not in before
    assert "Fire batch 29." in after
    for screen in (before, after):
        assert 18 < len(screen.splitlines()) < 24
        assert max(map(cell_len, screen.splitlines())) <= 80
