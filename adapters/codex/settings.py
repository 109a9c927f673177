"""Where Codex keeps its logs, and which MCP servers, skills and instructions it loads."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from clinic.adapters.assets import instruction_files, local_projects, read_skills, read_text
from clinic.adapters.common import text_argument
from clinic.i18n import _
from clinic.records import Problem
from clinic.setups import Asset, Home, Setup

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")  # the first replaces the second


def codex_home(home: Home) -> Path:
    return home.folder("CODEX_HOME", ".codex")


def log_folders(home: Home) -> list[Path]:
    return [codex_home(home) / name for name in ("sessions", "archived_sessions")]


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="codex", home=str(home.path))
    root = codex_home(home)
    local = local_projects(projects)
    user = _Layer(root / "config.toml", "", setup.problems)
    profiles = [_Layer(path, "", setup.problems) for path in sorted(root.glob("*.config.toml"))]
    trusted = [
        _Layer(project / ".codex" / "config.toml", str(project), setup.problems)
        for project in local
        if user.trusts(project) and project / ".codex" != root
    ]
    setup.servers = [server for layer in (user, *profiles, *trusted) for server in layer.servers]

    folders = [(home.path / ".agents" / "skills", ""), (root / "skills", "")]
    folders += [(p / name / "skills", str(p)) for p in local for name in (".agents", ".codex")]
    setup.skills = [
        replace(skill, enabled=user.enables(skill, home))  # it has no switch in the front matter
        for skill in read_skills(home, folders, setup.problems)
    ]
    for project in local:
        setup.instructions += list(instruction_files([project], _INSTRUCTIONS))[:1]
    return setup


class _Layer:
    """What clinic needs of one config file. The rest, which may hold secrets, is not kept."""

    def __init__(self, path: Path, project: str, problems: list[Problem]) -> None:
        text = read_text(path, problems) or ""
        config = _load(text, path, problems)
        self.servers = [
            Asset(
                name=name,
                path=str(path),
                line=_declaring_line(text, name),
                enabled=server.get("enabled") is not False,
                project=project,
            )
            for name, server in _tables(config.get("mcp_servers"))
            # Anything else only adjusts a server that is declared in another file.
            if "command" in server or "url" in server
        ]
        self._trust = {
            Path(folder): entry.get("trust_level") == "trusted"
            for folder, entry in _tables(config.get("projects"))
        }
        skills = config.get("skills")
        rules = skills.get("config") if isinstance(skills, dict) else None
        self._skill_rules = [
            (text_argument(rule, "name"), text_argument(rule, "path"), rule.get("enabled"))
            for rule in (rules if isinstance(rules, list) else ())
            if isinstance(rule, dict)
        ]

    def trusts(self, project: Path) -> bool:
        """Trust is recorded for a repository's root, and a session may start further down."""
        return next(
            (self._trust[p] for p in (project, *project.parents) if p in self._trust), False
        )

    def enables(self, skill: Asset, home: Home) -> bool:
        file = Path(skill.path)
        for name, path, enabled in reversed(self._skill_rules):
            if name == skill.name or home.path / path.removeprefix("~/") in (file, file.parent):
                return enabled is not False
        return True


def _load(text: str, path: Path, problems: list[Problem]) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        # The parser's own message may quote the file.
        place = re.search(r"\(at line (\d+)", str(error))
        line = int(place[1]) if place else text.rstrip().count("\n") + 1
        problems.append(Problem(str(path), _("not valid TOML, near line {line}", line=line)))
        return {}


def _tables(value: object) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value, dict):
        yield from ((name, table) for name, table in value.items() if isinstance(table, dict))


def _declaring_line(text: str, server: str) -> int:
    """`tomllib` keeps no positions. A server is a table, or a key of the `mcp_servers` table."""
    key = rf"""["']?{re.escape(server)}["']?[ \t]*"""
    table = r"""^[ \t]*\[?[ \t]*["']?mcp_servers["']?[ \t]*"""
    for pattern in (rf"{table}\.[ \t]*{key}\]", rf"{table}\.[ \t]*{key}[.=]"):
        if match := re.search(pattern, text, re.MULTILINE):
            return text.count("\n", 0, match.start()) + 1
    section = re.search(rf"{table}[\]=]", text, re.MULTILINE)
    member = re.compile(rf"(?:^|[{{,])[ \t]*{key}[.=]", re.MULTILINE)
    match = (section and member.search(text, section.end())) or section
    return text.count("\n", 0, match.start()) + 1 if match else 1
