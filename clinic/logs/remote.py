"""Listing and opening files in archives and, through fsspec, behind URLs."""

import errno
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import IO, TYPE_CHECKING, Any, BinaryIO

from clinic.errors import ClinicError
from clinic.logs import paths
from clinic.logs.archives import Archive, Tar

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BUFFER_BYTES = 1 << 18
_REQUEST_BYTES = 2 << 20
_OPEN_ARCHIVES = 32


def exists(path: str) -> bool:
    with _as_os_error():
        if inside := _in_archive(path):
            archive, inner = inside
            return any(archive.names_under(inner))
        system, name = _file_system(path)
        return bool(system.exists(name))


def listing(root: str) -> list[tuple[str, int, str]]:
    """The path, size and stamp of each file at or under `root`."""
    with _as_os_error():
        if inside := _in_archive(root):
            archive, inner = inside
            return [
                (_below(root, inner, name), archive.sizes[name], archive.stamp)
                for name in archive.names_under(inner)
            ]
        system, top = _file_system(root)
        return [
            (_below(root, top, name), facts["size"] or 0, _stamp(facts))
            for name, facts in system.find(top, detail=True).items()
            if not name.endswith("/")
        ]


def open_binary(path: str) -> BinaryIO:
    with _as_os_error():
        if inside := _in_archive(path):
            archive, inner = inside
            file = archive.open(inner)
        else:
            file = _open_whole(path)
    return io.BufferedReader(_Stream(file), _BUFFER_BYTES)


def _in_archive(path: str) -> tuple[Archive, str] | None:
    for outer, inner in paths.splits(path):
        if stamp := _file_stamp(outer):
            return _archive(outer, stamp, os.getpid()), inner
    return None


@lru_cache(_OPEN_ARCHIVES)
def _archive(path: str, stamp: str, process: int) -> Archive:
    """The archive, opened once a process: a fork would share its parent's place in the file."""
    kind = Archive if path.lower().endswith(".zip") else Tar
    return kind(partial(_open_whole, path), stamp)


def _open_whole(path: str) -> IO[bytes]:
    if not paths.is_url(path):
        return open(path, "rb")
    system, name = _file_system(path)
    file: IO[bytes] = system.open(name, "rb", block_size=_REQUEST_BYTES)
    return file


def _file_stamp(path: str) -> str:
    """A mark of the file's version; empty if it is not a file."""
    if not paths.is_url(path):
        if not os.path.isfile(path):
            return ""
        status = os.stat(path)
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    system, name = _file_system(path)
    facts = system.info(name)
    return _stamp(facts) if facts["type"] == "file" else ""


def _stamp(facts: dict[str, Any]) -> str:
    """A mark of a version, in whatever words the store has: an ETag, a generation, a time."""
    return repr(sorted(facts.items()))


def _file_system(url: str) -> tuple[Any, str]:
    try:
        from fsspec import url_to_fs
    except ImportError as error:
        raise paths.missing_extra(url) from error
    try:
        system, name = url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise ClinicError(f"{url} cannot be opened: {error}") from error
    system.invalidate_cache()  # a worker can outlive many changes
    return system, name


def _below(root: str, top: str, name: str) -> str:
    return paths.join(root, *filter(None, name.removeprefix(top).split("/")))


class _Stream(io.RawIOBase):
    """A file that fails as a local one does."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        with _as_os_error():
            data = self._file.read(len(target))
        target[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _as_os_error():
            return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Turn the exceptions of each store's client and each decompressor into `OSError`."""
    try:
        yield
    except FileNotFoundError as error:  # fsspec's say only the path
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)) from error
    except (OSError, ClinicError):
        raise
    except Exception as error:
        raise OSError(str(error) or type(error).__name__) from error
