"""Telling clinic's own words from those of logs and of the machine, for `--anonymize`.

While `marking`, every message puts its own words between marks. Whatever has no mark came from
somewhere else, and is private: a mark that is forgotten costs a word, and never leaks a name.
At any other time these functions change nothing.

Like a translated message, a marked text is for people: keep it out of ids and stores.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum


class Origin(Enum):
    """What a piece of text is. The marks are among the code points that Unicode never assigns."""

    UNKNOWN = ""
    OWN = "\ufdd0"
    NAME = "\ufdd1"
    PATH = "\ufdd2"


_END = "\ufdd3"
_MARK = re.compile("[\ufdd0-\ufdd3]")
_MARKED = re.compile("([\ufdd0-\ufdd2])([^\ufdd0-\ufdd3]*)\ufdd3")

_is_marking = ContextVar("is_marking", default=False)


@contextmanager
def marking(is_on: bool = True) -> Iterator[None]:
    token = _is_marking.set(is_on)
    try:
        yield
    finally:
        _is_marking.reset(token)


def is_marking() -> bool:
    return _is_marking.get()


def own(text: str) -> str:
    """Text of clinic's own that is not a message, such as a rule. Marks within it still hold."""
    if not is_marking():
        return text
    return "".join(
        _marked(Origin.OWN if origin is Origin.UNKNOWN else origin, piece)
        for origin, piece in pieces(text)
    )


def named(text: str) -> str:
    """A name or a text of the user's, to be replaced whole, even if it is an everyday word."""
    return _marked(Origin.NAME, text) if is_marking() else text


def named_within(text: str, names: Iterable[str]) -> str:
    """A piece of settings with these names marked, as no mark survives the writing of settings."""
    if not is_marking():
        return text
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/\\-])(?:{choices})(?![\w/\\-])", lambda match: named(match[0]), text)


def as_path(text: str) -> str:
    """A path or a URL, of which each part is to be replaced, whatever it holds."""
    return _marked(Origin.PATH, text) if is_marking() else text


def pieces(text: str) -> Iterator[tuple[Origin, str]]:
    """The text's pieces, without their marks. A piece whose end was cut off counts as unknown."""
    position = 0
    for match in _MARKED.finditer(text):
        yield Origin.UNKNOWN, unmarked(text[position : match.start()])
        yield Origin(match[1]), match[2]
        position = match.end()
    yield Origin.UNKNOWN, unmarked(text[position:])


def unmarked(text: str) -> str:
    return _MARK.sub("", text)


def _marked(origin: Origin, text: str) -> str:
    return text and f"{origin.value}{unmarked(text)}{_END}"
