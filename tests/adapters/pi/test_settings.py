import json

import pytest

from clinic.adapters.pi.settings import log_folders, read_setup
from clinic.setups import Home


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))


def put_skills(*folders):
    for folder in folders:
        put(folder / "SKILL.md", "---\ndescription: How we do it.\n---\n")


@pytest.fixture
def agent(home):
    return home / ".pi" / "agent"


def test_log_folders_follow_the_variables_and_the_setting(home, agent):
    assert log_folders(Home(home)) == [agent / "sessions"]
    put(home / "moved" / "settings.json", {"sessionDir": "~/set"})
    variables = {
        "PI_CODING_AGENT_DIR": str(home / "moved"),
        "PI_CODING_AGENT_SESSION_DIR": "~/flat",
    }
    assert log_folders(Home(home, variables)) == [
        home / "moved/sessions",
        home / "flat",
        home / "set",
    ]


def test_a_relative_session_folder_is_not_looked_for_here(home, agent):
    put(agent / "settings.json", {"sessionDir": "."})
    assert log_folders(Home(home)) == [agent / "sessions"]


def test_servers(home, agent):
    servers = {"a": {"command": "a"}, "b": {"url": "b", "enabled": False}, "c": {"enabled": True}}
    put(agent / "mcp.json", {"mcpServers": servers})
    found = read_setup(Home(home), []).servers
    assert [(s.name, s.line, s.enabled) for s in found] == [("a", 3, True), ("b", 6, False)]


@pytest.mark.parametrize(
    ("default", "decisions", "loaded"),
    [
        ("ask", {}, False),
        ("always", {}, True),
        ("ask", {"src": True}, True),
        ("always", {"src": True, "src/mill": False}, False),
    ],
)
def test_only_a_trusted_project_adds_servers_and_skills(home, agent, default, decisions, loaded):
    project = home / "src" / "mill"
    put(agent / "settings.json", {"defaultProjectTrust": default})
    put(agent / "trust.json", {str(home / path): trust for path, trust in decisions.items()})
    put(project / ".pi" / "mcp.json", {"mcpServers": {"a": {"command": "a"}}})
    put_skills(project / ".pi/skills/b", project / ".agents/skills/c")
    setup = read_setup(Home(home), [str(project)])
    found = [(asset.name, asset.project) for asset in setup.servers + setup.skills]
    assert found == [(name, str(project)) for name in "abc" if loaded]


def test_skills_at_any_depth_and_their_exclusions(home, agent):
    put_skills(*(agent / "skills" / name for name in ("deep/er/a", "b", "old-c", "old-d")))
    put_skills(home / ".agents/skills/e", home / "more/f")
    put_skills(home / "more/f/examples/part-of-f")
    entries = ["~/more/f", "-skills/b", "!old-*", "+./skills/old-d/SKILL.md", 7]
    put(agent / "settings.json", {"skills": entries})
    skills = {skill.name: skill.enabled for skill in read_setup(Home(home), []).skills}
    assert skills == dict.fromkeys(["a", "old-d", "e", "f"], True) | {"b": False, "old-c": False}


def test_only_a_projects_first_instruction_file_is_loaded(home):
    for name in "AGENTS.md", "CLAUDE.md":
        put(home / "mill" / name, "Be brief.")
    (file,) = read_setup(Home(home), [str(home / "mill")]).instructions
    assert file.path == str(home / "mill" / "AGENTS.md")


def test_a_broken_file_is_named_and_not_quoted(home, agent):
    put(agent / "mcp.json", '{"mcpServers": {"a": {"env": "hunter2"')
    (problem,) = read_setup(Home(home), []).problems
    assert (problem.path, "hunter2" in problem.reason) == (str(agent / "mcp.json"), False)
