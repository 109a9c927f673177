import json
import os
import subprocess
import sys
import webbrowser
from pathlib import Path

import pytest
from click.testing import CliRunner

from clinic.cli import clinic, progress
from clinic.fixtures import write_home
from clinic.fixtures.script import Ask, Run, Say, Script

STUCK = Script("stuck", [Ask(), *[Run("seed --token hunter2", "seed: no route", 2)] * 3, Say()])


def run(*arguments):
    return CliRunner().invoke(clinic, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def log(home):
    return Path(write_home(home, "claude-code", [STUCK]).session("stuck").log)


@pytest.mark.parametrize(
    ("name", "flags", "start"),
    [
        ("r.HTML", [], "<!doctype"),
        ("new/报告.md", [], "# clinic"),
        ("r.json", [], "{"),
        ("r.txt", ["--only", "E1"], "Cost"),
        ("r.html", ["--format", "JSON"], "{"),
    ],
)
def test_the_format_follows_the_ending_unless_it_is_given(log, name, flags, start):
    assert run("report", "-o", name, *flags).stdout == ""
    assert Path(name).read_text(encoding="utf-8").startswith(start)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "r.pdf"], "--format"),
        (["-o", "."], "directory"),
        (["--open", "--format", "md"], "HTML"),
        (["--baseline", "absent.json"], "Cannot read"),
    ],
)
def test_a_call_that_cannot_work_says_why(flags, cause):
    result = run("report", *flags)
    assert (result.exit_code, cause in result.stderr) == (2, True)


@pytest.mark.parametrize("format_", ["text", "md", "html"])
def test_it_says_what_left_no_sessions(home, log, format_):
    assert "--project" in run("report", "--format", format_, "--project", "nope").stdout
    assert "A home is" in run("report", "--format", format_, "--home", home / ".claude").stdout


@pytest.mark.parametrize("format_", ["text", "md", "html"])
def test_with_no_logs_it_says_where_it_looked(format_):
    result = run("report", "--format", format_, "--verbose", "--fail-on", "low")
    assert result.exit_code == 0
    assert all(text in result.stdout for text in (".codex", "clinic demo", "Not judged"))
    assert "Checked and clear" not in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="others have no such names")
@pytest.mark.parametrize("format_", ["text", "md", "html", "json"])
def test_a_path_that_is_not_utf_8_is_named_and_the_rest_is_read(log, format_):
    log.with_name(os.fsdecode(b"caf\xe9.jsonl")).write_bytes(log.read_bytes())
    text = run("report", "--verbose", "--format", format_).stdout
    assert all(part in text for part in ("udce9.jsonl", "not valid UTF-8", "Loop"))


def test_a_log_is_never_overwritten(log):
    content, renamed = log.read_bytes(), Path("copy.json")
    renamed.write_bytes(content)
    for target in (log, renamed):
        assert run("report", "--format", "json", "-o", target).exit_code == 2
        assert target.read_bytes() == content


def test_a_chinese_report_has_the_same_ids_and_no_english_sentence(log):
    english, chinese = (
        json.loads(run("report", "--format", "json", "--lang", language).stdout)["indicators"]
        for language in ("en", "zh")
    )
    for old, new in zip(english, chinese, strict=True):
        assert [f["id"] for f in old["findings"]] == [f["id"] for f in new["findings"]]
        sentences = [new["title"], new["reason"], *(f["summary"] for f in new["findings"])]
        assert not any(sentence.isascii() for sentence in sentences if sentence)


def test_an_earlier_report_is_replaced(log):
    assert [run("report", "-o", "r.json").exit_code for _time in range(2)] == [0, 0]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_written_to_and_not_replaced(log):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    run("report", "--only", "E1", "--format", "text", "-o", "pipe")
    assert os.read(reader, 4) == b"Cost"
    os.close(reader)


