"""Finding the tool calls in a code cell's JavaScript. It is parsed, and never run.

Literals, constants and loops over literal lists are followed; any other value is `UNKNOWN`.
"""

import re
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

import orjson
from msgspec import Struct

from clinic.adapters.codex.literals import (
    MAX_TEXT_CHARS,
    UNKNOWN,
    joined,
    member,
    plain_call,
    unescape,
    weight,
)
from clinic.shell.grammar import cut_at, syntax_tree

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_STEPS = 20_000

_MAX_BRACKETS = 20_000  # each open one can take the grammar three kilobytes
_TOOLS = object()
_MAY_NOT_RUN = frozenset(
    {"ternary_expression", "binary_expression", "if_statement", "switch_statement", "catch_clause"}
    | {"for_statement", "for_in_statement", "while_statement", "do_statement"}
    | {"arrow_function", "function_expression", "function_declaration", "method_definition"}
)
_LEAVES_LOOP = re.compile(r"\b(?:break|continue)\b")
_KEYWORDS = {"true": True, "false": False, "null": None}


class Invocation(Struct, frozen=True, gc=False):
    tool: str
    argument: Any
    certain: bool = True
    """False in a branch, a function, a loop of unknown length, or after an exit."""
    awaited: bool = True
    """False if it was started along with others."""


def invocations(source: str) -> list[Invocation]:
    # Most cells make one plain call, which is several times quicker to read without a parser.
    if call := plain_call(source):
        return [Invocation(*call)]
    source = cut_at(source[:MAX_TEXT_CHARS], "([{", _MAX_BRACKETS)
    reader = _Reader()
    with suppress(RecursionError):  # the client's items may still tell of the other calls
        reader.value(syntax_tree(_parser(), source))
    return reader.found


@cache
def _parser() -> "Parser":
    import tree_sitter_javascript
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_javascript.language()))


