"""Where DSH keeps its logs, and which MCP servers, skills and instructions it loads."""

from collections.abc import Sequence
from pathlib import Path

from clinic.adapters.dsh.patches import Row, compose, dsh_home, layers_by_profile, problems_of, text
from clinic.settings.assets import instruction_files, local_projects, read_skills
from clinic.settings.documents import lookup
from clinic.settings.instructions import with_parents
from clinic.setups import Asset, Home, Setup

MCP_PLUGIN = "@deepseek-ai/dsh-mcp-client"
_INSTRUCTIONS = ("AGENTS.md", "AGENTS.local.md", "CLAUDE.md", "CLAUDE.local.md")


def log_folders(home: Home) -> list[Path]:
    folders = [dsh_home(home) / "sessions"]
    for layers in layers_by_profile(home):
        # Patches that cannot be read are reported with the rest of the set-up.
        row = compose(layers).get("session-persistence-jsonl")
        if row and (root := text(lookup(row.config, ("root",)))):
            folders.append(_folder(home, root))
    return list(dict.fromkeys(folders))


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="dsh", home=str(home.path))
    profiles = layers_by_profile(home)
    setup.problems = sorted({p for layers in profiles for d in layers for p in problems_of(d)})
    rows = [row for layers in profiles for row in compose(layers).values()]
    servers = (_server(row) for row in rows if row.origin.get("name") == MCP_PLUGIN)
    setup.servers = list(dict.fromkeys(servers))

    local = with_parents(local_projects(projects), home)
    folders = [dsh_home(home) / "skills", home.folder("DSH_AGENTS_HOME", ".agents") / "skills"]
    folders += [
        _folder(home, folder)
        for row in rows
        if isinstance(custom := lookup(row.config, ("customSkillDirs",)), list)
        for folder in filter(None, map(text, custom))
    ]
    scoped = [(folder, "") for folder in folders]
    scoped += [(p / name / "skills", str(p)) for p in local for name in (".dsh", ".agents")]
    setup.skills = read_skills(home, scoped, setup.problems, ("*/SKILL.md", "*.md"))
    setup.instructions = list(instruction_files(local, _INSTRUCTIONS))
    return setup


def _server(row: Row) -> Asset:
    name = text(lookup(row.config, ("serverName",)))
    known = name and row.disabled is not None
    enabled = not row.disabled if known or row.disabled else None
    return Asset(
        name=name or row.id, path=row.origin.document.path, line=row.origin.line, enabled=enabled
    )


def _folder(home: Home, setting: str) -> Path:
    return home.path / setting.removeprefix("~/")
