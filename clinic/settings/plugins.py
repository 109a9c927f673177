"""The MCP servers and skills in a plugin's folder, which harnesses lay out alike."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from clinic.records import Problem
from clinic.settings.assets import front_matter, read_text, skill_at
from clinic.settings.documents import Document, Keys
from clinic.setups import Asset, Plugin

_OTHER_PARTS = ("hooks", "agents", "lspServers", "outputStyles", "apps")
_OTHER_FILES = ("hooks", "hooks.json", "agents", "bin", "output-styles", ".lsp.json", ".app.json")


def newest_version(folder: Path) -> Path | None:
    """The latest of the versions that a plugin's folder in the cache holds."""
    return max(filter(os.path.isdir, folder.glob("*")), key=os.path.getmtime, default=None)


def read_plugin(
    id_: str, root: Path, manifest_name: str, problems: list[Problem]
) -> tuple[list[Asset], list[Asset]]:
    """A plugin's servers, by their own names, and its skills, as `plugin:skill`."""
    manifest = Document(root / manifest_name)
    problems += manifest.problems
    prefix = _name(id_, manifest)
    servers = {server.name: server for server in _servers(root, manifest, problems)}
    skills = [replace(s, name=f"{prefix}:{s.name}") for s in _skills(root, manifest, problems)]
    does_more = (
        bool(servers)
        or any(manifest.get((key,)) for key in _OTHER_PARTS)
        or any(os.path.exists(root / name) for name in _OTHER_FILES)
    )
    plugin = Plugin(id_, prefix, frozenset(s.name for s in skills if s.enabled), does_more)
    return (
        [replace(server, plugin=plugin) for server in servers.values()],
        [replace(skill, plugin=plugin) for skill in skills],
    )


def _name(id_: str, manifest: Document) -> str:
    name = manifest.get(("name",))
    return name if isinstance(name, str) and name else id_.partition("@")[0]


def _servers(root: Path, manifest: Document, problems: list[Problem]) -> Iterator[Asset]:
    for path in _places(root, manifest, "mcpServers", ".mcp.json"):
        file = Document(path)
        problems += file.problems
        yield from _declared(file, ("mcpServers",) if file.get(("mcpServers",)) is not None else ())
    yield from _declared(manifest, ("mcpServers",))


def _declared(file: Document, keys: Keys) -> Iterator[Asset]:
    table = file.get(keys)
    for name, server in table.items() if isinstance(table, dict) else ():
        if isinstance(server, dict):
            yield Asset(name=name, path=file.path, line=file.line_of((*keys, name)))


def _skills(root: Path, manifest: Document, problems: list[Problem]) -> Iterator[Asset]:
    names: dict[Path, str] = {}
    for folder in _places(root, manifest, "skills", "skills"):
        for path in sorted([*folder.glob("SKILL.md"), *folder.glob("*/SKILL.md")]):
            names[path] = path.parent.name
    for folder in _places(root, manifest, "commands", "commands"):
        for path in sorted(folder.glob("*.md")) if os.path.isdir(folder) else [folder]:
            names[path] = path.stem
    for path, name in names.items():
        if (text := read_text(path, problems)) is not None:
            header = front_matter(text)
            own_name = header.get("name") if path.name == "SKILL.md" else None
            yield skill_at(path, own_name or name, header, "")


def _places(root: Path, manifest: Document, key: str, usual: str) -> list[Path]:
    """The usual place and those that the manifest adds, as far as they lie within the plugin."""
    named = manifest.get((key,))
    names = [usual, *(named if isinstance(named, list) else [named])]
    paths = (Path(os.path.normpath(root / n)) for n in names if isinstance(n, str))
    return [
        path for path in dict.fromkeys(paths) if path.is_relative_to(root) and os.path.exists(path)
    ]
