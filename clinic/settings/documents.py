"""A settings file as plain data, whatever its syntax. Nothing in it is ever run."""

import ast
import json
import tomllib
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from clinic.i18n import _
from clinic.records import Problem
from clinic.settings import json_positions, jsonc
from clinic.settings.assets import front_matter, read_text
from clinic.settings.faults import fault

if TYPE_CHECKING:
    from ruamel.yaml.nodes import Node

Keys = tuple[str | int, ...]
"""The way from the top of a document to a value. A number is a position in a list."""

_MAX_YAML_NODES = 100_000  # aliases can make a small file stand for a huge one


class Computed(Struct, frozen=True):
    """A value that the harness works out when it starts."""

    expression: str


class Slot(Struct, frozen=True, kw_only=True):
    """The place that decides a setting, or that would decide it if it were set."""

    path: str
    keys: Keys
    value: Any = None
    line: int = 0
    """The line that sets the value; 0 if the shipped default applies."""
    text: str | None = None
    """The whole file as it was read."""
    obstacle: str = ""
    """Why a change here would be in vain or unsafe."""


class Document:
    """A settings file. One that is absent or cannot be read holds nothing.

    `has_comments` says that the harness allows comments and trailing commas in a JSON file.
    """

    def __init__(self, path: Path, *, has_comments: bool = False) -> None:
        self.problems: list[Problem] = []
        self.path = str(path)
        self.text = read_text(path, self.problems) or ""
        self.data: Any = None
        try:
            self.data = load(self.path, self.text, has_comments=has_comments)
        except ValueError as error:
            self.problems.append(Problem(self.path, fault(error.__cause__ or error)))

    @property
    def is_readable(self) -> bool:
        return not self.problems

    def get(self, keys: Keys) -> Any:
        return lookup(self.data, keys)

    def slot(self, keys: Keys) -> Slot:
        value = self.get(keys)
        obstacle = ""
        if not self.is_readable:
            obstacle = _("{path} cannot be read or parsed.", path=self.path)
        elif any(isinstance(self.get(keys[: n + 1]), Computed) for n in range(len(keys))):
            obstacle = _("{path} computes the value with an expression.", path=self.path)
        line = 0 if value is None else self.line_of(keys)
        return Slot(
            path=self.path, keys=keys, value=value, line=line, text=self.text, obstacle=obstacle
        )

    def line_of(self, keys: Keys) -> int:
        """The line of a value that is there."""
        return _LINE_FINDERS.get(syntax(self.path), _first_mention)(self.text, keys)


def syntax(path: str) -> str:
    """The syntax: `json`, `toml`, `yml`, `md` for front matter, or `rules` for a list of lines."""
    ending = PurePath(path).suffix.lower().removeprefix(".")
    return {"yaml": "yml", "jsonc": "json"}.get(ending, ending)


def load(path: str, text: str, *, has_comments: bool = True) -> Any:
    """The parsed text.

    Raises ValueError, whose message may quote the file and must not be shown.
    """
    if has_comments and syntax(path) == "json":
        text = jsonc.as_json(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")
    try:
        # A YAML file that a variable names can have any ending.
        return _LOADERS.get(syntax(path), _load_yaml)(text) if text.strip() else None
    except RecursionError as error:
        raise ValueError("nested too deeply") from error


def lookup(data: Any, keys: Keys) -> Any:
    for key in keys:
        if isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def rule_calls(text: str) -> list[ast.Call]:
    """The calls at the top level of a Starlark file, whose syntax is part of Python's."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(text).body
    except SyntaxError as error:
        raise ValueError("not Starlark") from error
    values = (statement.value for statement in statements if isinstance(statement, ast.Expr))
    return [value for value in values if isinstance(value, ast.Call)]


@lru_cache(maxsize=8)  # it is asked again for the line of each value
def yaml_root(text: str) -> "Node | None":
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the file
            root: Node | None = YAML().compose(text)
    except (YAMLError, AssertionError) as error:  # the latter for an unknown `%YAML` version
        raise ValueError("not YAML") from error
    return root


def yaml_children(node: "Node | None") -> dict[str | int, "Node"]:
    if node is None or isinstance(node.value, str):
        return {}
    if node.id == "sequence":  # type: ignore[attr-defined]
        return dict(enumerate(node.value))
    return {str(key.value): value for key, value in node.value}


def _load_yaml(text: str) -> Any:
    budget = iter(range(_MAX_YAML_NODES))

    def plain(node: Any) -> Any:
        if next(budget, None) is None:
            raise ValueError("too large")
        kind = str(node.tag).rpartition(":")[2]
        if kind == "js":
            return Computed(node.value if isinstance(node.value, str) else "")
        if node.id != "scalar":
            children = {key: plain(child) for key, child in yaml_children(node).items()}
            return children if node.id == "mapping" else list(children.values())
        if kind in ("int", "float", "bool"):
            with suppress(ValueError):
                return json.loads(node.value.lower())
        return None if kind == "null" else node.value

    root = yaml_root(text)
    return None if root is None else plain(root)


def _load_front_matter(text: str) -> dict[str, Any]:
    flags = {"true": True, "false": False}
    return {key: flags.get(value.lower(), value) for key, value in front_matter(text).items()}


def _load_rules(text: str) -> list[str]:
    rule_calls(text)
    return [line.strip() for line in text.split("\n") if line.strip()]


def _json_line(text: str, keys: Keys) -> int:
    *parents, last = map(str, keys)
    return json_positions.line_of(json_positions.members(json_positions.root(text), *parents)[last])


def _yaml_line(text: str, keys: Keys) -> int:
    node = yaml_root(text)
    for key in keys:
        node = yaml_children(node).get(key)
    return int(node.start_mark.line) + 1 if node else 1


def _toml_line(text: str, keys: Keys) -> int:
    """The line of a value: `tomllib` keeps no positions, so the one with which it first appears."""
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        with suppress(ValueError):
            head = "\n".join([*lines[:number], ""])
            if str(keys[-1]) in line and lookup(tomllib.loads(head), keys) is not None:
                return number
    return _first_mention(text, keys)


def _first_mention(text: str, keys: Keys) -> int:
    return text.count("\n", 0, max(0, text.find(str(keys[-1])))) + 1 if keys else 1


_LOADERS: dict[str, Callable[[str], Any]] = {
    "json": json.loads,
    "toml": tomllib.loads,
    "md": _load_front_matter,
    "rules": _load_rules,
}
_LINE_FINDERS = {"json": _json_line, "yml": _yaml_line, "toml": _toml_line}
