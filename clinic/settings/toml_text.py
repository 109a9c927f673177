"""Putting a value into TOML text."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from clinic.settings.documents import Keys, lookup
from clinic.settings.edits import nested
from clinic.settings.plain_text import ended

_TABLE = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
_UP_TO_THE_LAST_KEY = re.compile(r".*^[ \t]*[^#\s][^\n]*\n", re.DOTALL | re.MULTILINE)
_UP_TO_THE_LAST_GAP = re.compile(r".*\n\n", re.DOTALL)


def put(text: str, keys: Keys, value: Any) -> str:
    for candidate in _with_new_lines(ended(text), keys, value):
        with suppress(tomllib.TOMLDecodeError):
            if lookup(tomllib.loads(candidate), keys) == value:
                return candidate
    return _in_place(text, keys, value)


def _with_new_lines(text: str, keys: Keys, value: Any) -> Iterator[str]:
    """Where new lines might go. tomlkit would put them between a table and its comment."""
    import tomlkit

    if isinstance(value, dict | list):
        is_item = bool(keys) and isinstance(keys[-1], int)
        tables = tomlkit.dumps(nested(keys[:-1], [value]) if is_item else nested(keys, value))
        yield text + "\n" * bool(text.strip()) + tables
        return
    line, sections = tomlkit.dumps(nested(keys[-1:], value)), _TABLE.split(text)
    if len(sections) == 1:
        yield text + line
    for number, section in enumerate(sections if keys[:-1] else sections[:1]):
        if all(str(key) in section.partition("\n")[0] for key in keys[:-1]):
            # The comments that end a section belong to the next table.
            head = _UP_TO_THE_LAST_KEY.match(section) or _UP_TO_THE_LAST_GAP.match(section)
            position = sum(map(len, sections[:number])) + (head.end() if head else 0)
            yield text[:position] + line + text[position:]


def _in_place(text: str, keys: Keys, value: Any) -> str:
    """The text with a value set that is there already, or whose parent is inline or dotted."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        parent: Any = tomlkit.parse(text)
        document = parent
        if document.as_string() != text:  # it gathers the scattered items of an array of tables
            raise ValueError("tomlkit would move other lines")
        for key in keys[:-1]:
            parent = parent[key]
        if isinstance(keys[-1], int):
            parent.append(value)
        else:
            parent[keys[-1]] = value
        return str(document.as_string())
    except TOMLKitError as error:
        raise ValueError("tomlkit cannot make this edit") from error
