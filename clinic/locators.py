"""Locators, which name the lines behind a piece of evidence: `path#L12` or `path#L12-L40`.

In a database the path is `<file>/<session id>`, and the numbers count that session's records.
"""

import re

from msgspec import Struct

from clinic.errors import ClinicError

STDIN = "<stdin>"
"""The path of standard input, which a user gives as `-`."""
_PATH_AND_LINES = re.compile(r"(.+?)(#L(\d{1,12})(?:-L?(\d{1,12}))?)?", re.DOTALL | re.IGNORECASE)


def locate(path: object, first: int, last: int = 0) -> str:
    """The locator of a line, or of a range if `last` comes later."""
    return f"{path}#L{first}-L{last}" if last > first else f"{path}#L{first}"


def split_locator(text: str) -> tuple[str, str]:
    """The path, and the rest from its `#` on, which is empty for a bare path."""
    match = _PATH_AND_LINES.fullmatch(text)
    return (match[1], match[2] or "") if match else (text, "")


class Locator(Struct, frozen=True):
    path: str
    first: int
    last: int | None  # None for the end of the file

    @classmethod
    def parse(cls, text: str) -> "Locator":
        match = _PATH_AND_LINES.fullmatch(text.strip())
        first = int(match[3] or 1) if match else 0
        last = int(match[4] or first) if match and match[3] else None
        if not match or first < 1 or (last is not None and last < first):
            raise ClinicError(
                f"{text!r} is not a locator. They look like path#L12 or path#L12-L40."
            )
        return cls(match[1], first, last)
