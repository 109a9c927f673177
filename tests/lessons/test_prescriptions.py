import json
import shlex
import subprocess

import pytest

from clinic.fixtures import write_home
from clinic.fixtures.script import Project, Use
from clinic.markers import lessons_in
from clinic.settings.assets import front_matter
from tests.lessons.helpers import FIX, MISSING, announce, report, run, save, session

LESSON = {"id": "uvx", "title": "Use uvx", "body": "It is\nthere.", "anchors": ["command:cider"]}


def offered(home):
    return {each.id: each for each in report(home).prescriptions}


@pytest.mark.parametrize(
    ("harness", "file"), [("claude-code", ".claude/settings.json"), ("codex", ".codex/hooks.json")]
)
def test_apply_installs_a_hook_that_works(tmp_path, harness, file):
    write_home(tmp_path, harness, [session(1)])
    name, settings = f"K3-{harness}-hook", tmp_path / file
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}
    settings.write_text(json.dumps({"hooks": {"PreToolUse": [theirs]}}))
    save({"title": "No anchors"})
    assert name not in offered(tmp_path)
    save(LESSON)
    assert run("apply", name, "--home", tmp_path, "--yes").exit_code == 0
    assert name not in offered(tmp_path)
    assert "Nothing to change" in run("apply", name, "--home", tmp_path, "--yes").stdout

    kept, ours = json.loads(settings.read_text())["hooks"]["PreToolUse"]
    (tmp_path / "clinic.py").write_text("raise SystemExit(2)")
    command = shlex.split(ours["hooks"][0]["command"])
    event = json.dumps(announce()).encode()
    done = subprocess.run(command, input=event, cwd=tmp_path, capture_output=True, check=True)
    context = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert (kept, lessons_in(context)) == (theirs, ["uvx"])


@pytest.mark.parametrize("format_", ["text", "md", "html"])
def test_the_hook_is_shown_although_no_failure_recurs(tmp_path, format_):
    write_home(tmp_path, "codex", [session(1)])
    save(LESSON)
    shown = run("report", "--only", "K3", "--home", tmp_path, "--format", format_).stdout
    assert "clinic apply K3-codex-hook" in shown


def with_command(command):
    return json.dumps({"hooks": {"PreToolUse": [{"hooks": [{"command": command}]}]}})


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (with_command("clinic hook"), "is installed"),
        (with_command("python3 -m clinic hook"), "is installed"),
        ('{"disableAllHooks": true}', "switches all hooks off"),
        ("{", "cannot be read"),
    ],
)
def test_the_hook_is_withdrawn_when_it_would_be_in_vain(tmp_path, settings, reason):
    write_home(tmp_path, "claude-code", [session(1)])
    (tmp_path / ".claude" / "settings.json").write_text(settings)
    save(LESSON)
    (withdrawn,) = report(tmp_path, only=("K3",)).withdrawn
    assert reason in withdrawn.reason


def test_the_hook_is_offered_again_when_its_interpreter_is_gone(tmp_path):
    write_home(tmp_path, "claude-code", [session(1)])
    gone = with_command(f"'{tmp_path.as_posix()}/old env/python' -P -m clinic hook")
    (tmp_path / ".claude" / "settings.json").write_text(gone)
    save(LESSON)
    assert offered(tmp_path)["K3-claude-code-hook"].applicable


def test_a_harness_without_a_hook_is_offered_a_line_until_it_has_it(tmp_path):
    write_home(tmp_path, "pi", [Project(), session(1)])
    project = tmp_path / "src" / "orchard"
    save(projects={str(project): [LESSON]})
    (snippet,) = offered(tmp_path)["K3-pi-instructions"].snippets
    assert (snippet.path, snippet.text) == (str(project / "AGENTS.md"), "- Use uvx. It is there.")
    (project / "AGENTS.md").write_text(f"# Notes\n{snippet.text}\n")
    assert "K3-pi-instructions" not in offered(tmp_path)


def test_a_failure_has_a_draft_until_it_has_a_lesson(tmp_path):
    write_home(tmp_path, "codex", [session(day, MISSING, FIX) for day in (3, 2, 1)])
    advice = offered(tmp_path)["K3-fix"]
    assert f"clinic lesson add --from {advice.findings[0]}" in advice.steps[1]
    save(json.loads(advice.snippets[0].text))
    now = offered(tmp_path)
    assert (now["K3-fix"].snippets, now["K3-codex-hook"].findings) == ([], advice.findings)


def test_a_sequence_has_a_draft_skill(tmp_path):
    routine = [Use("atlas", "find_tree"), Use("ledger", "book")]
    write_home(tmp_path, "claude-code", [session(day, *routine) for day in range(1, 6)])
    (snippet,) = offered(tmp_path)["A3-claude-code-skill"].snippets
    assert snippet.path == "~/.claude/skills/find-tree-book/SKILL.md"
    assert front_matter(snippet.text)["name"] == "find-tree-book"
    assert "1. Call `mcp__atlas__find_tree`.\n2. Call `mcp__ledger__book`." in snippet.text
