import json

import pytest

from clinic.adapters.gemini_cli import ADAPTER
from clinic.adapters.gemini_cli.controls import COMPRESSION, GeminiCliControls
from clinic.setups import Home

SKILL = "---\nname: {}\n---\nSteps.\n"


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def user(tmp_path):
    return tmp_path / ".gemini"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "orchard").mkdir()
    return tmp_path / "orchard"


def setup_of(project):
    return ADAPTER.read_setup(Home(project.parent), [str(project)])


def controls(project, *models):
    return GeminiCliControls(Home(project.parent), [str(project)], "", frozenset(models))


def test_the_variable_stands_for_the_whole_home(tmp_path):
    home = Home(tmp_path, {"GEMINI_CLI_HOME": str(tmp_path / "moved")})
    assert ADAPTER.log_folders(home)[0] == tmp_path / "moved" / ".gemini" / "tmp"


def test_servers_and_their_switches(user, project):
    put(user / "settings.json", {"mcpServers": {"on": {}, "Excluded": {}, "Disabled": {}}})
    put(user / "mcp-server-enablement.json", {"disabled": {"enabled": False}})
    put(user / "extensions/maps/gemini-extension.json", {"mcpServers": {"extra": {}}})
    own = {"mcpServers": {"own": {}}, "mcp": {"excluded": ["excluded"]}}
    put(project / ".gemini/settings.json", own)
    servers = {server.name: server.enabled for server in setup_of(project).servers}
    assert servers == {"on": True, "Excluded": False, "Disabled": False, "own": True, "extra": True}


def test_settings_may_have_comments(user, project):
    put(user / "settings.json", '{\n  // maps\n  "mcpServers": {\n    "atlas": {} /* old */\n}}')
    setup = setup_of(project)
    assert ([(s.name, s.line) for s in setup.servers], setup.problems) == ([("atlas", 4)], [])


def test_a_distrusted_projects_settings_are_ignored(user, project):
    put(user / "trustedFolders.json", {str(project.parent): "DO_NOT_TRUST"})
    put(project / ".gemini/settings.json", {"mcpServers": {"own": {}}})
    assert setup_of(project).servers == []


def test_skills_of_every_folder(user, project):
    roots = [user, user.with_name(".agents"), project / ".gemini", user / "extensions/maps"]
    for name, root in zip("abcd", roots, strict=True):
        put(root / "skills" / name / "SKILL.md", SKILL.format(name))
    put(user / "extensions/maps/gemini-extension.json", {})
    put(user / "settings.json", {"skills": {"disabled": ["B"]}})
    skills = {skill.name: skill.enabled for skill in setup_of(project).skills}
    assert skills == {"a": True, "b": False, "c": True, "d": True}


@pytest.mark.parametrize(
    ("named", "read"), [(None, ["GEMINI.md"]), ("AGENTS.md", ["AGENTS.md", "GEMINI.md"])]
)
def test_agents_md_is_read_only_if_it_is_named(user, project, named, read):
    put(user / "settings.json", {"context": {"fileName": named}})
    put(project / "GEMINI.md", "a")
    put(project / "AGENTS.md", "b")
    assert [file.path for file in setup_of(project).instructions] == [
        str(project / n) for n in read
    ]


def test_a_value_is_changed_in_the_file_that_decides_it(user, project):
    assert [s.path for s in controls(project).slots(COMPRESSION)] == [str(user / "settings.json")]
    put(project / ".gemini/settings.json", {"model": {"compressionThreshold": 0.7}})
    assert [slot.value for slot in controls(project).slots(COMPRESSION)] == [0.7]
    assert [change.value for change in controls(project).compact_at(140_000, 0)] == [0.13]


def test_thinking_is_lowered_once_and_only_where_it_has_levels(user, project):
    assert controls(project, "gemini-2.5-pro").lower_effort() is None
    change = controls(project, "gemini-3.8-flash", "gemini-3.1-pro").lower_effort()
    assert change.value["match"] == {"model": "gemini-3.1-pro"}
    put(user / "settings.json", {"modelConfigs": {"customOverrides": [change.value]}})
    assert "already" in controls(project, "gemini-3.1-pro").lower_effort().slots[0].obstacle


def test_an_agent_that_names_its_model_keeps_it(user, project):
    put(user / "agents/a.md", SKILL.format("scout"))
    put(user / "agents/b.md", "---\nname: judge\nmodel: gemini-3.1-pro\n---\n")
    slots = controls(project).cheaper_subagent_model().change.slots
    assert [slot.keys[2] for slot in slots] == ["generalist", "scout"]


def test_no_rule_is_added_for_a_command_that_has_one(user, project):
    put(user / "policies/own.toml", '[[rule]]\ncommandPrefix = ["git push"]\ndecision = "deny"\n')
    changes = controls(project).ask_before(["git push --force", "git reset --hard"])
    assert [change.value["commandPrefix"] for change in changes] == ["git reset --hard"]
