"""JSON with comments and trailing commas.

Both are overwritten with spaces, so that what is left is JSON whose values lie where they did.
"""

import re

# A string or comment that is never closed runs to the end, which keeps the search linear.
_STRING = rb'"(?:\\.|[^"\\])*+"?'
_COMMENT = re.compile(_STRING + rb"|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + rb"|[\[{]\s*,|(,)(?=\s*[\]}])", re.DOTALL)
_VISIBLE = re.compile(rb"[^\r\n]")


def as_json(data: bytes) -> bytes:
    """Return plain JSON of the same length and with the same lines."""
    return _TRAILING_COMMA.sub(_blank, without_comments(data))


def without_comments(data: bytes) -> bytes:
    return _COMMENT.sub(_blank, data)


def _blank(match: re.Match[bytes]) -> bytes:
    return _VISIBLE.sub(b" ", match[1]) if match[1] else match[0]
