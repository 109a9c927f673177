"""The words that give nobody away, and so may stay in text that came from a log."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from clinic.adapters import ADAPTERS

WORD = r"\w(?:[\w.@+-]*\w)?"

_KNOWING_PACKAGES = ("adapters", "indicators", "prescriptions", "shell")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^_.-]")
_FOLDERS_AND_FILES = """~ . .. home users tmp dev null usr bin bash sh zsh env .config .agents
    projects sessions subagents skills profiles agent-clinic .clinic.toml .mcp.json agents.md
    skill.md settings.json config.toml hooks.json lessons.json"""

PUBLIC_FILES = frozenset(_FOLDERS_AND_FILES.split()).union(
    *(adapter.public_names for adapter in ADAPTERS.values())
)


def is_term(text: str) -> bool:
    return text in _terms()


def is_public(word: str) -> bool:
    """Whether it is a term of a harness or a shell, or a common word of commands and errors."""
    return is_term(word) or word.lower() in _listed()


def is_compound(word: str) -> bool:
    """Whether it is made of common words alone, as `ModuleNotFoundError` is."""
    return all(part.lower() in _listed() for part in _PARTS.findall(word))


@cache
def _listed() -> frozenset[str]:
    text = (files("clinic.templates") / "public_words.txt").read_text(encoding="utf-8")
    return frozenset(re.sub("#.*", "", text).split())


@cache
def _terms() -> frozenset[str]:
    """The tools, settings, rules and programs that clinic's published code spells out.

    They are read from the code, so that no list has to be kept in step with each adapter.
    """
    texts = [text for name in _KNOWING_PACKAGES for text in _constants(files(f"clinic.{name}"))]
    return frozenset({*texts, *re.findall(WORD, " ".join(texts))})


def _constants(place: Traversable) -> Iterator[str]:
    if place.is_dir():
        for child in place.iterdir():
            yield from _constants(child)
    elif place.name.endswith(".py"):
        yield from _literals(ast.parse(place.read_bytes()))


def _literals(node: ast.AST) -> Iterator[str]:
    """The strings in the code, other than its docstrings and messages."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Call(ast.Name("_" | "N_")):
            pass
        case ast.Constant(str(text)):
            yield text
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _literals(child)
