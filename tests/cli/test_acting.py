import json
import os
import re
import shlex

import pytest
from click.testing import CliRunner

from clinic.cli import clinic
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Run, Server, Skill
from clinic.stores import dismissals, journal
from tests.prescriptions.clinics import LOUD, OLD, diagnose

SHELL = "E3-claude-code-shell"


@pytest.fixture
def patient(tmp_path):
    return tmp_path / "hôme"


@pytest.fixture
def run(patient):
    def invoke(command, *arguments, code=0, **options):
        scope = [] if command == "undo" else ["--home", str(patient), "--now", NOW.isoformat()]
        result = CliRunner().invoke(clinic, [command, *arguments, *scope], **options)
        assert result.exit_code == code, result.output
        return result.output

    return invoke


def contents(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


def findings(home, indicator):
    return next(result for result in diagnose(home).indicators if result.id == indicator).findings


@pytest.mark.parametrize("harness", HARNESSES)
@pytest.mark.parametrize(("indicator", "name"), [("A1", "servers"), ("A2", "skills")])
def test_idle_assets_are_switched_off_and_restored(patient, run, harness, indicator, name):
    write_home(
        patient,
        harness,
        [OLD, Server("atlas", token="plainwords"), Server("b"), Skill("pruning"), Skill("c")],
    )
    before = contents(patient)
    assert len(findings(patient, indicator)) == 2

    assert "plainwords" not in run("apply", f"{indicator}-{harness}-{name}", "--yes")
    assert findings(patient, indicator) == []
    after = contents(patient)
    assert "Nothing to change" in run("apply", f"{indicator}-{harness}-{name}", "--yes")
    assert contents(patient) == after

    run("undo", "--last")
    assert contents(patient) == before


def test_a_shared_skill_is_switched_off_by_a_setting_and_never_in_its_own_file(patient, run):
    for harness in ("dsh", "codex"):
        write_home(patient, harness, [OLD, Skill("pruning", "shared")])
    skill = patient / ".agents/skills/pruning/SKILL.md"
    before = skill.read_bytes()
    assert "clinic does not edit it" in run("apply", "A2-dsh-skills", "--yes", code=2)
    run("apply", "A2-codex-skills", "--yes")
    assert [finding.harness for finding in findings(patient, "A2")] == ["dsh"]
    assert skill.read_bytes() == before


def test_a_later_patch_that_enables_a_server_is_the_one_to_change(patient, run):
    row = "- insert: [{id: m, name: '@deepseek-ai/dsh-mcp-client', config: {serverName: atlas}}]"
    files = {
        ".dsh/profiles/acp/cordis.patch.yml": row,
        ".dsh/cordis.patch.yml": "- id: m\n  disabled: false\n",
    }
    diagnose(patient, "dsh", [OLD], files)
    run("apply", "A1-dsh-servers", "--yes")
    assert (patient / ".dsh/cordis.patch.yml").read_text() == "- id: m\n  disabled: true\n"
    assert findings(patient, "A1") == []


def test_a_top_action_to_do_by_hand_says_where_its_steps_are(patient, run):
    write_home(patient, "codex", [session([Run("./a", "no disk", 1)] * 3)])
    assert "clinic report --only E1" in run("report")
    assert "cause of the error" in run("report", "--only", "E1")


def test_the_journal_lists_a_change_and_undo_takes_its_id(patient, run):
    write_home(patient, "claude-code", [LOUD])
    run("apply", SHELL.upper(), "--yes")
    (change,) = journal.load()
    assert (change.time, change.indicator, change.home) == (NOW, "E3", str(patient))
    assert "Nothing to change" in run("apply", SHELL, "--yes")
    assert SHELL in run("undo")
    assert "no change '7'" in run("undo", "7", code=2)
    run("undo", "1")
    assert "(undone)" in run("undo")
    assert "nothing to undo" in run("undo", "--last", code=2)


def test_without_a_terminal_or_a_yes_nothing_changes(patient, run):
    write_home(patient, "claude-code", [LOUD])
    before = contents(patient)
    output = run("apply", SHELL, code=2, input="y\n")
    assert '+    "BASH_MAX_OUTPUT_LENGTH"' in output
    assert "Add --yes" in output
    assert contents(patient) == before


@pytest.mark.parametrize("answer", ["y", "n", ""])
def test_on_a_terminal_it_asks(patient, run, monkeypatch, answer):
    write_home(patient, "claude-code", [LOUD])
    monkeypatch.setattr(
        "click.testing._NamedTextIOWrapper.isatty", lambda self: True, raising=False
    )
    run("apply", SHELL, input=f"{answer}\n")
    assert (patient / ".claude/settings.json").exists() == (answer == "y")


def test_what_cannot_be_applied_says_why(patient, run):
    diagnose(patient, "claude-code", [LOUD], {".claude/settings.json": "{,}"})
    assert "cannot be read or parsed" in run("apply", SHELL, "--yes", code=2)
    assert "by hand" in run("apply", "E3-claude-code-ranges", "--yes", code=2)
    assert "They give E3-claude-code-ranges" in run("apply", "E3-nope", "--yes", code=2)
    assert (patient / ".claude/settings.json").read_text() == "{,}"


def paste(text, start, *more):
    """Run the first command in a report that starts so."""
    command = re.search(f"{start}[^`\n]*", text)[0]
    result = CliRunner().invoke(clinic, [*shlex.split(command)[1:], *more])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.skipif(os.name == "nt", reason="splits a command as a POSIX shell does")
def test_a_reports_commands_see_what_it_saw(patient, run):
    lacking = [Run("cider", "bash: cider: command not found", 127), Run("uvx cider")]
    write_home(patient, "claude-code", [LOUD, *(session(lacking, name=n) for n in "abc")])
    usual = run("report", "--only", "E3")
    text = run("report", "--only", "E3,K3", "--since", "30d", "--set", "E3.max_chars=4000")
    (setting,) = set(re.findall(r'"BASH_MAX.*', text))
    assert setting not in usual
    assert setting in paste(text, "clinic apply", "--yes")
    assert "command:cider" in paste(text, "clinic lesson add", "--dry-run")
    by_path = paste(f"clinic report --only K3 '{patient}'", "clinic")
    assert "command:cider" in paste(by_path, "clinic lesson add", "--dry-run")


def test_a_dismissed_finding_is_counted_but_not_treated(patient, run):
    write_home(patient, "claude-code", [LOUD])
    (finding,) = findings(patient, "E3")
    run("dismiss", finding.id, "--reason", "an audit")
    report = json.loads(run("report", "--only", "E3", "--format", "json", "--fail-on", "low"))
    (kept,) = report["indicators"][0]["findings"]
    assert (kept["dismissed"], kept["dismissal_reason"]) == (True, "an audit")
    assert report["prescriptions"] == report["top_actions"] == []
    assert "an audit" in run("dismiss")
    for format_ in ("text", "md", "html"):
        assert "an audit" in run("report", "--only", "E3", "--format", format_)
    assert "Dismissed  E3" in run("report", "--verbose")
    assert diagnose(patient, homes=(str(patient),), isolated=True).top_actions

    run("dismiss", "--undo", finding.id)
    assert not findings(patient, "E3")[0].dismissed
    assert "is not dismissed" in run("dismiss", "--undo", finding.id, code=2)
    assert "looks like" in run("dismiss", "E3", code=2)
    assert "no finding" in run("dismiss", "E3-0123456789", code=2)


def test_damaged_dismissals_are_named_and_kept(patient, run):
    write_home(patient, "claude-code", [LOUD])
    dismissals.location().parent.mkdir(parents=True, exist_ok=True)
    dismissals.location().write_text("junk " * 30)
    assert [problem.path for problem in diagnose(patient).problems] == [str(dismissals.location())]
    run("dismiss", findings(patient, "E3")[0].id, code=2)
    assert dismissals.location().read_text() == "junk " * 30
