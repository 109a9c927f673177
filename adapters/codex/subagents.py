"""Finding the rollouts of a thread's subagents, which lie among all the others."""

import glob
import os
import re
from collections.abc import Iterator, Set
from contextlib import closing

from clinic.adapters.codex import layout
from clinic.logs.files import File, walk
from clinic.logs.paths import is_remote, unpacked
from clinic.logs.reader import LogReader
from clinic.records import Problem

_DAY = re.compile(r"[/\\]\d{4}[/\\]\d\d[/\\]\d\d$")
# A pattern that begins with a literal is faster to search for.
_ID_AFTER_ITS_START = re.compile(rb"-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
_START_CHARS = 8


def logs_of(rollouts: Set[str], problems: list[Problem]) -> Iterator[File]:
    """Only a rollout whose id its parent mentions is opened, to see whether it is a subagent's."""
    pending = sorted(path for path in rollouts if not is_remote(path))
    others: dict[str, list[str]] = {}
    # A subagent may have been started on a later day, and so in another folder.
    for folder in {_DAY.sub("", os.path.dirname(path)) for path in pending}:
        for path in _rollouts_in(folder):
            if path not in rollouts:
                others.setdefault(layout.ids(path)[0], []).append(path)
    while pending and others:
        parent = pending.pop()
        for thread in sorted(_mentioned_in(parent) & others.keys()):
            if any(_is_child(path, layout.ids(parent)[0]) for path in others[thread]):
                for path in others.pop(thread):
                    pending.append(path)
                    yield from walk(path, bool, problems)


def _rollouts_in(folder: str) -> Iterator[str]:
    """Those in the folder itself, and in its folders of days."""
    top = glob.escape(folder)
    for pattern in ("rollout-*", "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]/rollout-*"):
        found = sorted(glob.glob(os.path.join(top, pattern)))
        yield from (path for path in found if layout.is_log(unpacked(path)))


def _mentioned_in(path: str) -> set[str]:
    return {
        line[found.start() - _START_CHARS : found.end()].decode(errors="replace")
        for _number, line in LogReader().lines(path)
        for found in _ID_AFTER_ITS_START.finditer(line)
    }


def _is_child(path: str, parent: str) -> bool:
    with closing(LogReader().lines(path)) as lines:
        _number, header = next(lines, (0, b""))
    return bool(re.search(rb'"parent_thread_id":\s*"%b"' % parent.encode(), header))
