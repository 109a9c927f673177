"""What version 0.1.0 stored must still open, and match the findings of the same logs.

It wrote the files in `stored/` after a report, a lesson, a dismissal and two changes in the home of
`homes.py`. The databases are dumped, the baseline is cut to a few keys, and folders are replaced
by placeholders. Never edit them: if a test fails, users would lose what they have stored.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import NOW, write_home
from clinic.folders import config_folder, data_folder
from tests.released.homes import KEPT

STORED = Path(__file__).with_name("stored")
LOCKED_VAULT = "K3-63074016c4"
DELETED_SESSION = "a76bb7d2-742e-4403-96b5-221619b338d4"


@pytest.fixture(autouse=True)
def settings(home):
    """Puts all that was stored in its place, and returns the file that was changed."""
    write_home(home, "claude-code", KEPT)
    settings = home / ".claude/settings.json"
    places = {name: config_folder() / name for name in ("config.toml", "lessons.json")}
    places["settings.json"] = settings
    for file in filter(Path.is_file, STORED.rglob("*")):
        text = file.read_text(encoding="utf-8")
        text = text.replace("@HOME@", home.as_posix()).replace("@DATA@", data_folder().as_posix())
        target = places.get(file.name, data_folder() / file.relative_to(STORED))
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".sql":
            with closing(sqlite3.connect(target.with_suffix(".sqlite"))) as database:
                database.executescript(text)
        else:
            target.write_bytes(text.encode())
    return settings


def run(*arguments):
    result = CliRunner().invoke(clinic, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def report(*arguments):
    made = json.loads(run("report", "--format", "json", "--now", NOW.isoformat(), *arguments))
    assert made["problems"] == []
    return made


def findings(made, *indicators):
    chosen = (result for result in made["indicators"] if result["id"] in indicators)
    return {finding["id"]: finding for result in chosen for finding in result["findings"]}


def test_the_config_sets_a_threshold_and_a_price():
    assert report()["totals"]["cost_usd"] == pytest.approx(0.215179)
    assert "6 (default 5)" in run("explain", "E3")


def test_the_dismissal_silences_its_finding():
    found = findings(report(), "K3").values()
    dismissed = {each["id"]: each["dismissal_reason"] for each in found if each["dismissed"]}
    assert dismissed == {LOCKED_VAULT: "the vault was locked"}


def test_the_lesson_answers_its_failure():
    lessons = {row["finding"]: row["lessons"] for row in report()["prevention"]}
    assert lessons[LOCKED_VAULT] == ["b0119dfa"]


def test_the_baseline_knows_its_findings():
    found = findings(report("--baseline", str(STORED / "baseline.json")), "E3", "K1", "K3")
    assert [finding["in_baseline"] for finding in found.values()] == [True] * 4


def test_a_fingerprint_matches_the_same_prompt_in_later_logs():
    (finding,) = findings(report(), "K1").values()
    assert len(finding["sessions"]) == 3
    assert DELETED_SESSION in finding["sessions"]


def test_the_history_remembers_the_use_of_a_server(settings):
    settings.unlink()
    assert [finding["subject"] for finding in findings(report(), "A1").values()] == ["almanac"]


def test_the_history_was_judged_by_rules_that_still_exist():
    """A comparison counts a stored session only under the same rule, such as `E3:89b124`."""

    def rules():
        sessions = json.loads(run("history", "--format", "json"))["sessions"]
        return {rule for session in sessions for rule in session.get("found", {})}

    stored = rules()
    run("history", "--clear")
    report()
    today = rules()
    judged = {rule.partition(":")[0] for rule in today}
    assert {"C1", "E3", "K1", "K3"} <= judged
    assert {rule for rule in stored if rule.partition(":")[0] in judged} <= today


def test_the_journal_is_followed_up():
    assert {row["change"]: row["prescription"] for row in report()["follow_up"]} == {
        "1": "E3-claude-code-shell",
        "2": "A1-claude-code-servers",
    }


def test_the_changes_are_undone_from_their_backups(settings):
    run("undo", "A1-claude-code-servers")
    run("undo", "--last")
    assert settings.read_bytes() == b'{"theme": "dark"}\n'


def test_a_change_is_undone_after_the_harness_rewrote_the_file(settings):
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"model": "opus"}, indent=2))
    run("undo", "1")
    run("undo", "2")
    assert json.loads(settings.read_text()) == {"theme": "dark", "model": "opus"}
