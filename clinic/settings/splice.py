"""Making an edit in a file's text, so that everything else stays as it was written."""

import copy
import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

from clinic.errors import ClinicError
from clinic.settings import json_text, plain_text, prose, toml_text, yaml_text
from clinic.settings.documents import Keys, load, lookup, syntax
from clinic.settings.edits import AddLine, Append, CorrectLine, Edit, Write, nested

_Splicer = Callable[[str, Keys, Any], str]
"""Puts a value at `keys`, of which only the last can be new. No keys: the document is empty."""

_SPLICERS: dict[str, _Splicer] = {
    "json": json_text.put,
    "toml": toml_text.put,
    "md": plain_text.put_in_front_matter,
    "rules": plain_text.put_line,
}
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def splice(text: str, edit: Edit) -> str:
    """The result is parsed again, and must differ from the original in this edit alone."""
    if isinstance(edit, Write):
        return with_line_ends(edit.value, text)
    if isinstance(edit, AddLine):
        return with_line_ends(prose.add_line(text.replace("\r\n", "\n"), edit), text)
    if isinstance(edit, CorrectLine):
        return prose.correct_line(text, edit)
    try:
        # Text that the edit was worked out from has passed the harness's own rule on comments.
        data = load(edit.path, text, has_comments=edit.based_on is not None)
    except ValueError:
        raise ClinicError(f"{edit.path} does not parse; nothing was changed.") from None
    try:
        if (target := _target(data, edit)) is None:
            return text
        put = _SPLICERS.get(syntax(edit.path), yaml_text.put)
        result = with_line_ends(put(text.replace("\r\n", "\n"), *target), text)
        if load(edit.path, result) != _expected(data, *target):
            raise ValueError("more changed than was meant to")
    except ValueError:
        raise ClinicError(
            f"{edit.path} is laid out in a way that clinic cannot edit safely; nothing was "
            "changed. Make the change by hand."
        ) from None
    return result


def snippet(edits: list[Edit]) -> str:
    """What these edits would write to a file of their own."""
    text = ""
    for edit in edits:
        text = splice(text, edit)
    return text.strip()


def _target(data: Any, edit: Edit) -> tuple[Keys, Any] | None:
    """Where the document must change, and what goes there. None if it need not."""
    keys, value, current = edit.keys, edit.value, lookup(data, edit.keys)
    if not isinstance(edit, Append):
        if current == value:
            return None
    elif isinstance(current, list):
        return None if value in current else ((*keys, len(current)), value)
    elif current is None:
        value = [value]
    else:
        raise ValueError("not a list")
    while keys and not isinstance(parent := lookup(data, keys[:-1]), dict):
        if parent is not None or isinstance(keys[-1], int):
            raise ValueError("not a mapping")
        keys, value = keys[:-1], nested(keys[-1:], value)
    return keys, value


def _expected(data: Any, keys: Keys, value: Any) -> Any:
    if not keys:
        return value
    data = copy.deepcopy(data)
    parent = lookup(data, keys[:-1])
    if isinstance(parent, list):
        parent.append(value)
    else:
        parent[keys[-1]] = value
    return data


def with_line_ends(edited: str, original: str) -> str:
    """Lines that did not change keep their own ends; the others get the file's usual one."""
    if "\r\n" not in original:
        return edited
    usual = "\r\n" if 2 * original.count("\r\n") >= original.count("\n") else "\n"
    old, new = _LINE.findall(original), _LINE.findall(edited)
    lines = [line.replace("\n", usual) for line in new]
    matcher = SequenceMatcher(None, [line.replace("\r\n", "\n") for line in old], new, False)
    for in_old, in_new, size in matcher.get_matching_blocks():
        lines[in_new : in_new + size] = old[in_old : in_old + size]
    return "".join(lines)
