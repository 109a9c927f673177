"""Putting a value into YAML text. Writing the whole document again would change its layout."""

import io
import json
from typing import Any

from clinic.settings.documents import Keys, yaml_children, yaml_root
from clinic.settings.plain_text import ended


def put(text: str, keys: Keys, value: Any) -> str:
    if not keys:
        return ended(text) + _block(value, 0)
    root = parent = yaml_root(text)
    for step in keys[:-1]:
        parent = yaml_children(parent)[step]
    assert parent is not None
    if old := yaml_children(parent).get(keys[-1]):
        start, end = old.start_mark.index, old.end_mark.index
        if start == end:  # an empty value lies wherever the next thing begins
            key = next(key for key, node in parent.value if node is old)
            start = end = text.index(":", key.end_mark.index) + 1
        return f"{text[:start]}{' ' * (start == end)}{_flow(value)}{text[end:]}"
    addition = [value] if isinstance(keys[-1], int) else {keys[-1]: value}
    start, end = parent.start_mark.index, parent.end_mark.index
    if parent is root and not parent.value:  # a new patch file holds `[]`
        comments = text[start + 1 : end - 1].strip()
        rest = ended(comments) + text[end:].lstrip(" ").removeprefix("\n")
        return ended(text[:start] + rest) + _block(addition, 0)
    if parent.flow_style:  # type: ignore[attr-defined]
        children = list(yaml_children(parent).values())
        position = children[-1].end_mark.index if children else end - 1
        return text[:position] + ", " * bool(children) + _flow(addition)[1:-1] + text[position:]
    if isinstance(addition, list):
        return ended(text) + _block(addition, parent.start_mark.column)
    return _add_member(text, parent, addition)


def _add_member(text: str, mapping: Any, member: Any) -> str:
    """The text with a member added after the mapping's first one-line members, or in front."""
    first = mapping.value[0][0].start_mark
    column: int = first.column
    block = _block(member, column)
    position = None
    for key, value in mapping.value:
        if not key.start_mark.line == value.start_mark.line == value.end_mark.line:
            break
        position = ended(text).index("\n", value.end_mark.index) + 1
    if position is None:
        return text[: first.index] + block.lstrip(" ") + " " * column + text[first.index :]
    return ended(text[:position]) + block + text[position:]


def _flow(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _block(value: Any, margin: int) -> str:
    from ruamel.yaml import YAML

    stream = io.StringIO()
    YAML().dump(value, stream)
    return "".join(f"{' ' * margin}{line}\n" for line in stream.getvalue().split("\n")[:-1])
