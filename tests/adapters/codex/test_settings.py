import json
from pathlib import Path

import pytest

from clinic.adapters.codex import ADAPTER
from clinic.setups import Home


def put(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read(home, *projects):
    return ADAPTER.read_setup(Home(home), [str(project) for project in projects])


def test_the_variable_moves_the_logs(home):
    moved = Home(home, {"CODEX_HOME": str(home / "elsewhere")})
    assert ADAPTER.log_folders(moved) == [
        home / "elsewhere" / name for name in ("sessions", "archived_sessions")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "# [mcp_servers.geo-db]\n\n[mcp_servers.geo-db]\ncommand = 'geo'",
        "\ufeffmodel = 'a'\r\n\r\n[ mcp_servers.\"geo-db\" ]\r\nurl = 'geo'\r\n",
        "[mcp_servers.geo-db.env]\nKEY = 'hunter2'\n[mcp_servers.geo-db]\ncommand = 'geo'",
        "geo-db = 1\n[mcp_servers]\ngeo-db = { command = 'geo' }",
        "\n\nmcp_servers.geo-db.command = 'geo'",
        "\n\nmcp_servers = { geo-db = { command = 'geo' } }",
    ],
)
def test_a_server_points_at_its_declaration(home, text):
    put(home / ".codex/config.toml", text)
    setup = read(home)
    assert [(s.name, s.line, s.enabled) for s in setup.servers] == [("geo-db", 3, True)]
    assert "hunter2" not in repr(setup)


def test_servers_of_profiles_and_of_trusted_projects(home):
    trusted, other = home / "atlas", home / "other"
    trust = f"[projects.{json.dumps(str(trusted))}]\ntrust_level = 'trusted'\n"
    put(home / ".codex/config.toml", f"{trust}[mcp_servers.off]\nurl = 'a'\nenabled = false")
    put(home / ".codex/work.config.toml", "[mcp_servers.off]\n[mcp_servers.work]\nurl = 'a'")
    for project in (trusted, other):
        put(project / ".codex/config.toml", f"[mcp_servers.{project.name}]\nurl = 'a'")
    assert [(s.name, s.enabled, s.project) for s in read(home, trusted, other, home).servers] == [
        ("off", False, ""),
        ("work", True, ""),
        ("atlas", True, str(trusted)),
    ]


def test_skills(home):
    for folder in (".agents/skills/a", ".codex/skills/b", ".codex/skills/.system/bundled"):
        put(home / folder / "SKILL.md")
    put(home / "atlas/.agents/skills/c/SKILL.md")
    path = json.dumps(str(home / ".codex/skills/b/SKILL.md"))
    rules = (
        f"[[skills.config]]\n{key}\nenabled = false\n" for key in ("name = 'a'", f"path = {path}")
    )
    put(home / ".codex/config.toml", "".join(rules))
    skills = read(home, home / "atlas").skills
    assert {skill.name: skill.enabled for skill in skills} == {"a": False, "b": False, "c": True}


def test_an_override_replaces_the_instructions(home):
    for name in ("a/AGENTS.md", "a/AGENTS.override.md", "b/AGENTS.md"):
        put(home / name)
    found = read(home, home / "a", home / "b").instructions
    assert [Path(file.path).name for file in found] == ["AGENTS.override.md", "AGENTS.md"]


def test_broken_settings_are_reported_without_being_quoted(home):
    put(home / ".codex/config.toml", "a = 1\nkey = hunter2\n")
    assert [problem.reason for problem in read(home).problems] == [
        "cannot be parsed, near line 2: something is missing, or lacks its double quotes"
    ]


def test_values_of_the_wrong_type_declare_nothing(home):
    put(home / ".codex/config.toml", "mcp_servers = 1\nprojects = [1]\nskills = { config = [1] }")
    assert read(home, home).servers == []
