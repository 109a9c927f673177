"""Which files are DSH logs: `<project>/<session id>/session[.vN].jsonl[.zstd]`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from clinic.logs.files import File

_NAME = re.compile(r"session(?:\.v(\d{1,9}))?\.jsonl(?:\.zstd)?")


def is_log(path: str) -> bool:
    return _NAME.fullmatch(os.path.basename(path)) is not None


def recognises(row: Mapping[str, object]) -> bool:
    return row.get("type") == "session" and "createdAt" in row


def newest_generations(files: Sequence[File]) -> Iterator[list[File]]:
    """The newest file of each log.

    Migration writes a whole new generation of a log and leaves the old one beside it.
    """
    generations: dict[str, list[tuple[int, File]]] = {}
    for file in files:
        folder, name = os.path.split(file.path)
        if match := _NAME.fullmatch(name):
            generations.setdefault(folder, []).append((int(match[1] or 0), file))
        else:
            yield [file]
    for candidates in generations.values():
        yield [max(candidates)[1]]
