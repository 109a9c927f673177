"""Where Pi keeps its logs, and which MCP servers, skills and instructions it loads."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from msgspec.structs import replace

from clinic.records import Problem
from clinic.settings.assets import instruction_files, local_projects, read_skills
from clinic.settings.documents import Document
from clinic.settings.instructions import with_parents
from clinic.setups import Asset, Home, Setup

INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")
"""Of these, only a folder's first is loaded."""

_SKILL_FILES = ("*/SKILL.md", "**/SKILL.md")  # `**` follows no links, and skills are often linked


def agent_folder(home: Home) -> Path:
    return home.folder("PI_CODING_AGENT_DIR", ".pi/agent")


def log_folders(home: Home) -> list[Path]:
    folders = [agent_folder(home) / "sessions"]
    # Settings that cannot be read are reported with the rest of the set-up.
    configured = Document(agent_folder(home) / "settings.json").get(("sessionDir",))
    named = (home.variables.get("PI_CODING_AGENT_SESSION_DIR"), configured)
    moved = (_expand(home, name) for name in named if isinstance(name, str))
    # A relative one lies in each project, and nothing lists those.
    folders += [folder for folder in moved if folder.is_absolute()]
    return list(dict.fromkeys(folders))


def trusted_projects(home: Home, projects: Sequence[str]) -> list[Path]:
    """The projects on this machine whose `.pi` folder Pi loads."""
    root = agent_folder(home)
    decisions = Document(root / "trust.json")
    by_default = Document(root / "settings.json").get(("defaultProjectTrust",)) == "always"

    def is_trusted(project: Path) -> bool:
        saved = (decisions.get((str(folder),)) for folder in (project, *project.parents))
        return next((decision for decision in saved if isinstance(decision, bool)), by_default)

    return list(filter(is_trusted, local_projects(projects)))


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="pi", home=str(home.path))
    layers = [(agent_folder(home), home.path, "")]
    layers += [
        (project / ".pi", project, str(project)) for project in trusted_projects(home, projects)
    ]
    skills: dict[str, Asset] = {}
    for folder, outer, project in layers:
        settings, servers = Document(folder / "settings.json"), Document(folder / "mcp.json")
        setup.problems += settings.problems + servers.problems
        setup.servers += _servers(servers, project)
        for skill in _skills(home, settings, outer / ".agents", project, setup.problems):
            skills.setdefault(skill.path, skill)
    setup.skills = list(skills.values())
    for local in with_parents(local_projects(projects), home):
        setup.instructions += list(instruction_files([local], INSTRUCTIONS))[:1]
    return setup


def _servers(config: Document, project: str) -> Iterator[Asset]:
    servers = config.get(("mcpServers",))
    for name, server in servers.items() if isinstance(servers, dict) else ():
        # Anything else only adjusts a server that is declared in another file.
        if isinstance(server, dict) and ("command" in server or "url" in server):
            line = config.line_of(("mcpServers", name))
            enabled = server.get("enabled") is not False
            yield Asset(name=name, path=config.path, line=line, enabled=enabled, project=project)


def _skills(
    home: Home, settings: Document, shared: Path, project: str, problems: list[Problem]
) -> Iterator[Asset]:
    folder, listed = Path(settings.path).parent, settings.get(("skills",))
    entries = [e for e in listed if isinstance(e, str) and e] if isinstance(listed, list) else []
    added = [folder / _expand(home, entry) for entry in entries if entry[0] not in "!+-"]
    roots = [(root, project) for root in (folder / "skills", shared / "skills", *added)]
    skills = {Path(s.path): s for s in read_skills(home, roots, problems, _SKILL_FILES)}
    for path, skill in skills.items():
        # Pi looks no further once it has found a skill.
        if not any(outer / "SKILL.md" in skills for outer in path.parent.parents):
            yield replace(skill, enabled=False) if _is_excluded(path, entries, home) else skill


def _is_excluded(skill: Path, entries: list[str], home: Home) -> bool:
    """`-path` beats `+path`, which beats `!pattern`. Each can name a skill's file or its folder."""
    signs = set()
    for entry in entries:
        named = _expand(home, entry[1:]).as_posix()
        for path in (skill.as_posix(), skill.parent.as_posix()):
            if fnmatch(path, named) or fnmatch(path, f"*/{named}"):
                signs.add(entry[0])
    return "-" in signs or ("!" in signs and "+" not in signs)


def _expand(home: Home, setting: str) -> Path:
    return home.path / setting[2:] if setting.startswith("~/") else Path(setting)
