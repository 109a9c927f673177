"""Writing to pipes and devices, which must not be replaced and may close at any time."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

_STANDARD_DESCRIPTORS = (1, 2)
_OPEN_FILES = ("/dev/fd", "/proc/self/fd")


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """End the block quietly if its output's reader has gone, as `head` does. That is no failure."""
    try:
        yield
    except BrokenPipeError:
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except BrokenPipeError:  # or Python would fail on the same bytes as it exits
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_stream(path: "Path") -> bool:
    """Whether it is a pipe, a device, or an open file by a name such as `/dev/stdout`."""
    if not path.exists():
        return False
    return (
        not path.is_file() or path.parent.as_posix() in _OPEN_FILES or _descriptor(path) is not None
    )


def write_to_stream(path: "Path", data: bytes) -> None:
    """Add to what has been written there. The shell may have sent the stream to a file."""
    descriptor = _descriptor(path)
    with reader_may_leave(), open(descriptor or path, "ab", closefd=not descriptor) as stream:
        stream.write(data)


def _descriptor(path: "Path") -> int | None:
    for descriptor in _STANDARD_DESCRIPTORS:
        with suppress(OSError):  # it is closed
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None
