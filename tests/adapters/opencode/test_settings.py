import json

import pytest
from click.testing import CliRunner

from clinic.adapters import ADAPTERS
from clinic.cli import clinic
from clinic.fixtures import NOW
from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Delegate, Run, Say, Server, Skill, Use
from clinic.setups import Home
from tests.adapters.opencode.stores import new, write_tables
from tests.prescriptions.clinics import LOUD, OLD, diagnose, given, ids, reasons, values

USER = ".config/opencode/opencode.jsonc"
RISKY = session(Run("git reset --hard"))
ASK = {"git reset --hard *": "ask"}
SKILL = "---\nname: {}\n---\n"


def setup(home, files, projects=(), **variables):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return ADAPTERS["opencode"].read_setup(Home(home, variables), [str(home / p) for p in projects])


def applied(home, id_, contents, settings):
    diagnose(home, "opencode", contents, {USER: f"// mine\n{json.dumps(settings)}"})
    scope = ["--home", str(home), "--now", NOW.isoformat()]
    result = CliRunner().invoke(clinic, ["apply", id_, "--yes", *scope])
    assert result.exit_code == 0, result.output
    comment, text = (home / USER).read_text().split("\n", 1)
    assert comment == "// mine"
    return json.loads(text)


def test_servers_of_both_shapes_and_of_every_layer(home):
    local = {"type": "local"}
    found = setup(
        home,
        {
            ".config/opencode/config.json": {"mcp": {"a": local, "b": local, "servers": local}},
            USER: {"mcp": {"b": {"enabled": False}, "servers": {"c": {**local, "disabled": True}}}},
            "other.json": {"mcp": {"d": local}},
            "repo/.git/HEAD": "",
            "repo/.opencode/opencode.json": {"mcp": {"e": local}},
            "repo/web/index.js": "",
        },
        ["repo/web"],
        OPENCODE_CONFIG=str(home / "other.json"),
    )
    switches = {server.name: server.enabled for server in found.servers}
    assert switches == {"a": True, "b": False, "servers": True, "c": False, "d": True, "e": True}
    assert [server.name for server in found.servers if server.project] == ["e"]


def test_skills_and_the_rules_that_hide_them(home):
    folders = {"a": ".config/opencode/skill", "b": ".claude/skills", "c1": ".agents/skills"}
    folders |= {"c2": "extra", "d": "repo/.opencode/skills"}
    files = {f"{folder}/{name}/SKILL.md": SKILL.format(name) for name, folder in folders.items()}
    files[USER] = {"skills": ["~/extra"], "permission": {"skill": {"c*": "deny", "c2": "allow"}}}
    switches = {skill.name: skill.enabled for skill in setup(home, files, ["repo"]).skills}
    assert switches == {"a": True, "b": True, "c1": False, "c2": True, "d": True}


def test_claude_md_is_only_a_fallback(home):
    files = dict.fromkeys(["a/AGENTS.md", "a/CLAUDE.md", "a/style.md", "b/CLAUDE.md"], "")
    found = setup(home, files | {USER: {"instructions": ["style.md", 1]}}, ["a", "b"])
    assert [file.path for file in found.instructions] == [
        str(home / name) for name in ("a/AGENTS.md", "a/style.md", "b/CLAUDE.md")
    ]


def test_agents_md_in_any_folder_rules_out_the_fallback(home):
    files = dict.fromkeys(["a/.git/HEAD", "a/CLAUDE.md", "a/web/AGENTS.md"], "")
    found = setup(home, files, ["a/web"])
    assert [file.path for file in found.instructions] == [str(home / "a/web/AGENTS.md")]


def test_2x_never_reads_claude_md(home):
    write_tables(home, [new(1, "user")])
    assert setup(home, {"a/CLAUDE.md": ""}, ["a"]).instructions == []


def test_a_broken_file_is_named(home):
    assert [problem.path for problem in setup(home, {USER: "{"}).problems] == [str(home / USER)]


def test_a_tool_belongs_to_the_longest_server_name(home):
    used = session(Use("git_hub", "list"), days_ago=40)
    report = diagnose(home, "opencode", [used, Server("git"), Server("git_hub")])
    (result,) = (each for each in report.indicators if each.id == "A1")
    assert [finding.subject for finding in result.findings] == ["git"]


def test_a_server_is_switched_off_in_the_files_own_shape(home):
    settings = {"mcp": {"a": {"type": "local"}, "servers": {"b": {"type": "local"}}}}
    after = applied(home, "A1-opencode-servers", [OLD], settings)["mcp"]
    assert (after["a"]["enabled"], after["servers"]["b"]["disabled"]) == (False, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {"bash": ASK}),
        ({"bash": {"*": "allow"}}, {"bash": {"*": "allow", **ASK}}),
        ({"bash": "allow"}, {"bash": {"*": "allow", **ASK}}),
        ("allow", {"*": "allow", "bash": ASK}),
    ],
)
def test_a_question_goes_after_the_rules_that_allow(home, before, after):
    settings = applied(home, "N2-opencode-ask", [RISKY], {"permission": before})
    assert json.dumps(settings["permission"]) == json.dumps(after)


def test_a_list_of_rules_stays_a_list(home):
    assert applied(home, "N2-opencode-ask", [RISKY], {"permissions": []}) == {
        "permissions": [{"action": "shell", "resource": "git reset --hard *", "effect": "ask"}]
    }


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ({"bash": {"git *": "ask"}}, "Nothing to change"),
        ({"bash": {"git reset --hard origin*": "deny"}}, "by hand"),  # it would lift the denial
        ({"bash": {}, "*": "allow"}, "by hand"),  # it would be overruled
    ],
)
def test_a_rule_that_would_not_help_is_withdrawn(home, rules, reason):
    report = diagnose(home, "opencode", [RISKY], {USER: json.dumps({"permission": rules})})
    assert reason in reasons(report, "N2")


def test_several_skills_are_denied_beside_a_bare_effect(home):
    contents, settings = [OLD, Skill("a"), Skill("b")], {"permission": {"skill": "allow"}}
    after = applied(home, "A2-opencode-skills", contents, settings)
    assert after["permission"]["skill"] == {"*": "allow", "a": "deny", "b": "deny"}


def test_the_output_limit_is_lowered_where_it_is_set(home):
    files = {".config/opencode/config.json": '{"tool_output": {"max_bytes": 30000}}', USER: "{}"}
    prescription = given(diagnose(home, "opencode", [LOUD], files), "E3-opencode-output")
    assert values(prescription) == [("tool_output.max_bytes", "30000", "config.json#L1", "5000")]


@pytest.mark.parametrize(("provider", "is_offered"), [("anthropic", True), ("gateway", False)])
def test_subagents_move_only_to_a_provider_that_the_user_has(home, provider, is_offered):
    work = session(Delegate([Say(context=90_000)]), model="claude-opus-4-5")
    report = diagnose(home, "opencode", [work], {USER: json.dumps({"model": f"{provider}/opus"})})
    assert ("A4-opencode-model" in ids(report)) == is_offered
