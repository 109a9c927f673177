"""Standard input as a log. It is held in memory, since a log is read more than once."""

import sys
from functools import lru_cache
from typing import TextIO

from clinic.errors import ClinicError

MAX_BYTES = 1 << 30


def content() -> bytes:
    return _read(sys.stdin)


@lru_cache(maxsize=1)
def _read(stream: TextIO | None) -> bytes:
    if stream is None or stream.isatty():
        raise ClinicError("The PATH - means standard input, but nothing is piped in.")
    data = bytearray()
    while chunk := stream.buffer.read(1 << 20):
        data += chunk
        if len(data) > MAX_BYTES:
            raise ClinicError(
                f"Standard input is longer than {MAX_BYTES >> 30} GiB. Save it, and give the path."
            )
    return bytes(data)
