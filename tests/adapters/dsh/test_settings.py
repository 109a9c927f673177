import pytest

from clinic.adapters.dsh import ADAPTER
from clinic.setups import Home

PROFILE = """\
# servers
- insert:
    - id: a
      name: '@deepseek-ai/dsh-mcp-client'
      config: {serverName: atlas, args: [!!js process.exit()]}
    - id: b
      name: '@deepseek-ai/dsh-mcp-client'
      disabled: !!js process.env.CI
      config: {serverName: beacon}
    - id: c
      name: '@deepseek-ai/dsh-mcp-client'
      config: {serverName: compass}
    - {id: d, name: '@deepseek-ai/dsh-mcp-resources'}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@pytest.mark.parametrize("saved", [PROFILE, "\ufeff" + PROFILE.replace("\n", "\r\n")])
def test_servers_through_the_layers(home, saved):
    write(home / ".dsh/profiles/web/cordis.patch.yml", saved)
    write(home / ".dsh/cordis.patch.yml", "- {id: c, disabled: true}")
    servers = ADAPTER.read_setup(Home(home), []).servers
    assert [(s.name, s.line, s.enabled) for s in servers] == [
        ("atlas", 3, True),
        ("beacon", 6, None),
        ("compass", 10, False),
    ]


@pytest.mark.filterwarnings("error::ruamel.yaml.error.YAMLWarning")
@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("- id: a\n- {key: hunter2", ["cannot be parsed, near line 2"]),
        ("%YAML 1.3\n---\n[]", ["cannot be parsed"]),
        ("- \x01\n- a", ["cannot be parsed"]),
        ("key: hunter2", ["not a YAML list of patches"]),
        ("- &a {key: hunter2}\n- &a {id: b}", []),
    ],
)
def test_a_patch_is_never_quoted(home, text, reasons):
    write(home / ".dsh/cordis.patch.yml", text)
    assert [problem.reason for problem in ADAPTER.read_setup(Home(home), []).problems] == reasons


def test_skills_are_named_by_their_front_matter(home):
    write(
        home / ".dsh/skills/x/SKILL.md",
        "---\r\nname: 'prune'\r\ndescription: use: often\r\n---\r\n",
    )
    write(home / ".dsh/skills/README.md", "Not a skill.")
    write(home / ".agents/skills/graft.md", "---\ndisable-model-invocation: true\n---\n")
    write(home / "app/.dsh/skills/pick/SKILL.md", "---\nname: pick\n---\n")
    skills = ADAPTER.read_setup(Home(home), [str(home / "app"), "/not/here"]).skills
    assert [(s.name, s.enabled, s.project) for s in skills] == [
        ("prune", True, ""),
        ("graft", False, ""),
        ("pick", True, str(home / "app")),
    ]


def test_variables_and_patches_move_things(home):
    write(home / "other.yml", PROFILE + "- id: session-persistence-jsonl\n  config: {root: ~/logs}")
    write(home / "mine/only/SKILL.md", "")
    write(home / ".agents/skills/replaced/SKILL.md", "")
    variables = {
        "DSH_HOME": "d",
        "AGENT_CLINIC_PROFILE_PATCH": "other.yml",
        "AGENT_CLINIC_SKILL_DIRS": "mine",
    }
    moved = Home(home, {name: str(home / value) for name, value in variables.items()})
    setup = ADAPTER.read_setup(moved, [])
    assert ADAPTER.log_folders(moved) == [home / "d/sessions", home / "logs"]
    assert (len(setup.servers), [skill.name for skill in setup.skills]) == (3, ["only"])
