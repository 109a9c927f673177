"""Where the values of a JSON document lie in its text, which JSON parsers do not tell."""

from functools import cache
from typing import TYPE_CHECKING

import msgspec

from clinic.settings import jsonc

if TYPE_CHECKING:
    from tree_sitter import Node, Parser


def root(text: str) -> "Node | None":
    """The top-level value. Its offsets count the bytes of `text` in UTF-8."""
    values = _parser().parse(jsonc.as_json(text.encode())).root_node.named_children
    return next((value for value in values if not value.is_extra), None)


def members(node: "Node | None", *keys: str) -> dict[str, "Node"]:
    """The `"key": value` pairs, by key, of the object that `keys` lead to; empty if there is none.

    The text must be valid JSON, comments and trailing commas aside. As in a parser, the last of two
    equal keys counts.
    """
    pairs = {}
    if node is not None and node.type == "object":
        for pair in node.named_children:
            if (key := pair.child_by_field_name("key")) and key.text:
                pairs[msgspec.json.decode(key.text, type=str)] = pair
    if not keys:
        return pairs
    found = pairs.get(keys[0])
    return members(found.child_by_field_name("value") if found else None, *keys[1:])


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1


@cache
def _parser() -> "Parser":
    import tree_sitter_json
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_json.language()))
