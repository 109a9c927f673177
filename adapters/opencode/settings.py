"""Where opencode keeps its sessions, and which MCP servers, skills and instructions it loads."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from clinic.adapters.opencode import config, tables
from clinic.logs.database import connect, is_database
from clinic.settings.assets import instruction_files, local_projects, read_skills
from clinic.settings.documents import Document, Keys
from clinic.settings.instructions import from_root_down
from clinic.setups import Asset, Home, InstructionFile, Setup

_SKILLS = ("*/SKILL.md", "*/*/SKILL.md")


def log_folders(home: Home) -> list[Path]:
    """Not the whole data folder, which also holds credentials and a copy of each repository."""
    data = home.folder("XDG_DATA_HOME", ".local/share") / "opencode"
    places = [data / "opencode.db", *sorted(data.glob("opencode-*.db")), data / "storage"]
    if (other := home.variables.get("OPENCODE_DB", "")) not in ("", ":memory:"):
        places.append(data / other)
    return list(dict.fromkeys(places))


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="opencode", home=str(home.path))
    user = config.user_files(home) + config.overriding_files(home)
    setup.servers = list(_servers(user, ""))
    folders = _skill_folders(home.path, [config.config_folder(home), *config.extra_folders(home)])
    scoped = [(folder, "") for folder in folders + _named_skill_folders(user, home, None)]
    rules = {"": _rules(user)}
    files = list(user)
    for project in local_projects(projects):
        own = config.project_files(home, project)
        files += own
        rules[str(project)] = _rules(user + own)
        setup.servers += _servers(own, str(project))
        folders = _named_skill_folders(own, home, project)
        chain = from_root_down(project, home)
        setup.instructions += _instructions(home, chain, user + own)
        for folder in chain:
            folders += _skill_folders(folder, [folder / ".opencode"])
        scoped += [(folder, str(project)) for folder in folders]
    setup.problems = sorted({problem for file in files for problem in file.problems})
    for skill in read_skills(home, scoped, setup.problems, _SKILLS):
        is_denied = config.effect_of(rules[skill.project], "skill", skill.name) == "deny"
        setup.skills.append(replace(skill, enabled=not is_denied))
    return setup


def server_entries(file: Document) -> Iterator[tuple[Keys, dict[str, Any]]]:
    """Yield each server with its keys: under `mcp` in 1.x's shape, under `mcp.servers` in 2.x's."""
    for table in (("mcp",), ("mcp", "servers")):
        for name, entry in config.as_table(file.get(table)).items():
            if isinstance(entry, dict) and any(
                isinstance(entry.get(key), str | bool) for key in ("type", "enabled", "disabled")
            ):
                yield (*table, name), entry


def _servers(files: Sequence[Document], project: str) -> Iterator[Asset]:
    """Each server, at the entry that decides whether it is on."""
    servers: dict[str, Asset] = {}
    for file in files:
        for keys, entry in server_entries(file):
            name = str(keys[-1])
            if name not in servers or not entry.keys().isdisjoint(("enabled", "disabled")):
                is_on = entry.get("enabled") is not False and entry.get("disabled") is not True
                line = file.line_of(keys)
                servers[name] = Asset(
                    name=name, path=file.path, line=line, enabled=is_on, project=project
                )
    return iter(servers.values())


def _rules(files: Sequence[Document]) -> list[config.Rule]:
    return [rule for file in files for rule in config.rules_in(file.data)]


def _skill_folders(root: Path, own: Sequence[Path]) -> list[Path]:
    borrowed = [root / ".agents" / "skills", root / ".claude" / "skills"]
    return [folder / name for folder in own for name in ("skills", "skill")] + borrowed


def _named_skill_folders(files: Sequence[Document], home: Home, project: Path | None) -> list[Path]:
    """Those of the `skills` setting, which is a list in 2.x and has one under `paths` in 1.x."""
    names = _texts(files, ("skills",)) + _texts(files, ("skills", "paths"))
    folders = (home.path / name[2:] if name.startswith("~/") else Path(name) for name in names)
    return [(project or Path()) / f for f in folders if project or f.is_absolute()]


def _instructions(
    home: Home, folders: Sequence[Path], files: Sequence[Document]
) -> list[InstructionFile]:
    """1.x falls back on `CLAUDE.md` if none of the folders has `AGENTS.md`. 2.x never does."""
    found = list(instruction_files(folders, ["AGENTS.md"]))
    fallback = list(instruction_files(folders, ["CLAUDE.md"]))
    if fallback and not found and not _runs_2x(home):
        found = fallback
    # Patterns, addresses and files outside the project are not followed.
    named = [
        n for n in _texts(files, ("instructions",)) if not Path(n).is_absolute() and ".." not in n
    ]
    return list(dict.fromkeys([*found, *instruction_files(folders, named)]))


def _runs_2x(home: Home) -> bool:
    for path in filter(is_database, map(str, log_folders(home))):
        # A database that cannot be read is named where its sessions are listed.
        with suppress(OSError), connect(path) as database:
            if tables.is_used_by_2x(database):
                return True
    return False


def _texts(files: Sequence[Document], keys: Keys) -> list[str]:
    lists = (value for file in files if isinstance(value := file.get(keys), list))
    return [item for items in lists for item in items if isinstance(item, str) and "\0" not in item]
