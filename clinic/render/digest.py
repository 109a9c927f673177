"""The summary and the top actions as JSON that is small enough for an agent to read."""

from functools import partial

import msgspec
from msgspec import Struct

from clinic.render.anonymize import map_texts
from clinic.report import Report, Summary, TopAction

MAX_BYTES = 9_900
_MOST_ACTIONS = 8  # one cause can have an action for each repository
_EVER_SHORTER = (1000, 300, 120, 40, 10)
_WHOLE_OR_NOTHING = ("command", "prescription")


class _Digest(Struct):
    schema_version: int
    synthetic: bool
    anonymized: bool
    summary: Summary
    top_actions: list[TopAction]


def render_digest(report: Report) -> str:
    digest = _Digest(*(getattr(report, name) for name in _Digest.__struct_fields__))
    digest.top_actions = digest.top_actions[:_MOST_ACTIONS]
    for most in _EVER_SHORTER:
        data = msgspec.json.encode(map_texts(digest, partial(_cut, most)))
        if len(data) <= MAX_BYTES:
            break
    return data.decode() + "\n"


def _cut(most: int, text: str, field: str) -> str:
    text = text.encode(errors="backslashreplace").decode()
    if len(text) <= most:
        return text
    return "" if field in _WHOLE_OR_NOTHING else text[:most] + "…"
