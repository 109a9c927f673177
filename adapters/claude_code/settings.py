"""Which MCP servers, skills and instructions Claude Code loads."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from clinic.adapters.claude_code import config
from clinic.adapters.claude_code.config import JsonFile
from clinic.adapters.claude_code.layout import config_folder
from clinic.adapters.claude_code.plugins import MANIFEST, plugin_folders
from clinic.adapters.common import LAST_SECOND
from clinic.paths import below
from clinic.records import Problem
from clinic.settings.assets import (
    front_matter,
    instruction_files,
    local_projects,
    read_skills,
    read_text,
    skill_at,
)
from clinic.settings.instructions import from_root_down, with_imports, with_parents
from clinic.settings.plugins import read_plugin
from clinic.setups import Asset, Home, InstructionFile, Retention, Setup

_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md")
_NOT_LISTED_TO_THE_MODEL = ("off", "user-invocable-only")
_USUAL_RETENTION_DAYS = 30

Layers = dict[str, list[config.Settings]]
"""The settings that apply, weakest first, in each project that has a log."""


def read_setup(home: Home, projects: Sequence[str]) -> Setup:
    setup = Setup(harness="claude-code", home=str(home.path))
    problems = setup.problems
    local = local_projects(projects)
    state = JsonFile(config.state_path(home), config.State, problems)
    user = JsonFile(config.user_settings_path(home), config.Settings, problems).keys
    layers: Layers = {project: [user] for project in projects or [""]}
    for project in local:
        paths = (p for f in from_root_down(project, home) for p in config.project_settings_paths(f))
        own = [JsonFile(path, config.Settings, problems).keys for path in paths]
        layers[str(project)] = [user, *own]
    local = with_parents(local, home)

    setup.servers = list(_servers(state, layers))
    setup.servers += [s for p in local for s in _shared_servers(p, state.keys, layers, problems)]
    roots = {config_folder(home): ""}
    for project in local:  # a session can start in the home folder, whose `.claude` is the user's
        roots.setdefault(project / ".claude", str(project))
    skills = read_skills(home, [(root / "skills", p) for root, p in roots.items()], problems)
    skills = [_named_by_folder(skill) for skill in skills]
    if not home.variables.get("AGENT_CLINIC_SKILL_DIRS"):
        skills += [
            c for root, p in roots.items() for c in _commands(root / "commands", p, problems)
        ]
    setup.skills = [_as_configured(skill, layers, state.keys) for skill in skills]
    _add_plugins(setup, home, layers, state.keys)
    days = user.cleanup_period_days
    setup.retention = Retention(
        "cleanupPeriodDays",
        days if type(days) is int and days >= 0 else _USUAL_RETENTION_DAYS,
        str(config.user_settings_path(home)),
    )
    setup.instructions = with_imports((f for p in local for f in _instructions(p)), home)
    setup.problems = list(dict.fromkeys(problems))
    return setup


def _add_plugins(setup: Setup, home: Home, layers: Layers, state: config.State) -> None:
    switches = {
        project: {id_: on for layer in own for id_, on in (layer.enabled_plugins or {}).items()}
        for project, own in layers.items()
    }
    ids = {id_ for own in switches.values() for id_, on in own.items() if on}
    for id_, folder in plugin_folders(home, ids, setup.problems):
        servers, skills = read_plugin(id_, folder, MANIFEST, setup.problems)
        used_in = [project for project in layers if switches[project].get(id_)]
        user = layers[used_in[0]][0]
        for scope in [""] if (user.enabled_plugins or {}).get(id_) else used_in:
            for server in servers:
                name = f"plugin:{server.plugin.name if server.plugin else id_}:{server.name}"
                projects = [scope] if scope else used_in
                is_on = any(
                    _is_on(name, state.entry_for(p)[1], layers[p], shared=False) for p in projects
                )
                setup.servers.append(replace(server, name=name, enabled=is_on, project=scope))
            if not home.variables.get("AGENT_CLINIC_SKILL_DIRS"):
                # `skillOverrides` has no effect on these.
                setup.skills += [_with_last_use(replace(s, project=scope), state) for s in skills]


def _servers(state: JsonFile[config.State], layers: Layers) -> Iterator[Asset]:
    entries = {project: state.keys.entry_for(project) for project in layers}

    def server(name: str, line: int, project: str, used_in: Iterable[str]) -> Asset:
        enabled = any(_is_on(name, entries[p][1], layers[p], shared=False) for p in used_in)
        return Asset(name=name, path=state.path, line=line, enabled=enabled, project=project)

    if state.keys.mcp_servers:
        for name, line in state.lines("mcpServers").items():
            yield server(name, line, "", layers)
    for folder, entry in (state.keys.projects or {}).items():
        # Without a log of the project, nothing can be said of its servers.
        if entry.mcp_servers and (used_in := [p for p in layers if entries[p][0] == folder]):
            for name, line in state.lines("projects", folder, "mcpServers").items():
                yield server(name, line, os.path.normpath(folder), used_in)


def _shared_servers(
    project: Path, state: config.State, layers: Layers, problems: list[Problem]
) -> Iterator[Asset]:
    file = JsonFile(project / ".mcp.json", config.Servers, problems)
    if file.keys.mcp_servers:
        users = [(state.entry_for(p)[1], layers[p]) for p in _within(str(project), layers)]
        for name, line in file.lines("mcpServers").items():
            enabled = any(_is_on(name, entry, own, shared=True) for entry, own in users)
            yield Asset(name=name, path=file.path, line=line, enabled=enabled, project=str(project))


def _is_on(
    name: str, project: config.Project, layers: list[config.Settings], *, shared: bool
) -> bool:
    """Whether a server is on. `shared` is for those of `.mcp.json`, which have their own switch."""
    off = set(project.disabled_mcp_servers or ())
    denied: set[str] = set()
    for layer in layers:
        off.update(server.server_name or "" for server in layer.denied_mcp_servers or ())
        denied.update(layer.permissions.deny or () if layer.permissions else ())
    if shared:
        off.update(project.disabled_mcpjson_servers or ())
        off.update(name for layer in layers for name in layer.disabled_mcpjson_servers or ())
    rule = f"mcp__{as_in_rules(name)}"
    return name not in off and denied.isdisjoint({rule, f"{rule}__*", "mcp__*"})


def as_in_rules(server: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", server)


def _named_by_folder(skill: Asset) -> Asset:
    """The skill under its folder's name, by which it is invoked; its header's is only a label."""
    return replace(skill, name=Path(skill.path).parent.name)


def _commands(folder: Path, project: str, problems: list[Problem]) -> Iterator[Asset]:
    for path in sorted(folder.glob("**/*.md")):
        if (text := read_text(path, problems)) is not None:
            name = ":".join(path.relative_to(folder).with_suffix("").parts)
            yield skill_at(path, name, front_matter(text), project)


def _as_configured(skill: Asset, layers: Layers, state: config.State) -> Asset:
    projects = _within(skill.project, layers)
    listed = any(_is_listed(skill.name, layers[project]) for project in projects)
    return _with_last_use(replace(skill, enabled=skill.enabled and listed), state)


def _with_last_use(skill: Asset, state: config.State) -> Asset:
    usage = (state.skill_usage or {}).get(skill.name, config.SkillUsage())
    last_used = (usage.last_used_at or 0) / 1000
    return replace(skill, last_used=last_used if 0 < last_used <= LAST_SECOND else 0)


def _within(folder: str, layers: Layers) -> list[str]:
    """The working folders that a folder's files apply to; all of them, for the user's own."""
    return [project for project in layers if not folder or below(project, folder) is not None]


def _is_listed(skill: str, layers: list[config.Settings]) -> bool:
    overrides = {k: v for layer in layers for k, v in (layer.skill_overrides or {}).items()}
    return overrides.get(skill) not in _NOT_LISTED_TO_THE_MODEL


def _instructions(project: Path) -> Iterator[InstructionFile]:
    main = list(instruction_files([project], _INSTRUCTIONS))
    yield from main or instruction_files([project], ["AGENTS.md"])
    rules = sorted(str(path) for path in project.glob(".claude/rules/**/*.md"))
    yield from instruction_files([project], ["CLAUDE.local.md", *rules])