class _Reader:
    def __init__(self) -> None:
        self.found: list[Invocation] = []
        self.names: dict[str, Any] = {}
        self.certain = True
        self.may_have_ended = False  # the code so far holds a `throw` or an `exit()`
        self.steps = 0

    def value(self, node: "Node | None") -> Any:
        """The value of a node, if it is plain to see. Notes the calls inside it on the way."""
        self.steps += 1
        if node is None or self.steps > MAX_STEPS:
            return UNKNOWN
        if read := getattr(self, f"_on_{node.type}", None):
            return read(node)
        return _KEYWORDS[node.type] if node.type in _KEYWORDS else self._descend(node)

    def _descend(self, node: "Node") -> Any:
        certain = self.certain
        self.certain = certain and node.type not in _MAY_NOT_RUN
        for child in node.named_children:
            self.value(child)
        self.certain = certain
        return UNKNOWN

    def _field(self, node: "Node", name: str) -> Any:
        return self.value(node.child_by_field_name(name))

    def _bind(self, pattern: "Node | None", value: Any) -> None:
        if pattern is None:
            return
        if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            self.names[_text(pattern)] = value
        elif pattern.type in ("array_pattern", "formal_parameters"):
            for index, part in enumerate(pattern.named_children):
                self._bind(part, member(value, index))
        elif pattern.type == "object_pattern":
            for part in pattern.named_children:
                self._bind(part, member(value, _text(part)))
        else:
            for part in pattern.named_children:
                self._bind(part, UNKNOWN)

    def _on_variable_declarator(self, node: "Node") -> Any:
        self._bind(node.child_by_field_name("name"), self._field(node, "value"))

    def _on_assignment_expression(self, node: "Node") -> Any:
        self._field(node, "right")
        self._bind(node.child_by_field_name("left"), UNKNOWN)
        return UNKNOWN

    _on_augmented_assignment_expression = _on_assignment_expression

    def _on_update_expression(self, node: "Node") -> Any:
        self._bind(node, UNKNOWN)
        return UNKNOWN

    def _on_throw_statement(self, node: "Node") -> Any:
        self._descend(node)
        self.may_have_ended = True

    def _on_formal_parameters(self, node: "Node") -> Any:
        self._bind(node, UNKNOWN)

    def _on_arrow_function(self, node: "Node") -> Any:
        self._bind(node.child_by_field_name("parameter"), UNKNOWN)
        return self._descend(node)

    def _on_for_statement(self, node: "Node") -> Any:
        for part in ("initializer", "increment"):  # the counter is unknown before the body is read
            self._field(node, part)
        certain, self.certain = self.certain, False
        self._field(node, "body")
        self.certain = certain

    def _on_for_in_statement(self, node: "Node") -> Any:
        items = self._field(node, "right")
        over_values = _text(node.child_by_field_name("operator")) == "of"
        self._repeat(node, node.child_by_field_name("left"), items if over_values else UNKNOWN)

    def _repeat(self, loop: "Node", variable: "Node | None", items: Any) -> None:
        certain = self.certain
        body = loop.child_by_field_name("body")
        code, known = _text(body), isinstance(items, list)
        self.certain = certain and known and not _LEAVES_LOOP.search(code)
        for item in items if known else [UNKNOWN]:
            self.steps += weight(code)
            if self.steps > MAX_STEPS:
                break
            is_list = variable is not None and variable.type == "formal_parameters"
            self._bind(variable, [item] if is_list else item)
            self.value(body)
        self.certain = certain

    def _on_call_expression(self, node: "Node") -> Any:
        callee, passed = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or passed is None:
            return UNKNOWN
        if passed.type == "template_string":
            return self._on_template_string(passed, raw=_text(callee) == "String.raw")
        owner, method = self._method(callee)
        nodes = _parts(passed)
        if method in ("map", "forEach", "flatMap") and nodes and nodes[0].type == "arrow_function":
            field = nodes[0].child_by_field_name
            self._repeat(nodes[0], field("parameter") or field("parameters"), owner)
            return UNKNOWN
        values = [self.value(argument) for argument in nodes]
        if owner is _TOOLS and method:
            awaited = node.parent is not None and node.parent.type == "await_expression"
            certain = self.certain and not self.may_have_ended
            self.found.append(Invocation(method, values[0] if values else {}, certain, awaited))
        elif callee.type == "identifier" and _text(callee) == "exit":
            self.may_have_ended = True
        elif isinstance(owner, list) and method == "join" and len(values) == 1:
            return joined(owner, values[0])
        elif isinstance(owner, list):  # the method may change the list
            self._bind(callee.child_by_field_name("object"), UNKNOWN)
        return UNKNOWN

    def _method(self, node: "Node") -> tuple[Any, Any]:
        if node.type == "member_expression":
            return self._field(node, "object"), _text(node.child_by_field_name("property"))
        if node.type == "subscript_expression":
            owner, key = self._field(node, "object"), self._field(node, "index")
            return owner, key if isinstance(key, str) else None
        self.value(node)
        return UNKNOWN, None

    def _on_member_expression(self, node: "Node") -> Any:
        return member(*self._method(node))

    def _on_subscript_expression(self, node: "Node") -> Any:
        return member(self._field(node, "object"), self._field(node, "index"))

    def _on_identifier(self, node: "Node") -> Any:
        name = _text(node)
        value = self.names.get(name, _TOOLS if name == "tools" else UNKNOWN)
        self.steps += weight(value)
        return value if self.steps <= MAX_STEPS else UNKNOWN

    def _on_binary_expression(self, node: "Node") -> Any:
        if _text(node.child_by_field_name("operator")) != "+":
            return self._descend(node)
        return joined([self._field(node, "left"), self._field(node, "right")], "")

    def _on_object(self, node: "Node") -> Any:
        fields: dict[str, Any] = {}
        for part in _parts(node):
            if part.type == "pair":
                key = _text(part.child_by_field_name("key")).strip("\"'")
                fields[key] = self._field(part, "value")
            elif part.type == "shorthand_property_identifier":
                fields[_text(part)] = self._on_identifier(part)
            else:
                spread = self.value(part.named_child(0) if part.type == "spread_element" else part)
                fields |= spread if isinstance(spread, dict) else {"...": UNKNOWN}
        return fields

    def _on_array(self, node: "Node") -> Any:
        parts = _parts(node)
        items = [self.value(part) for part in parts]
        return UNKNOWN if any(part.type == "spread_element" for part in parts) else items

    def _on_string(self, node: "Node") -> Any:
        text = _text(node)
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError:
            return unescape(text[1:-1])

    def _on_template_string(self, node: "Node", *, raw: bool = False) -> Any:
        pieces = [
            self.value(part.named_child(0))
            if part.type == "template_substitution" and part.named_child_count
            else (_text(part) if raw else unescape(_text(part)))
            for part in node.named_children
        ]
        return joined(pieces, "")

    def _on_number(self, node: "Node") -> Any:
        try:
            return orjson.loads(_text(node).replace("_", ""))
        except orjson.JSONDecodeError:
            return UNKNOWN


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _parts(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment"]
