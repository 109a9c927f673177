"""Which files are Codex logs: `rollout-<time>-<thread id>[_<id after an undo>].jsonl[.zst]`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

from clinic.logs.files import File

_NAME = re.compile(r"rollout-.*\.jsonl(?:\.zst)?")
_IDS = re.compile(r"rollout-.*?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:_([\w-]+))?\.jsonl")


def is_log(path: str) -> bool:
    return _NAME.fullmatch(os.path.basename(path)) is not None


def recognises(row: Mapping[str, object]) -> bool:
    if "payload" in row:
        return row.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    is_bare_header = "type" not in row and row.keys() >= {"id", "timestamp", "instructions"}
    return is_bare_header or row.get("record_type") == "state"


def recognises_output(row: Mapping[str, object]) -> bool:
    """Whether `codex exec --json` printed the row."""
    is_item = row.get("type") in ("item.started", "item.completed") and "item" in row
    return is_item or (row.get("type") == "thread.started" and "thread_id" in row)


def ids(path: str) -> tuple[str, str]:
    """The thread that a file's name gives, and which part of it: "" for the first."""
    match = _IDS.match(os.path.basename(path))
    return (match[1], match[2] or "") if match else ("", "")


def threads(files: Sequence[File]) -> Iterator[list[File]]:
    """The files of each thread, which goes on in a new one after an undo. A copy stays apart."""
    paths = {file.path for file in files}
    copies: dict[str, dict[str, list[File]]] = {}
    for file in sorted(files, key=lambda file: (-file.size, file.path)):
        if file.path.endswith(".zst") and file.path.removesuffix(".zst") in paths:
            continue
        thread, part = ids(file.path)
        copies.setdefault(thread or file.path, {}).setdefault(part, []).append(file)
    for parts in copies.values():
        # The ids of the parts sort by time.
        for group in zip_longest(*(parts[part] for part in sorted(parts))):
            yield [file for file in group if file]
