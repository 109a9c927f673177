"""Listing and opening files, wherever they are."""

import io
import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import BinaryIO

from msgspec import Struct

from clinic.i18n import _
from clinic.locators import STDIN
from clinic.logs import piped
from clinic.logs.paths import is_remote
from clinic.records import Problem

_BUFFER_BYTES = 1 << 16
_UNDECODED = re.compile("[\ud800-\udfff]")


class File(Struct, frozen=True, order=True, gc=False):
    path: str
    size: int
    stamp: str
    """A mark that changes whenever the content may have."""


def exists(path: str) -> bool:
    """Whether the path exists. Raises `OSError` if its store or archive cannot be read."""
    if path == STDIN:
        return True
    if is_remote(path):
        from clinic.logs import remote

        return remote.exists(path)
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, PermissionError)  # it may, and `walk` will say what is wrong
    return True


def walk(root: str, wanted: Callable[[str], bool], problems: list[Problem]) -> Iterator[File]:
    """Yield the wanted files at or under `root`, following links but entering no folder twice."""
    if root == STDIN:
        yield File(root, len(piped.content()), "")
        return
    for file in (_walk_remote if is_remote(root) else _walk_local)(root, wanted, problems):
        if _UNDECODED.search(file.path):  # no report, cache or store could hold its locators
            problems.append(Problem(file.path, _("its path is not valid UTF-8; rename it")))
        else:
            yield file


def _walk_remote(
    root: str, wanted: Callable[[str], bool], problems: list[Problem]
) -> Iterator[File]:
    from clinic.logs import remote

    try:
        yield from (File(*facts) for facts in sorted(remote.listing(root)) if wanted(facts[0]))
    except OSError as error:
        problems.append(unreadable(root, error))


def _walk_local(
    root: str, wanted: Callable[[str], bool], problems: list[Problem]
) -> Iterator[File]:
    visited: set[tuple[int, int]] = set()
    pending = [root]
    while pending:
        path = pending.pop()
        try:
            status = os.stat(path)
            identity = (status.st_dev, status.st_ino)
            if not stat.S_ISDIR(status.st_mode):
                if wanted(path):
                    _require_regular(status)
                    stamp = f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
                    yield File(path, status.st_size, stamp)
            elif identity not in visited:
                visited.add(identity)
                with os.scandir(path) as entries:
                    found = [e.path for e in entries if wanted(e.path) or _is_folder(e)]
                pending += sorted(found, reverse=True)
        except OSError as error:
            problems.append(unreadable(path, error))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    """Only a link takes a call to the system, and one that leads nowhere is no folder."""
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def open_binary(path: str) -> BinaryIO:
    if path == STDIN:
        return io.BytesIO(piped.content())
    if is_remote(path):
        from clinic.logs import remote

        return remote.open_binary(path)
    _require_regular(os.stat(path))
    return open(path, "rb", buffering=_BUFFER_BYTES)


def unreadable(path: str, error: OSError) -> Problem:
    return Problem(path, _("cannot be read: {cause}", cause=error.strerror or error))


def _require_regular(status: os.stat_result) -> None:
    # Opening a pipe would block until someone writes to it.
    if not stat.S_ISREG(status.st_mode):
        raise OSError(_("not a regular file"))
