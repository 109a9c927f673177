"""Where Codex keeps its logs, and which MCP servers, skills and instructions it loads."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from clinic.adapters.common import text_argument
from clinic.adapters.xcode import xcode_folders
from clinic.settings.assets import instruction_files, local_projects, read_skills
from clinic.settings.documents import Document
from clinic.settings.instructions import with_parents
from clinic.settings.plugins import newest_version, read_plugin
from clinic.setups import Asset, Home, Setup

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")  # the first replaces the second
_PLUGIN_ID = re.compile(r"(\w[\w.-]*)@(\w[\w.-]*)")
_BUNDLED_MARKETPLACES = ("openai-bundled", "openai-primary-runtime")


def codex_home(home: Home) -> Path:
    return home.folder("CODEX_HOME", ".codex")


def log_folders(home: Home) -> list[Path]:
    names = ("sessions", "archived_sessions")
    folders = [codex_home(home) / name for name in names]
    if not home.variables.get("CODEX_HOME"):
        folders += xcode_folders(home, *(f"codex/{name}" for name in names))
    return folders


def user_config(home: Home) -> Document:
    return Document(codex_home(home) / "config.toml")


def project_config(project: Path, user: Document) -> Document | None:
    """A project's config, if it is trusted.

    Trust is recorded for a repository's root, and a session may start further down.
    """
    levels = {Path(path): table.get("trust_level") for path, table in _tables(user, "projects")}
    level = next((levels[p] for p in (project, *project.parents) if p in levels), None)
    path = project / ".codex" / "config.toml"
    return Document(path) if level == "trusted" and str(path) != user.path else None


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="codex", home=str(home.path))
    root = codex_home(home)
    local = with_parents(local_projects(projects), home)
    user = user_config(home)
    layers = [(user, ""), *((Document(path), "") for path in sorted(root.glob("*.config.toml")))]
    layers += [(config, str(p)) for p in local if (config := project_config(p, user))]
    for config, scope in layers:
        setup.problems += config.problems
        setup.servers += _servers(config, scope)

    folders = [(home.path / ".agents" / "skills", ""), (root / "skills", "")]
    folders += [(p / name / "skills", str(p)) for p in local for name in (".agents", ".codex")]
    setup.skills = [
        replace(skill, enabled=_is_enabled(skill, user, home))  # its front matter has no switch
        for skill in read_skills(home, folders, setup.problems)
    ]
    _add_plugins(setup, home, user)
    for project in local:
        setup.instructions += list(instruction_files([project], _INSTRUCTIONS))[:1]
    return setup


def _add_plugins(setup: Setup, home: Home, user: Document) -> None:
    for id_, table in _tables(user, "plugins"):
        named = _PLUGIN_ID.fullmatch(id_)
        if not named or named[2] in _BUNDLED_MARKETPLACES or table.get("enabled") is False:
            continue
        if folder := newest_version(codex_home(home) / "plugins" / "cache" / named[2] / named[1]):
            servers, skills = read_plugin(id_, folder, ".codex-plugin/plugin.json", setup.problems)
            for server in servers:
                switch = user.get(("plugins", id_, "mcp_servers", server.name, "enabled"))
                setup.servers.append(replace(server, enabled=switch is not False))
            if not home.variables.get("AGENT_CLINIC_SKILL_DIRS"):
                setup.skills += [replace(s, enabled=_is_enabled(s, user, home)) for s in skills]


def _servers(config: Document, project: str) -> Iterator[Asset]:
    for name, server in _tables(config, "mcp_servers"):
        # Anything else only adjusts a server that is declared in another file.
        if "command" in server or "url" in server:
            line = _declaring_line(config.text, name)
            enabled = server.get("enabled") is not False
            yield Asset(name=name, path=config.path, line=line, enabled=enabled, project=project)


def _is_enabled(skill: Asset, user: Document, home: Home) -> bool:
    file = Path(skill.path)
    rules = user.get(("skills", "config"))
    for rule in reversed(rules) if isinstance(rules, list) else ():
        if isinstance(rule, dict):
            path = home.path / text_argument(rule, "path").removeprefix("~/")
            if rule.get("name") == skill.name or path in (file, file.parent):
                return rule.get("enabled") is not False
    return True


def _tables(config: Document, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value := config.get((key,)), dict):
        yield from ((name, table) for name, table in value.items() if isinstance(table, dict))


def _declaring_line(text: str, server: str) -> int:
    """The line of a server's table or of its key in `mcp_servers`, which `tomllib` forgets."""
    key = rf"""["']?{re.escape(server)}["']?[ \t]*"""
    table = r"""^[ \t]*\[?[ \t]*["']?mcp_servers["']?[ \t]*"""
    for pattern in (rf"{table}\.[ \t]*{key}\]", rf"{table}\.[ \t]*{key}[.=]"):
        if match := re.search(pattern, text, re.MULTILINE):
            return text.count("\n", 0, match.start()) + 1
    section = re.search(rf"{table}[\]=]", text, re.MULTILINE)
    member = re.compile(rf"(?:^|[{{,])[ \t]*{key}[.=]", re.MULTILINE)
    match = (section and member.search(text, section.end())) or section
    return text.count("\n", 0, match.start()) + 1 if match else 1
