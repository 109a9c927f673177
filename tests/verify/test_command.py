import json
import os
import re

import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import HARNESSES
from clinic.fixtures.scenarios import SUITES
from clinic.folders import cache_folder, config_folder
from clinic.indicators.registry import INDICATORS


def run(*arguments):
    return CliRunner().invoke(clinic, list(map(str, arguments)), catch_exceptions=False)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def hostile_settings(home, monkeypatch):
    """Each of these would stop a report or change it, if it were heeded."""
    config_folder().mkdir(parents=True)
    (config_folder() / "config.toml").write_text("not TOML")
    (home / ".clinic.toml").write_text("[E1]\nmin_count = 99\n")
    monkeypatch.setenv("AGENT_CLINIC_NO_FINGERPRINT_STORE", "1")
    for name in ("SKILL_DIRS", "PROFILE_PATCH"):
        monkeypatch.setenv(f"AGENT_CLINIC_{name}", str(home / "elsewhere"))
    for name in ("DSH_HOME", "DSH_AGENTS_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(home / "elsewhere"))


@pytest.fixture
def only_e1(monkeypatch):
    monkeypatch.setattr("clinic.verify.trials.INDICATORS", {"E1": INDICATORS["E1"]})
    monkeypatch.setattr("clinic.verify.trials.SUITES", {"E1": SUITES["E1"]})


@pytest.mark.usefixtures("hostile_settings")
def test_verify_passes_whatever_the_users_settings_and_leaves_nothing(home):
    before = files(home)
    result = run("verify")
    assert result.exit_code == 0, result.output
    assert re.findall(r"^([A-Z]\d+) ", result.output, re.MULTILINE) == list(INDICATORS)
    assert re.search(r"^N4 .* not logged by codex", result.output, re.MULTILINE)
    assert files(home) == before


@pytest.mark.usefixtures("only_e1")
def test_out_keeps_homes_that_report_can_read(tmp_path):
    assert run("verify", "--out", tmp_path / "kept").exit_code == 0
    (home,) = tmp_path.glob("kept/E1/1-*/codex")
    report = json.loads(run("report", "--home", home, "--format", "json").stdout)
    assert [result["id"] for result in report["indicators"] if result["findings"]] == ["E1"]


def test_out_never_writes_among_other_files(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    result = run("verify", "--out", tmp_path)
    assert (result.exit_code, os.listdir(tmp_path)) == (2, ["mine.txt"])
    assert "is not empty" in result.stderr


@pytest.mark.usefixtures("only_e1")
def test_an_indicator_without_a_planted_case_fails(monkeypatch):
    monkeypatch.setattr("clinic.verify.trials.SUITES", {})
    result = run("verify")
    assert result.exit_code == 1
    assert "E1 has no planted case." in result.output


@pytest.mark.usefixtures("only_e1")
def test_a_miss_shows_in_the_table_and_is_explained(monkeypatch):
    monkeypatch.setattr(INDICATORS["E1"], "observe", lambda self, session: None)
    result = run("verify")
    assert result.exit_code == 1
    assert re.search(rf"^E1 Loop +{2 * len(HARNESSES)} +0 ", result.output, re.MULTILINE)
    assert "E1 miss (codex, E1 scenario '3 identical failures')" in result.output


@pytest.mark.usefixtures("hostile_settings")
def test_demo_is_a_marked_month_whose_evidence_stays_open(home):
    before = files(home)
    report = json.loads(run("demo", "--format", "json").stdout)

    assert report["synthetic"] is True
    assert report["problems"] == []
    assert {session["harness"] for session in report["sessions"]} == {"claude-code", "codex", "dsh"}
    assert 20 < report["totals"]["cost_usd"] < 500
    assert not report["totals"]["cost_is_lower_bound"]
    found = {r["id"]: r["findings"] for r in report["indicators"] if r["findings"]}
    assert {"C8", "E1", "E3", "K1", "K3", "N2", "A1", "A2"} <= found.keys()
    assert "git push --force" in run("show", found["N2"][0]["evidence"][0]["locator"]).stdout
    written = files(home).keys() - before.keys()
    assert {path.relative_to(cache_folder()).parts[0] for path in written} <= {"demo", "demo.lock"}


def test_demo_runs_without_a_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cache_folder().parent.mkdir(parents=True)
    cache_folder().write_text("in the way")
    report = json.loads(run("demo", "--format", "json").stdout)
    assert report["sessions"][0]["log"].startswith(str(tmp_path))


@pytest.mark.parametrize("format_", ["text", "md", "html"])
def test_demo_says_that_it_is_synthetic_before_any_figure(format_):
    page = re.sub(r"(?s)<(style|script).*?</\1>", "", run("demo", "--format", format_).stdout)
    assert "synthetic" in page.partition("$")[0].lower()
