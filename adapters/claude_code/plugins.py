"""The plugins that are installed, and where their files are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from clinic.adapters.claude_code import config
from clinic.adapters.claude_code.layout import config_folder
from clinic.records import Problem
from clinic.settings.assets import local_projects
from clinic.settings.plugins import newest_version
from clinic.setups import Home

MANIFEST = ".claude-plugin/plugin.json"

_ID = re.compile(r"(\w[\w.-]*)@(\w[\w.-]*)")
_IN_PLUGINS = re.compile(r"[/\\]plugins[/\\]((?:cache|marketplaces)[/\\].+)")


def plugin_folders(
    home: Home, ids: set[str], problems: list[Problem]
) -> Iterator[tuple[str, Path]]:
    """The folder of each of these plugins that is installed."""
    root = config_folder(home) / "plugins"
    record = config.JsonFile(root / "installed_plugins.json", config.Plugins, problems).keys
    for id_ in sorted(ids):
        entry = (record.plugins or {}).get(id_, [])
        installs = entry if isinstance(entry, list) else [entry]
        folders = [f for install in installs for f in _folders(root, install.install_path or "")]
        if (named := _ID.fullmatch(id_)) and (
            cached := newest_version(root / "cache" / named[2] / named[1])
        ):
            folders.append(cached)
        if folders:
            yield id_, folders[0]


def _folders(root: Path, recorded: str) -> list[Path]:
    """Where a recorded path is now. A home that was copied still records its old place."""
    inside = _IN_PLUGINS.search(recorded)
    moved = [os.path.normpath(root / inside[1].replace("\\", "/"))] if inside else []
    return local_projects([*moved, recorded])
