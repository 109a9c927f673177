"""Taking a key or an item out of a settings file's text, so that the rest stays as it is."""

import re
from typing import Any

from clinic.settings import json_positions
from clinic.settings.documents import Keys, load, lookup, syntax, yaml_children, yaml_root
from clinic.settings.plain_text import ended

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)


def remove(path: str, text: str, keys: Keys) -> str:
    """Returns settings without a key or an item. Raises ValueError if more would change."""
    expected = load(path, text)
    del lookup(expected, keys[:-1])[keys[-1]]
    result = {"json": _from_json, "toml": _from_toml}.get(syntax(path), _from_yaml)(text, keys)
    if (load(path, result) or None) != (expected or None):
        raise ValueError("more changed than was meant to")
    return result


def _from_json(text: str, keys: Keys) -> str:
    node: Any = json_positions.root(text)
    for key in keys:
        node = node.child_by_field_name("value") if node.type == "pair" else node
        node = (
            node.named_children[key] if isinstance(key, int) else json_positions.members(node)[key]
        )
    if previous := node.prev_named_sibling:
        start, end = previous.end_byte, node.end_byte
    elif following := node.next_named_sibling:
        start, end = node.start_byte, following.start_byte
    else:
        start, end = node.parent.start_byte + 1, node.parent.end_byte - 1
    data = text.encode()
    return (data[:start] + data[end:]).decode()


def _from_toml(text: str, keys: Keys) -> str:
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        parent: Any = tomlkit.parse(text)
        document = parent
        for key in keys[:-1]:
            parent = parent[key]
        del parent[keys[-1]]
    except TOMLKitError as error:
        raise ValueError("tomlkit cannot make this edit") from error
    result = str(document.as_string())
    # tomlkit takes the comments that follow a table for a part of it.
    lost = [line for line in _COMMENT.findall(text) if line not in result]
    return ended(result) + "".join(f"{line}\n" for line in lost) if lost else result


def _from_yaml(text: str, keys: Keys) -> str:
    parent: Any = yaml_root(text)
    for step in keys[:-1]:
        parent = yaml_children(parent)[step]
    position = list(yaml_children(parent)).index(keys[-1])
    members = [each if isinstance(each, tuple) else (each, each) for each in parent.value]
    starts = [first.start_mark.index for first, _last in members]
    ends = [_end(last) for _first, last in members]
    start, end = starts[position], ends[position]
    if position == 0 and len(members) > 1 and (parent.flow_style or isinstance(keys[-1], str)):
        return text[:start] + text[starts[1] :]
    if parent.flow_style:
        return text[: ends[position - 1] if position else start] + text[end:]
    start, end = text.rfind("\n", 0, start) + 1, ended(text).index("\n", end - 1) + 1
    empty = "[]" if isinstance(keys[-1], int) else "{}"
    return (
        text[:start]
        + f"{' ' * parent.start_mark.column}{empty}\n" * (len(members) == 1)
        + text[end:]
    )


def _end(node: Any) -> int:
    """Returns where a node's own text ends. A block's mark lies past the comments after it."""
    while node.id != "scalar" and not node.flow_style:
        node = list(yaml_children(node).values())[-1]
    return int(node.end_mark.index)
