"""Claude Code's settings files. They hold secrets too, so only the keys named here are kept."""

from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw, Struct

from clinic.adapters.claude_code.layout import config_folder
from clinic.i18n import _
from clinic.logs.reader import without_lone_surrogates
from clinic.records import Problem
from clinic.settings import json_positions
from clinic.settings.assets import read_text
from clinic.settings.faults import json_fault
from clinic.setups import Home


class _Part(Struct, rename="camel"):
    pass


class Permissions(_Part):
    deny: list[str] | None = None


class DeniedServer(_Part):
    server_name: str | None = None  # None if it is matched by its command or address


class Settings(_Part):
    permissions: Permissions | None = None
    denied_mcp_servers: list[DeniedServer] | None = None
    disabled_mcpjson_servers: list[str] | None = None
    skill_overrides: dict[str, Any] | None = None
    enabled_plugins: dict[str, Any] | None = None
    cleanup_period_days: Any = None


class Install(_Part):
    install_path: str | None = None


class Plugins(_Part):
    plugins: dict[str, list[Install] | Install] | None = None


class Servers(_Part):
    mcp_servers: dict[str, Raw] | None = None


class Project(Servers):
    disabled_mcp_servers: list[str] | None = None
    disabled_mcpjson_servers: list[str] | None = None


class SkillUsage(_Part):
    last_used_at: float | None = None


class State(Servers):
    projects: dict[str, Project] | None = None
    skill_usage: dict[str, SkillUsage] | None = None

    def entry_for(self, project: str) -> tuple[str | None, Project]:
        """A project's entry.

        A session that starts inside a repository takes the entry of the repository's root.
        """
        entries = self.projects or {}
        for folder in (Path(project), *Path(project).parents):
            for key in (str(folder), folder.as_posix()):
                if key in entries:
                    return key, entries[key]
        return None, Project()


Keys = TypeVar("Keys", bound=_Part)


class JsonFile(Generic[Keys]):
    """A JSON settings file. One that is absent or cannot be read has no keys."""

    def __init__(self, path: Path, shape: type[Keys], problems: list[Problem]) -> None:
        self.path = str(path)
        self.keys = shape()
        data = without_lone_surrogates((read_text(path, problems) or "").encode())
        self._text = data.decode()
        self._root: Any = None
        try:
            if data.strip():
                self.keys = msgspec.json.decode(data, type=shape)
        except msgspec.ValidationError as error:
            problems.append(Problem(self.path, _("unexpected setting: {cause}", cause=error)))
        except (msgspec.DecodeError, RecursionError):
            problems.append(Problem(self.path, json_fault(self._text)))

    def lines(self, *keys: str) -> dict[str, int]:
        """The line of each member of the object that `keys` lead to."""
        self._root = self._root or json_positions.root(self._text)
        members = json_positions.members(self._root, *keys)
        return {name: json_positions.line_of(pair) for name, pair in members.items()}


def state_path(home: Home) -> Path:
    moved = home.variables.get("CLAUDE_CONFIG_DIR")
    return (config_folder(home) if moved else home.path) / ".claude.json"


def user_settings_path(home: Home) -> Path:
    return config_folder(home) / "settings.json"


def project_settings_paths(project: Path) -> list[Path]:
    """A project's settings files, in the order in which they apply after the user's."""
    return [project / ".claude" / name for name in ("settings.json", "settings.local.json")]
