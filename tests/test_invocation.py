import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from clinic import invocation
from clinic.adapters.hooks import pre_tool_hook
from clinic.commands import show_command
from clinic.i18n import _, speaking
from clinic.settings.documents import Document

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setattr(invocation, "_program", "clinic")
    monkeypatch.delenv("UV", raising=False)
    monkeypatch.delenv("UV_RUN_RECURSION_DEPTH", raising=False)
    path = tmp_path / "my tools" / "clinic"
    path.parent.mkdir()
    path.touch(mode=0o755)
    return path


@posix_only
def test_on_the_path_it_is_the_bare_name_unless_uv_put_it_there(script, monkeypatch):
    monkeypatch.setenv("PATH", str(script.parent))
    invocation.note_start(str(script))
    assert invocation.program() == "clinic"
    monkeypatch.setenv("UV", "/usr/bin/uv")
    invocation.note_start(str(script))
    assert shlex.split(invocation.program()) == [str(script)]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_off_the_path_messages_name_the_script_but_leave_a_logs_text_alone(script, language):
    invocation.note_start(str(script))
    with speaking(language):
        assert f"`{invocation.program()} demo`" in _(
            "`clinic demo` shows a report on made-up sessions."
        )
    assert shlex.split(show_command("a#L1")) == [script.as_posix(), "show", "a#L1"]
    assert _("{text}", text="`clinic undo`") == "`clinic undo`"


def test_an_anonymized_report_does_not_get_the_path(script):
    invocation.note_start(str(script))
    invocation.forget_start()
    assert "my tools" not in _("Run `clinic demo`.") + show_command("a#L1")


@posix_only
def test_the_command_in_an_error_runs_without_clinic_on_the_path():
    def run(command):
        bare = os.environ | {"PATH": "/nowhere"}
        return subprocess.run(command, shell=True, env=bare, capture_output=True, text=True)

    error = run(f"{shlex.quote(sys.executable)} -m clinic undo 7").stderr
    assert run(re.search("`(.*)`", error)[1]).returncode == 0


def test_a_hook_on_windows_begins_with_no_quote(monkeypatch):
    monkeypatch.setattr(sys, "executable", r"C:\Program Files (x86)\O'Neil\python.exe")
    assert invocation.for_a_harness("hook") == (
        'C:/"Program Files (x86)"/"O\'Neil"/python.exe -P -m clinic hook'
    )


@posix_only
@pytest.mark.parametrize("folder", ["a b", "it's", "$(false)", 'a"b', "工具"])
def test_a_hook_runs_and_is_recognised_wherever_python_is(tmp_path, monkeypatch, folder):
    python = tmp_path / folder / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    command = invocation.for_a_harness("hook")
    assert subprocess.check_output(command, shell=True) == b"-P -m clinic hook\n"
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}}))
    assert pre_tool_hook(command, [Document(settings)], "", ()).installed_in
    python.unlink()
    assert not pre_tool_hook(command, [Document(settings)], "", ()).installed_in
