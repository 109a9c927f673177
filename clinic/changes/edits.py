"""An edit of a settings file, as data. The file's ending tells its syntax.

    Set("settings.json", ("env", "MAX_MCP_OUTPUT_TOKENS"), "4000")
    Append("settings.json", ("hooks", "PreToolUse"), {"matcher": "Bash", "hooks": [...]})

Whatever is missing on the way is created, the file included. Making an edit twice changes nothing.
"""

from typing import Any

from msgspec import Struct

Keys = tuple[str | int, ...]
"""The way from the top of a document to a value. A number is a position in a list."""


class Set(Struct, frozen=True):
    path: str
    keys: Keys
    value: Any


class Append(Struct, frozen=True):
    """Add an item to the end of a list, unless the list holds it already."""

    path: str
    keys: Keys
    value: Any


Edit = Set | Append
