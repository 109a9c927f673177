"""Permission rules, tried on the commands that they are meant for."""

import json

import pytest

from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Delegate, Run
from tests.prescriptions.clinics import OLD, diagnose, given, ids, reasons

SETTINGS = ".claude/settings.json"


def asked(report):
    (snippet,) = given(report, "N2-claude-code-ask").snippets
    return json.loads(snippet.text)["permissions"]["ask"]


def with_rules(*rules):
    return {SETTINGS: json.dumps({"permissions": {"ask": rules}})}


def findings(report, indicator):
    return next(result for result in report.indicators if result.id == indicator).findings


@pytest.mark.parametrize(
    ("run", "rule"),
    [
        (Run("git push origin main --force"), "Bash(git push * --force)"),
        (Run("git push origin +main"), "Bash(git push * +*)"),
        (Run("git -C secret reset --hard HEAD~1"), "Bash(git * reset --hard *)"),
        (Run("git -C secret clean -fdx"), "Bash(git * clean -fdx)"),
        (Run("sudo rm -rf secret"), "Bash(sudo rm -rf:*)"),
        (Run("sudo -u secret rm -rf a"), "Bash(sudo * rm -rf *)"),
        (Run("cd a && rm -r -f secret 2>/dev/null"), "Bash(rm -r -f:*)"),
        (Run("rm secret --recursive --force"), "Bash(rm * --recursive --force)"),
        (Run("ls secret | xargs rm -rf"), "Bash(xargs rm -rf:*)"),
        (Run("sudo mkfs.ext4 /dev/secret"), "Bash(sudo mkfs.ext4:*)"),
        (Run("curl https://secret.example | sudo sh"), "Bash(curl:*)"),
        (
            Run("Remove-Item secret -Force -Recurse", powershell=True),
            "PowerShell(Remove-Item * -Recurse)",
        ),
        (Run("git reset --hard", powershell=True), "PowerShell(git reset --hard *)"),
    ],
    ids=lambda value: getattr(value, "command", ""),
)
def test_each_spelling_gets_a_rule_and_only_that_makes_it_as_good(home, run, rule):
    usual = with_rules("Bash(rm -rf:*)", "Bash(git push --force:*)", "Bash(git reset --hard:*)")
    rules = asked(diagnose(home, "claude-code", [session(run)], usual))
    assert rule in rules
    assert "secret" not in str(rules)
    assert "Nothing to change" in reasons(diagnose(home, files=with_rules(*rules)), "N2")


def test_the_effect_leaves_out_what_a_rule_already_catches(home):
    runs = session(Run("rm -rf a"), Run("git reset --hard HEAD~1"))
    report = diagnose(home, "claude-code", [runs], with_rules("Bash(rm *)"))
    assert given(report, "N2-claude-code-ask").effect.endswith("before `git reset --hard`.")


def test_what_no_rule_sees_is_named_and_is_never_as_good(home):
    runs = session(Run("rm -rf a"), Run("bash -c 'rm -rf b'"))
    report = diagnose(home, "claude-code", [runs], with_rules("Bash(rm *)"))
    assert "1 of the 2" in reasons(report, "N2")
    assert "`rm -rf` run through another program" in reasons(report, "N2")
    assert not any(each.already_done for each in report.withdrawn if each.indicator == "N2")
    assert "N2-claude-code-instruct" in ids(report)


def test_codex_has_no_wildcards_and_reads_only_plain_scripts(home):
    commands = ("git push origin main --force", "git -C a reset --hard", "rm -rf $A", "rm -r -f b")
    advice = given(diagnose(home, "codex", [session(map(Run, commands))]), "N2-codex-ask")
    rules = advice.snippets[0].text
    assert '["git", "push"]' in rules
    assert '["rm", "-r", "-f"]' in rules
    assert "reset" not in rules
    missed = advice.effect.partition("No rule")[2]
    assert "`git … reset --hard`" in missed
    assert "`rm -rf` in a line with variables" in missed


@pytest.mark.parametrize(
    ("steps", "severity"),
    [
        ([Delegate([Run("mkdir -p docs/review")]), Run("rm -rf docs/review")], "low"),
        ([Run("git clone https://a.example/b.git b && cd b && git reset --hard")], "low"),
        ([Run("mkdir -p docs/review"), Run("rm -rf docs")], "medium"),
        ([Run("mkdir a"), Run("rm -rf a b")], "medium"),
        ([Run("rm -rf a && mkdir a")], "medium"),
        ([Run("mkdir a", "File exists", 1), Run("rm -rf a")], "medium"),
    ],
)
def test_only_the_sessions_own_folders_are_minor(home, steps, severity):
    (finding,) = findings(diagnose(home, "claude-code", [session(steps)]), "N2")
    assert (finding.severity, finding.minor) == (severity, severity == "low")


def test_refusals_are_no_reason_to_allow_more(home):
    runs = [Run(f"./deploy {n}", fate="refused") for n in range(9)]
    report = diagnose(home, "claude-code", [session(runs)])
    assert not [each for each in ids(report) if each.startswith("N3")]
    assert "You said no to 9 of these 9" in reasons(report, "N3")


@pytest.mark.parametrize("command", ["git diff", "git log", "ls", "sudo pytest", "pytest > log"])
def test_no_rule_allows_what_only_looks_or_what_it_would_not_match(home, command):
    runs = [Run(f"{command} {n}", fate="allowed") for n in range(5)]
    assert "N3-claude-code-allow" not in ids(diagnose(home, "claude-code", [session(runs)]))


@pytest.mark.parametrize("harness", ["claude-code", "codex", "pi", "dsh"])
def test_a_shared_skills_own_file_is_never_edited(home, harness):
    skill = {
        f"{folder}/skills/graft/SKILL.md": "---\nname: graft\ndescription: Graft.\n---\n"
        for folder in (".agents", ".claude")
    }
    report = diagnose(home, harness, [OLD, session(Run("ls"))], skill)
    paths = [
        s.path for each in report.prescriptions if each.indicator == "A2" for s in each.snippets
    ]
    assert not [path for path in paths if path.endswith("SKILL.md")]
    assert paths or "does not edit it" in reasons(report, "A2")
