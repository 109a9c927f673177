"""JavaScript values, as far as they can be told from the text of a code cell."""

import re
from typing import Any

import orjson

UNKNOWN = object()
MAX_TEXT_CHARS = 1 << 20

_CHARS_PER_STEP = 64
_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_FIELD = re.compile(rf'\s*(?:(\w+)|"(\w+)")\s*:\s*({_STRING}|[\w.]+)\s*(?:,|(?=\}}))', re.ASCII)
_OBJECT_END = re.compile(r"\s*\}\s*\)")
_CALL = r"\s*(?:(?:const|let) \w+ ?= ?|text\()?await tools\.(?P<tool>\w+)\("
_CALL_WITH_FIELDS = re.compile(rf"{_CALL}\{{")
_CALL_WITH_TEXT = re.compile(rf"{_CALL}(?P<text>{_STRING})\)")
_CALL_WITH_NAME = re.compile(rf"\s*const (?P<name>\w+) = (?P<text>{_STRING});{_CALL}(?P=name)\)")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def plain_call(source: str) -> tuple[str, Any] | None:
    """The tool and argument of a cell that opens with its only call, and spells values as JSON."""
    argument: Any
    try:
        if call := _CALL_WITH_FIELDS.match(source):
            argument, end = {}, call.end()
            while field := _FIELD.match(source, end):
                argument[field[1] or field[2]], end = orjson.loads(field[3]), field.end()
            if not _OBJECT_END.match(source, end):
                return None
        elif call := _CALL_WITH_TEXT.match(source) or _CALL_WITH_NAME.match(source):
            argument, end = orjson.loads(call["text"]), call.end()
        else:
            return None
    except orjson.JSONDecodeError:
        return None
    return None if "tools" in source[end:] else (call["tool"], argument)


def weight(value: Any) -> int:
    """How much work a value is. Constants that refer to each other can grow without bound."""
    if isinstance(value, dict | list):
        return 1 + sum(map(weight, value.values() if isinstance(value, dict) else value))
    return 1 + (len(value) // _CHARS_PER_STEP if isinstance(value, str) else 0)


def member(value: Any, key: Any) -> Any:
    if isinstance(value, list) and isinstance(key, int) and 0 <= key < len(value):
        return value[key]
    return value.get(key, UNKNOWN) if isinstance(value, dict) and isinstance(key, str) else UNKNOWN


def joined(pieces: list[Any], separator: Any) -> Any:
    if not all(isinstance(piece, str) for piece in (*pieces, separator)):
        return UNKNOWN
    size = sum(map(len, pieces)) + len(separator) * len(pieces)
    return separator.join(pieces) if size <= MAX_TEXT_CHARS else UNKNOWN


def unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        return chr(int(digits, 16)) if digits else _ESCAPED.get(match[4], match[4])

    # Two escapes may spell the halves of one character.
    return (
        _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