def test_open_shows_the_page(log, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    run("report", "--open")
    assert opened == [next(tmp_path.glob("*/report.html")).resolve().as_uri()]


def test_the_gate_goes_by_severity(log):
    results = [run("report", "--only", "E1", "--fail-on", s) for s in ("high", "medium", "low")]
    assert [result.exit_code for result in results] == [0, 1, 1]
    assert "E1-" in results[1].stderr


def test_a_dismissed_finding_does_not_fail(log):
    gate = ("report", "--only", "E1", "--fail-on", "low", "--format", "json")
    run("dismiss", json.loads(run(*gate).stdout)["indicators"][0]["findings"][0]["id"])
    assert run(*gate).exit_code == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_a_finding_that_the_baseline_lacks_fails(log, home, encoding):
    Path("old.json").write_text(run("report", "--format", "json").stdout, encoding=encoding)
    gate = ("report", "--only", "E1", "--fail-on", "low", "--baseline", "old.json")
    known = run(*gate)
    assert (known.exit_code, "In the baseline" in known.stdout) == (0, True)
    write_home(home, "codex", [STUCK])
    assert run(*gate).exit_code == 1


@pytest.mark.parametrize("content", ["", "[]", "{}", '{"schema_version": 2, "indicators": []}'])
def test_a_bad_baseline_is_an_error(content):
    Path("old.json").write_text(content)
    result = run("report", "--baseline", "old.json")
    assert (result.exit_code, "old.json" in result.stderr) == (2, True)


@pytest.mark.parametrize("format_", ["text", "md", "html", "json"])
def test_excerpts_are_embedded_on_request_with_secrets_masked(log, format_):
    command = ("report", "--only", "E1", "--format", format_)
    assert "--token" not in run(*command).stdout
    text = run(*command, "--excerpts").stdout
    assert ("seed --token [secret]" in text, "hunter2" in text) == (True, False)


@pytest.mark.parametrize(
    ("variables", "flags", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, [], "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "de_DE.UTF-8"}, [], "en"),
        ({"LANG": "zh_CN.UTF-8"}, ["--lang", "EN"], "en"),
    ],
)
def test_the_language_follows_the_locale(monkeypatch, variables, flags, language):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert json.loads(run("report", "--format", "json", *flags).stdout)["language"] == language


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_drawn_only_on_a_terminal(monkeypatch, capsys, is_terminal):
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    with progress.progress_bar() as advance:
        if advance:
            advance(1, 2)
    assert ("Reading logs" in capsys.readouterr().err) == is_terminal


@pytest.mark.parametrize("format_", ["json", "text"])
def test_plain_formats_load_no_heavy_library(log, format_):
    command = [sys.executable, "-X", "importtime", "-m", "clinic", "report", "--format", format_]
    imports = subprocess.run(command, capture_output=True, check=True).stderr.decode().split()
    assert {"jinja2", "rich", "msgspec"}.intersection(imports) == {"msgspec"}


def test_completion_is_installed_and_answers(monkeypatch):
    assert "_CLINIC_COMPLETE=zsh_complete" in run("completion", "zsh").stdout
    words = {"COMP_WORDS": "clinic report --fail-on h", "COMP_CWORD": "3"}
    result = CliRunner().invoke(clinic, env={"_CLINIC_COMPLETE": "zsh_complete", **words})
    assert result.stdout.split() == ["plain", "high", "_"]


def test_the_skill_names_only_commands_and_options_that_exist():
    text = run("skill").stdout
    words = text.replace("`", " ` ").split()
    parameters = (*clinic.commands["report"].params, *clinic.commands["usage"].params)
    options = {option for parameter in parameters for option in parameter.opts}
    assert text.startswith("---\nname: clinic\n")
    assert {word for word in words if word.startswith("--") and word != "---"} <= options
    assert {part.split()[0].strip("`.") for part in text.split("`clinic ")[1:]} <= set(
        clinic.commands
    )
