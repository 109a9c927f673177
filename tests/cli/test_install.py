import json
import shlex
import subprocess

import pytest

from clinic.fixtures import write_home
from clinic.stores import journal
from tests.lessons.helpers import report, run, session

THEIRS = {"type": "command", "command": "clinic statusline | lolcat", "padding": 2}


def install(what, home, *more):
    return run("install", what, "--home", home, "--yes", *more)


def contents(home):
    return {path: path.is_file() and path.read_bytes() for path in home.rglob("*")}


@pytest.fixture
def settings(tmp_path):
    path = tmp_path / ".claude" / "settings.json"
    path.parent.mkdir()
    path.write_bytes(b'\xef\xbb\xbf{\r\n\t"model": "opus"\r\n}\r\n')
    return path


def status_line(settings):
    return json.loads(settings.read_bytes())["statusLine"]


@pytest.mark.parametrize("what", ["statusline", "hook", "skill"])
def test_it_is_installed_once_and_undone_whole(tmp_path, settings, what):
    for folder in (".dsh", ".codex"):
        (tmp_path / folder).mkdir()
    before = contents(tmp_path)
    assert run("install", what, "--home", tmp_path).exit_code == 2  # no terminal to ask on
    assert contents(tmp_path) == before
    assert "Made change 1" in install(what, tmp_path).stdout
    assert contents(tmp_path) != before
    assert "has it already" in install(what, tmp_path).stdout
    assert len(journal.load()) == 1
    assert run("undo", what).exit_code == 0
    assert contents(tmp_path) == before


def test_the_installed_status_line_works_in_the_language_asked_for(tmp_path, settings):
    install("statusline", tmp_path)
    assert install("statusline", tmp_path, "--lang", "zh").exit_code == 0
    given = b'{"context_window": {"current_usage": {"input_tokens": 5000}}}'
    command = shlex.split(status_line(settings)["command"])
    done = subprocess.run(command, input=given, capture_output=True, check=True)
    assert done.stdout.decode() == "上下文 5k\n"


def test_a_status_line_of_ones_own_is_replaced_only_when_asked(tmp_path, settings):
    settings.write_text(json.dumps({"statusLine": THEIRS}))
    refused = install("statusline", tmp_path)
    assert (refused.exit_code, status_line(settings)) == (2, THEIRS)
    assert "--replace" in refused.stderr
    install("statusline", tmp_path, "--replace")
    assert status_line(settings)["command"].endswith("-m clinic statusline")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"model": "haiku"}))
    run("undo", "--last")
    assert json.loads(settings.read_text()) == {"statusLine": THEIRS, "model": "haiku"}


def test_a_status_line_whose_python_has_moved_is_renewed(tmp_path, settings):
    old = {"type": "command", "command": '/"old env"/python -P -m clinic statusline'}
    settings.write_text(json.dumps({"statusLine": old | {"refreshInterval": 60}}))
    assert install("statusline", tmp_path).exit_code == 0
    assert "old env" not in status_line(settings)["command"]
    assert status_line(settings)["refreshInterval"] == 60


def test_an_edited_skill_is_replaced_only_when_asked(tmp_path, settings):
    install("skill", tmp_path)
    skill = tmp_path / ".claude" / "skills" / "clinic" / "SKILL.md"
    assert skill.read_text(encoding="utf-8") == run("skill").stdout
    skill.write_text("Mine.\n")
    assert (install("skill", tmp_path).exit_code, skill.read_text()) == (2, "Mine.\n")
    install("skill", tmp_path, "--replace")
    assert skill.read_text(encoding="utf-8") == run("skill").stdout


def test_a_moved_folder_is_followed(home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "moved"))
    (home / "moved" / "projects").mkdir(parents=True)
    assert run("install", "skill", "--yes").exit_code == 0
    assert [path.relative_to(home).parts[0] for path in home.rglob("SKILL.md")] == ["moved"]


@pytest.mark.parametrize(
    ("text", "reason"), [("{", "cannot be read"), ('{"disableAllHooks": true}', "hooks off")]
)
def test_settings_in_which_it_would_be_in_vain(tmp_path, settings, text, reason):
    settings.write_text(text)
    result = install("statusline", tmp_path)
    assert (result.exit_code, settings.read_text()) == (2, text)
    assert reason in result.output


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["statusline", "--harness", "codex"], "does not work for Codex"),
        (["hook", "--harness", "emacs"], "no harness"),
        (["hook"], "Name the harness"),
        (["hook", "--home", "absent"], "not a folder"),
    ],
)
def test_what_cannot_be_installed(tmp_path, arguments, reason):
    result = install(arguments[0], tmp_path, *arguments[1:])
    assert (result.exit_code, contents(tmp_path)) == (2, {})
    assert reason in result.stderr


@pytest.mark.parametrize("what", ["statusline", "hook", "skill"])
def test_an_installation_is_not_judged(tmp_path, what):
    write_home(tmp_path, "claude-code", [session(1)])
    assert install(what, tmp_path).exit_code == 0
    assert report(tmp_path).follow_up == []
    assert "answers no finding" in run("compare", "1", "--home", tmp_path).stderr
