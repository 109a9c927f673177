"""An edit of a settings file, as data. The file's ending tells its syntax.

    Set("settings.json", ("env", "MAX_MCP_OUTPUT_TOKENS"), "4000")
    Append("settings.json", ("hooks", "PreToolUse"), {"matcher": "Bash", "hooks": [...]})

Whatever is missing on the way is created, the file included. Making an edit twice changes nothing.
"""

from typing import Any

from msgspec import Struct

from clinic.settings.documents import Keys


class Edit(Struct, frozen=True):
    path: str
    keys: Keys
    value: Any
    based_on: str | None = None
    """The text that it was worked out from. It is refused if the file has changed since."""


class Set(Edit, frozen=True):
    """Give a key a value."""


class Append(Edit, frozen=True):
    """Add an item to the end of a list, unless the list holds it already."""


class AddLine(Edit, frozen=True):
    """Add an item to the end of an instruction file, unless it is there. It has no keys."""


class CorrectLine(Edit, frozen=True):
    """Replace a name in an instruction file. Its keys are the line's number and the wrong name."""


class Write(Edit, frozen=True):
    """Make a text the whole of a file. It has no keys."""


def nested(keys: Keys, value: Any) -> Any:
    """The mappings that lead by `keys` to the value."""
    return {keys[0]: nested(keys[1:], value)} if keys else value
