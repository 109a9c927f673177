"""Zip and tar files, as folders whose members can be opened in any order."""

import errno
import posixpath
import shutil
import tarfile
import tempfile
import threading
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any
from zipfile import ZipFile

from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.logs import paths

_BUFFER_BYTES = 1 << 18
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Archive:
    """A zip file, which is read in place."""

    def __init__(self, open_file: Callable[[], IO[bytes]], stamp: str) -> None:
        self.stamp = stamp
        self.sizes: dict[str, int] = {}
        """The size of each member, by its name."""
        self._open_file = open_file
        self._openers: dict[str, tuple[ZipFile, str]] = {}
        self._list()

    def names_under(self, folder: str) -> Iterator[str]:
        return (name for name in self.sizes if f"{name}/".startswith(folder and f"{folder}/"))

    def open(self, name: str) -> IO[bytes]:
        if name not in self._openers:
            raise FileNotFoundError(name)
        zipped, member = self._openers[name]
        return zipped.open(member)

    def _list(self) -> None:
        self._adopt(self._open_file())

    def _adopt(self, file: IO[bytes]) -> None:
        """Make the members of a zip file available, and close it when this archive goes."""
        weakref.finalize(self, file.close)
        zipped = ZipFile(file)
        for member in zipped.infolist():
            if not member.is_dir() and (name := _plain(member.filename)):
                self.sizes[name] = member.file_size
                self._openers[name] = zipped, member.filename


class Tar(Archive):
    """A tar file. It can only be read in order, so its logs are copied to a temporary file.

    It may be the backup of a whole home. Only JSON Lines are copied at once; a log of another kind
    is copied when it is opened, along with its like.
    """

    _copying = threading.Lock()

    def open(self, name: str) -> IO[bytes]:
        with self._copying:
            if name in self.sizes and name not in self._openers:
                self._copy(lambda other: other == name or _are_alike(other, name))
        return super().open(name)

    def _list(self) -> None:
        self._copy(lambda name: name.lower().endswith(paths.LINES_ENDINGS))

    def _copy(self, is_wanted: Callable[[str], bool]) -> None:
        with (
            _temporary_file() as copy,
            self._open_file() as file,
            tarfile.open(fileobj=file, errors="replace") as tar,
            ZipFile(copy, "w") as zipped,
            warnings.catch_warnings(action="ignore"),  # of a name that `tar -r` added again
        ):
            for member in tar:
                if (member.isfile() or member.islnk()) and (name := _plain(member.name)):
                    self.sizes.setdefault(name, member.size)
                    if is_wanted(name) and (content := tar.extractfile(member)):
                        with zipped.open(name, "w", force_zip64=True) as target:
                            shutil.copyfileobj(content, target)
            _check_end(tar.fileobj)
        self._adopt(copy)


def _plain(member: str) -> str:
    """A member's name as a relative path; empty for what macOS adds beside each file."""
    name = posixpath.normpath(member.replace("\\", "/")).lstrip("/")
    return "" if "/._" in f"/{name}" else name


def _are_alike(other: str, log: str) -> bool:
    """Whether a member has a log's ending, and lies as deep in the same part of the archive."""
    ours, theirs = log.split("/"), other.split("/")
    return (
        (len(theirs), theirs[:-3]) == (len(ours), ours[:-3])
        and posixpath.splitext(other)[1] == posixpath.splitext(log)[1]
        and not paths.holds_credentials(other)
    )


@contextmanager
def _temporary_file() -> Iterator[IO[bytes]]:
    """Yield a file without a name, which stays open unless writing to it fails."""
    try:
        file = tempfile.TemporaryFile()  # noqa: SIM115
    except OSError as error:
        raise _no_room() from error
    try:
        yield file
        file.flush()
    except BaseException as error:
        with suppress(OSError):  # closing would write the rest of the buffer
            file.close()
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise _no_room() from error
        raise


def _no_room() -> ClinicError:
    folder = f" {tempfile.tempdir}" if tempfile.tempdir else ""
    return ClinicError(
        f"The temporary folder{folder} has no space for the logs in the tar file. Set TMPDIR to a "
        "folder that has, or unpack the archive yourself."
    )


def _check_end(tar: Any) -> None:
    """Raise if the archive is damaged.

    `tarfile` takes a damaged header for the end, and stops short of a compressor's checksum.
    """
    is_padding = [not any(rest) for rest in iter(lambda: tar.read(_BUFFER_BYTES), b"")]
    if not (is_padding and all(is_padding)):
        raise OSError(_("the archive is damaged or cut short"))
