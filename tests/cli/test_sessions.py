import json

import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures.script import Ask, Read, Say, Script


def run(*arguments):
    return CliRunner().invoke(clinic, [*map(str, arguments), "--jobs=1"])


@pytest.mark.parametrize("harness", HARNESSES)
def test_turns_and_sessions_add_up_to_the_report(harness, tmp_path):
    write_home(
        tmp_path, harness, [Script(f"s{n}", [Ask(), Read("a.py"), Say()] * n) for n in (2, 3)]
    )

    def view(*arguments):
        return json.loads(run(*arguments, "--home", tmp_path, "--format=json").stdout)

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
            "--home",
            tmp_path,
            "--format=html",
        ).stdout
    )
    shown = CliRunner().invoke(clinic, ["show", stories[0]["turns"][0]["locator"]]).stdout
    assert "── Prompt\n" in shown
    assert "── Call to " in shown
    assert "a.py" in shown
    mistyped = run("session", rows[0]["id"] + "x", "--home", tmp_path)
    assert mistyped.exit_code == 2
    assert rows[0]["id"].lower() in mistyped.stderr


def test_a_repository_whose_logs_are_all_gone_is_still_listed(home):
    scripts = [Script(name, [Ask(), Say()], project=name) for name in ("kiln", "shop")]
    truth = write_home(home, "claude-code", scripts)
    run("report")
    truth.session("kiln").log.unlink()
    rows = json.loads(run("sessions", "--format=json").stdout)["sessions"]
    assert {row["repo_name"]: bool(row["log"]) for row in rows} == {"kiln": False, "shop": True}
    assert "its log is gone" in run("session", truth.session("kiln").id).stdout
