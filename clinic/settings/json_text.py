"""Putting a value into JSON text, in the layout of its neighbours and around any comments."""

import json
import re
from typing import Any

from clinic.settings import json_positions, jsonc
from clinic.settings.documents import Keys

_INDENT = re.compile(r'^[ \t]+(?=["{\[])', re.MULTILINE)


def put(text: str, keys: Keys, value: Any) -> str:
    step = match[0] if (match := _INDENT.search(jsonc.as_json(text.encode()).decode())) else "  "
    if not keys:
        return f"{text.rstrip()}\n{_dump(value, step, '')}\n".lstrip()
    data = text.encode()  # the parser counts bytes
    parent: Any = json_positions.root(text)
    for key in keys[:-1]:
        parent = _child(parent, key)
    label = "" if isinstance(keys[-1], int) else f"{json.dumps(keys[-1], ensure_ascii=False)}: "
    if old := _child(parent, keys[-1]):
        start, end = old.start_byte, old.end_byte
        new = _dump(value, step, _margin(data, start))
    elif not parent.named_children:
        start, end = parent.start_byte + 1, parent.end_byte - 1
        margin = _margin(data, start)
        comments = data[start:end].rstrip().decode()
        new = f"{comments}\n{margin}{step}{label}{_dump(value, step, margin + step)}\n{margin}"
    else:
        last = parent.named_children[-1]
        start = end = last.end_byte
        if last.start_point[0] == parent.start_point[0]:
            new = f", {label}{json.dumps(value, ensure_ascii=False)}"
        else:
            margin = _margin(data, last.start_byte)
            # What follows the last value, a trailing comma or its comment, stays with it.
            after = data[start : parent.end_byte - 1].rstrip()
            end += len(after)
            item = f"{after.decode()}\n{margin}{label}{_dump(value, step, margin)}"
            new = f"{item}," if b"," in jsonc.without_comments(after) else f",{item}"
    return data[:start].decode() + new + data[end:].decode()


def _child(node: Any, key: str | int) -> Any:
    if isinstance(key, int):
        return node.named_children[key] if key < node.named_child_count else None
    pair = json_positions.members(node).get(key)
    return pair and pair.child_by_field_name("value")


def _margin(data: bytes, position: int) -> str:
    line = data[data.rfind(b"\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())].decode()


def _dump(value: Any, step: str, margin: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", f"\n{margin}")
