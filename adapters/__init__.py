"""One sub-package per harness, which finds its logs, parses them and knows its settings."""

from importlib import import_module
from typing import TYPE_CHECKING

from clinic.i18n import either

if TYPE_CHECKING:
    from clinic.adapters.base import Adapter

TITLES = {
    "dsh": "DeepSeek Harness",
    "claude-code": "Claude Code",
    "codex": "Codex",
    "opencode": "opencode",
    "gemini-cli": "Gemini CLI",
    "pi": "Pi",
}
"""The registry. Each name, with `_` for `-`, is a sub-package that exports an `ADAPTER`."""

ADAPTERS: dict[str, "Adapter"]
"""The adapters by name, imported on first use, since `--help` needs only the titles."""


def __getattr__(name: str) -> object:
    if name != "ADAPTERS":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    packages = {each: import_module(f"{__name__}.{each.replace('-', '_')}") for each in TITLES}
    return globals().setdefault(name, {each: found.ADAPTER for each, found in packages.items()})


def home_folders() -> str:
    """The folders by which to know a home, in words."""
    from clinic.adapters import ADAPTERS

    return either(sorted(each.home_folder for each in ADAPTERS.values() if each.home_folder))
