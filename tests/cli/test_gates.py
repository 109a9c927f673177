"""What a run in a script can rely on: its exit status, its output and its config."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from clinic.fixtures import write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Run
from clinic.indicators.registry import INDICATORS
from clinic.stores import history
from tests.cli.test_report import STUCK, run

CLINIC = [sys.executable, "-m", "clinic"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="devices and pipes")


def report(*arguments):
    return json.loads(run("report", "--format", "json", *arguments).stdout)


def test_a_gate_that_read_nothing_warns_and_fails_if_it_is_strict():
    lenient = run("report", "--fail-on", "low")
    assert (lenient.exit_code, "Warning: No session was read" in lenient.stderr) == (0, True)
    assert run("report", "--strict").exit_code == 1
    assert run("report").stderr == ""


def test_strict_fails_on_a_damaged_log_but_not_on_a_finding(home):
    log = write_home(home, "claude-code", [STUCK]).session("stuck").log
    assert run("report", "--strict").exit_code == 0
    with open(log, "a") as file:
        file.write("{damaged\n")
    result = run("report", "--strict")
    assert (result.exit_code, str(log) in result.stderr) == (1, True)


def test_a_crash_fails_strict_and_is_not_cached(home):
    write_home(home, "claude-code", [STUCK])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(INDICATORS["E1"], "observe", lambda *_: 1 / 0)
        crashed = run("report", "--strict", "--jobs", 1)
    assert (crashed.exit_code, "crashed: E1" in crashed.stderr) == (1, True)
    assert run("report", "--strict", "--jobs", 1).exit_code == 0


@posix_only
@pytest.mark.parametrize("mode", ["a", "w"])
def test_dev_stdout_adds_to_the_file_that_it_is_sent_to(home, mode):
    with open("out", mode) as out:
        print("before", file=out, flush=True)
        subprocess.run([*CLINIC, "report", "-o", "/dev/stdout"], stdout=out, check=True)
        print("after", file=out)
    report = subprocess.check_output([*CLINIC, "report"], text=True)
    assert (home / "out").read_text() == f"before\n{report}after\n"


@posix_only
@pytest.mark.parametrize(
    ("arguments", "status"),
    [("schema", 0), ("report -o /dev/stdout", 0), ("report --strict", 1)],
)
def test_a_closed_pipe_leaves_the_exit_status_to_the_gate(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*CLINIC, *arguments.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == status
    assert b"pipe" not in done.stderr


@pytest.mark.parametrize("arguments", ["--home team/a team/b team/c.zip", "--home=team/*"])
def test_a_pattern_gives_each_home_its_name(home, arguments):
    for name in "abc":
        write_home(home / "team" / name, "codex", [session(Run("ls"), name=name)])
    shutil.make_archive("team/c", "zip", "team/c")
    shutil.rmtree("team/c")
    homes = {each["home"] for each in report(*arguments.split())["sessions"]}
    assert homes == {str(home / "team" / name) for name in ("a", "b", "c.zip")}


@pytest.fixture
def clone(home):
    model = "claude-sonnet-4-6"
    write_home(home, "claude-code", [session([Run("./a", "no disk", 1)] * 3, model=model)])
    folder = home / "northwind"
    folder.mkdir()
    config = f'[E1]\nmin_count = 99\n[prices."{model}"]\ninput = 900\noutput = 900\n'
    (folder / ".clinic.toml").write_text(config)
    return folder


def test_a_projects_config_is_named_by_the_report_and_by_a_gate(clone, monkeypatch):
    monkeypatch.chdir(clone)
    path = str(clone / ".clinic.toml")
    assert report()["config_files"] == [path]
    gate = run("report", "--only", "E1", "--fail-on", "low")
    assert "E1.min_count" in gate.stdout
    assert path in gate.stderr
    assert "northwind" not in run("report", "--format", "json", "--anonymize").stdout


def test_a_projects_prices_stay_out_of_the_history(clone, monkeypatch):
    listed = report()["totals"]["cost_usd"]
    history.clear()
    monkeypatch.chdir(clone)
    assert report()["totals"]["cost_usd"] > 100 * listed
    assert [entry.cost_usd for entry in history.load()] == [listed]
