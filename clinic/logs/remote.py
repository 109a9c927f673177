"""Listing and opening files in archives and, through fsspec, behind URLs."""

import errno
import io
import os
import posixpath
import shutil
import tarfile
import tempfile
import warnings
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, TYPE_CHECKING, Any, BinaryIO
from zipfile import ZipFile

from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.logs import paths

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
                (_below(root, inner, name), archive.members[name].file_size, archive.stamp)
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


class _Archive:
    def __init__(self, path: str, stamp: str) -> None:
        self.stamp = stamp
        is_zip = path.lower().endswith(".zip")
        file = _open_whole(path) if is_zip else tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        if not is_zip:
            _repack(path, file)
        self._zip = ZipFile(file)
        self.members = {
            posixpath.normpath(member.filename.replace("\\", "/")).lstrip("/"): member
            for member in self._zip.infolist()
            # The second kind is what macOS adds beside each file that it archives.
            if not member.is_dir() and "/._" not in f"/{member.filename}"
        }

    def names_under(self, folder: str) -> Iterator[str]:
        return (name for name in self.members if f"{name}/".startswith(folder and f"{folder}/"))

    def open(self, name: str) -> IO[bytes]:
        if name not in self.members:
            raise FileNotFoundError(name)
        return self._zip.open(self.members[name])


def _in_archive(path: str) -> tuple[_Archive, str] | None:
    for outer, inner in paths.splits(path):
        if stamp := _file_stamp(outer):
            return _archive(outer, stamp, os.getpid()), inner
    return None


@lru_cache(_OPEN_ARCHIVES)
def _archive(path: str, stamp: str, process: int) -> _Archive:
    """The archive, opened once a process: a fork would share its parent's place in the file."""
    return _Archive(path, stamp)


def _repack(path: str, copy: IO[bytes]) -> None:
    """Copy a tar file to a zip file, since a tar file can only be read in order."""
    with (
        _open_whole(path) as file,
        tarfile.open(fileobj=file, errors="replace") as tar,
        ZipFile(copy, "w") as zipped,
        warnings.catch_warnings(action="ignore"),  # of a name that `tar -r` added again
    ):
        for member in tar:
            if (member.isfile() or member.islnk()) and (content := tar.extractfile(member)):
                with zipped.open(member.name, "w", force_zip64=True) as target:
                    shutil.copyfileobj(content, target)
        _check_end(tar.fileobj)


def _check_end(tar: Any) -> None:
    """Raise if the archive is damaged.

    `tarfile` takes a damaged header for the end, and stops short of a compressor's checksum.
    """
    is_padding = [not any(rest) for rest in iter(lambda: tar.read(_BUFFER_BYTES), b"")]
    if not (is_padding and all(is_padding)):
        raise OSError(_("the archive is damaged or cut short"))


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
