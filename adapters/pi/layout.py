"""Which files are Pi's logs, and what their paths say.

sessions/--<project>--/<time>_<id>.jsonl
sessions/--<project>--/<time>_<id>/**/*.jsonl       (that session's subagents, from an extension)
"""

import re
from collections.abc import Mapping

_STEM = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_(.+?)(?:\.jsonl.*)?")
_SEPARATOR = re.compile(r"[/\\]")


def is_log(path: str) -> bool:
    # An extension keeps second copies of its subagents' rows there.
    return path.endswith(".jsonl") and "subagent-artifacts" not in _SEPARATOR.split(path)


def recognises(row: Mapping[str, object]) -> bool:
    return row.get("type") == "session" and isinstance(row.get("timestamp"), str)


def session_ids(path: str) -> list[str]:
    """The ids of the sessions that a path names, from the outermost folder to the file."""
    return [stem[1] for part in _SEPARATOR.split(path) if (stem := _STEM.fullmatch(part))]
