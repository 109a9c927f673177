"""Making text from logs safe to keep and to show."""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from clinic import secret_patterns as secrets
from clinic.patterns import lazy_pattern

MASK = "[secret]"
LABEL_CHARS = 160
NAMED_SECRETS = frozenset({"env", "environment", "headers", "http_headers", "query_params", "set"})
"""Tables of settings in which any value may be a secret, whatever its name."""

_ENDS_IN_SECRET_NAME = rf"(?i)(?:{secrets.NAMES}|^(?!(?-i:PWD)){secrets.SHORT_NAMES}|^auth)$"
_ANY_NAME = lazy_pattern(secrets.ANY_NAME, re.IGNORECASE)
_ROOM_FOR_A_SECRET = lazy_pattern(r"[=?@ ]|..:|\b(?=[\w-]{16})[\w-]{0,200}\d")
_OPAQUE = lazy_pattern(r"(?<![A-Za-z0-9])(?=[A-Za-z]{0,64}\d)[A-Za-z0-9]{20,}")
_HASH = lazy_pattern(r"[0-9a-f]{40}|[0-9a-f]{64}")
_ABOUT_GIT = lazy_pattern(r"(?i)\b(?:git|fatal|commit|object|tree|blob|ref|revision|head|sha\d*)\b")
_SHORT_HASH_CHARS = 7
_BORDERS = lazy_pattern("[\u2500-\u259f]+|^[\\s|]+|[\\s|]+$")
_NUMBER = lazy_pattern(r"\b(?=[a-f]{0,40}\d)[0-9a-f]{7,}\b|(?<![A-Za-z\d])\d+")
_ANSI = lazy_pattern(r"\x1b\[[0-9;?]*[A-Za-z]")
_UNPRINTABLE = lazy_pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]",
)


def mask_secrets(text: str) -> str:
    return _masker(secrets.PATTERNS, secrets.HARMLESS)(text)


@cache
def _masker(patterns: tuple[str, ...], harmless: str) -> Callable[[str], str]:
    steps = [(lazy_pattern(each, re.IGNORECASE), each in secrets.NEED_A_NAME) for each in patterns]

    def masked(match: re.Match[str]) -> str:
        keep = match.groupdict().get("keep", "")
        return match[0] if re.fullmatch(harmless, match[0].removeprefix(keep)) else keep + MASK

    def mask(text: str) -> str:
        has_name = bool(_ANY_NAME.search(text))
        for pattern, needs_name in steps:
            if has_name or not needs_name:
                text, matches = pattern.subn(masked, text)
                has_name = has_name or matches > 0  # the mask is itself such a name
        return text

    return mask


def path(text: str) -> str:
    """Like `mask_secrets`, but quick on the many paths that have no room for a secret."""
    return mask_secrets(text) if _ROOM_FOR_A_SECRET.search(text) else text


def is_secret_name(name: str) -> bool:
    """Whether a key or an option of this name holds a secret."""
    return re.search(_ENDS_IN_SECRET_NAME, name[-30:]) is not None


def name_of(key: Any, fields: Mapping[Any, object]) -> Any:
    """Returns what a field is called: `API_KEY` for the value in `{name: API_KEY, value: …}`."""
    if not str(key).lower().endswith("value"):
        return key
    names = (value for k, value in fields.items() if str(k).lower().endswith(("name", "key")))
    return next((name for name in names if isinstance(name, str) and is_secret_name(name)), key)


def mask_numbers(text: str) -> str:
    """Hide what varies between two occurrences of one error: counts, ports, hashes."""
    return _NUMBER.sub("N", text)


def printable(text: str) -> str:
    """Spell out control characters, so that a terminal shows them rather than obeys them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


@lru_cache(maxsize=1024)  # the same commands and errors come up again and again
def label(text: str) -> str:
    """One short line that holds no secret, nor anything shaped like one."""
    line = mask_secrets(_one_line(_BORDERS.sub(" ", _one_line(text))))
    return _shortened(_OPAQUE.sub(_unless_a_hash, line))


@lru_cache(maxsize=1024)
def stable_label(text: str) -> str:
    """Returns the label that ids are hashed from. Users have stored those, so it never changes.

    It masks fewer secrets than `label` does, and must not be shown.
    """
    line = _masker(secrets.FIRST_PATTERNS, secrets.VARIABLE)(_one_line(text))
    return _shortened(_OPAQUE.sub(MASK, line))


def _one_line(text: str) -> str:
    return " ".join(_ANSI.sub("", text[: LABEL_CHARS * 8]).split())


def _shortened(line: str) -> str:
    line = printable(line)
    return line if len(line) <= LABEL_CHARS else line[: LABEL_CHARS - 1] + "…"


def _unless_a_hash(match: re.Match[str]) -> str:
    """Some keys look like a git id, so without a word about git only its start is kept."""
    if not _HASH.fullmatch(match[0]):
        return MASK
    return match[0] if _ABOUT_GIT.search(match.string) else f"{match[0][:_SHORT_HASH_CHARS]}…"
