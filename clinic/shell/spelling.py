"""A command as a permission rule sees it, with none of the data that was given to it."""

import re

from msgspec import Struct

ANY = "*"
"""Stands for words that are left out."""

_INERT_QUOTES = re.compile(r"""'[^']*'|"[^"$`\\]*\"""")
_MORE_THAN_WORDS = re.compile(
    r"""[<>$`*?~(){}\[\]\\#"']|(?<!&)&(?!&)"""
    r"|(?:^|[;&|])[ \t]*(?:\w+=|(?:if|for|while|until|case|!)\s)",
    re.MULTILINE,
)


class Spelling(Struct, frozen=True, array_like=True):
    start: str
    """Its words, up to the last that matters: `git push * --force`."""
    powershell: bool = False
    is_nested: bool = False  # in an argument of another program, where no rule looks
    in_plain_script: bool = True

    def __str__(self) -> str:
        return self.start.replace(ANY, "…")


def is_plain(script: str) -> bool:
    """Whether a script is only literal words, joined by `&&`, `||`, `;` and `|`."""
    return not _MORE_THAN_WORDS.search(_INERT_QUOTES.sub("x", script))
