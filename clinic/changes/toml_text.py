"""Putting a value into TOML text."""

import tomllib
from contextlib import suppress
from typing import Any

from clinic.adapters.documents import Keys
from clinic.changes.edits import nested
from clinic.changes.plain_text import ended


def put(text: str, keys: Keys, value: Any) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    is_item = bool(keys) and isinstance(keys[-1], int)
    if isinstance(value, dict | list):
        # New tables go at the end, unless their parent is written inline or with dotted keys.
        tables = tomlkit.dumps(nested(keys[:-1], [value]) if is_item else nested(keys, value))
        with suppress(tomllib.TOMLDecodeError):
            if tables.startswith("[") or not keys:
                appended = ended(text) + "\n" * bool(text.strip()) + tables
                tomllib.loads(appended)
                return appended
    try:
        parent: Any = tomlkit.parse(text)
        document = parent
        if document.as_string() != text:  # it gathers the scattered items of an array of tables
            raise ValueError("tomlkit would move other lines")
        for key in keys[:-1]:
            parent = parent[key]
        if is_item:
            parent.append(value)
        else:
            parent[keys[-1]] = value
        return str(document.as_string())
    except TOMLKitError as error:
        raise ValueError("tomlkit cannot make this edit") from error
