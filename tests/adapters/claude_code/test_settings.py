import json

import pytest

from clinic.adapters.claude_code import ADAPTER
from clinic.setups import Home

SERVER = {"command": "serve", "env": {"TOKEN": "hunter2"}}


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=2)
    path.write_bytes(text.encode())


@pytest.fixture
def project(tmp_path):
    return tmp_path


def setup_of(home, *projects, **variables):
    return ADAPTER.read_setup(Home(home, variables), [str(project) for project in projects])


def test_servers_of_each_scope_with_their_lines(home, project):
    entries = {
        project.as_posix(): {"mcpServers": {"local": {}}},
        "/other": {"mcpServers": {"x": {}}},
    }
    put(home / ".claude.json", {"mcpServers": {"user": SERVER}, "projects": entries})
    put(project / ".mcp.json", '\ufeff{\r\n"mcpServers": {\r\n\r\n"d\\u00e9mo": {}}}')
    put(home / ".claude/settings.json", {"mcpServers": {"ignored": {}}})
    setup = setup_of(home, project)
    assert [(s.name, s.line, s.project, s.enabled) for s in setup.servers] == [
        ("user", 3, "", True),
        ("local", 13, str(project), True),
        ("démo", 4, str(project), True),
    ]
    assert setup.problems == []
    assert "hunter2" not in repr(setup)


@pytest.mark.parametrize(
    ("settings", "entry", "enabled"),
    [
        ({"deniedMcpServers": [{"serverName": "my.docs"}, {"serverUrl": "x"}]}, {}, False),
        ({"permissions": {"deny": ["mcp__my_docs"]}}, {}, False),
        ({"permissions": {"deny": ["mcp__my_docs__*"]}}, {}, False),
        ({"permissions": {"deny": ["mcp__my_docs__delete"]}}, {}, True),
        ({"disabledMcpjsonServers": ["my.docs"]}, {}, False),
        ({}, {"disabledMcpjsonServers": ["my.docs"]}, False),
        ({}, {"disabledMcpServers": ["my.docs"]}, False),
    ],
)
def test_each_way_to_switch_a_server_off(home, project, settings, entry, enabled):
    put(project / ".mcp.json", {"mcpServers": {"my.docs": SERVER}})
    put(project / ".claude/settings.local.json", settings)
    put(home / ".claude.json", {"projects": {str(project): entry}})
    assert [server.enabled for server in setup_of(home, project).servers] == [enabled]


def test_a_users_server_is_off_only_if_off_in_every_project(home, project):
    entries = {str(project / "a"): {"disabledMcpServers": ["docs"]}}
    put(home / ".claude.json", {"mcpServers": {"docs": SERVER}, "projects": entries})
    assert not setup_of(home, project / "a" / "src").servers[0].enabled
    assert setup_of(home, project / "a", project / "b").servers[0].enabled


def test_skills_and_commands(home, project):
    config = home / "moved"
    put(config / "skills/used/SKILL.md", "---\nname: A label\n---\n")
    put(config / "skills/manual/SKILL.md", "---\ndisable-model-invocation: true\n---\n")
    put(config / "skills/off/SKILL.md", "")
    put(config / "skills/on-again/SKILL.md", "")
    put(config / "settings.json", {"skillOverrides": {"off": "off", "on-again": "off"}})
    put(config / ".claude.json", {"skillUsage": {"used": {"lastUsedAt": 5000}}})
    put(project / ".claude/settings.json", {"skillOverrides": {"on-again": "on"}})
    put(project / ".claude/commands/git/ship.md", "Ship it.")
    skills = setup_of(home, project, CLAUDE_CONFIG_DIR=str(config)).skills
    assert {s.name: (s.enabled, s.last_used, s.project) for s in skills} == {
        "used": (True, 5, ""),
        "manual": (False, 0, ""),
        "off": (False, 0, ""),
        "on-again": (True, 0, ""),
        "git:ship": (True, 0, str(project)),
    }


def test_a_session_in_the_home_folder_doubles_nothing(home):
    put(home / ".claude/commands/ship.md", "Ship it.")
    assert [(skill.name, skill.project) for skill in setup_of(home, home).skills] == [("ship", "")]


def test_agents_md_is_read_only_without_claude_md(home, project):
    def found():
        return [file.path for file in setup_of(home, project).instructions]

    put(project / "AGENTS.md", "")
    put(project / ".claude/rules/style.md", "")
    rule = str(project / ".claude/rules/style.md")
    assert found() == [str(project / "AGENTS.md"), rule]
    put(project / "CLAUDE.md", "")
    assert found() == [str(project / "CLAUDE.md"), rule]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ('{"mcpServers": {"a": hunter2', "not valid JSON"),
        ({"mcpServers": ["hunter2"]}, "$.mcpServers"),
        ("[]", "Expected `object`"),
    ],
)
def test_damaged_settings_are_named_but_not_quoted(home, content, reason):
    put(home / ".claude.json", content)
    (problem,) = setup_of(home).problems
    assert reason in problem.reason
    assert "hunter2" not in problem.reason
