"""Hiding what a settings file hands to servers and commands, whatever it looks like."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from typing import Any

from clinic.redact import MASK, NAMED_SECRETS, is_secret_name, name_of
from clinic.settings.documents import Computed, Keys

_HOLD_SECRETS = NAMED_SECRETS | {"args", "url"}
_SHORTEST_SECRET = 6
_VALUE = r""""(?:\\.|[^"\\\n])+"|'(?:''|[^'\n])+'|[^\s"'{\[|>][^\n,}\r]*"""


def masker(document: Any, keep: Collection[str] = ()) -> Callable[[str], str]:
    """A function that masks any part of the document's text, but for the keys and values to keep.

    A value is found after its key. One that is long enough is also found by itself, as it may
    stand in a list or on a line of its own.
    """
    names: set[str] = set()
    secrets: set[str] = set()
    public = set(keep)  # a server's name is no secret, though its arguments repeat it
    for keys, value in _leaves(document, ()):
        words = [key for key in keys if isinstance(key, str)]
        public.update(words)
        if not any(word in _HOLD_SECRETS or is_secret_name(word) for word in words):
            public.add(str(value))
            continue
        if NAMED_SECRETS.intersection(keys[-2:-1]):
            names.add(words[-1])
        if isinstance(value, str | Computed):
            secrets.update(_spellings(value if isinstance(value, str) else value.expression))
    after_name = re.compile(
        rf"""((?<![\w-])(?:{_any_of(names.difference(keep))})["']?[ \t]*[:=][ \t]*)(?:{_VALUE})"""
    )
    alone = re.compile(_any_of(secrets - public))
    return lambda text: after_name.sub(rf'\1"{MASK}"', alone.sub(MASK, text))


def _leaves(value: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*keys, name_of(key, value)))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, (*keys, index))
    else:
        yield keys, value


def _spellings(text: str) -> Iterator[str]:
    escaped = (json.dumps(text, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    spellings = (*text.split(), *text.splitlines(), *escaped)
    return (each for each in spellings if len(each) >= _SHORTEST_SECRET and not each.isdigit())


def _any_of(texts: set[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"
