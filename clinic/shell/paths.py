"""Comparing the paths in a log, which may come from another kind of machine than this."""

import posixpath
import re

_ABSOLUTE = re.compile(r"[/~$]|[A-Za-z]:")


def resolve(*parts: str) -> str:
    """Join each path to the one before it, with forward slashes."""
    path = ""
    for part in (part.replace("\\", "/") for part in parts):
        path = part if _ABSOLUTE.match(part) else posixpath.join(path, part)
    return posixpath.normpath(path)
