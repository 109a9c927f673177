"""Comparing the paths in a log, which may come from another kind of machine than this.

Windows has many spellings of one path: `C:\\kiln`, `c:/kiln`, `\\\\?\\C:\\kiln`, Git Bash's
`/c/kiln`, Cygwin's `/cygdrive/c/kiln` and WSL's `/mnt/c/kiln`. The hook uses this module, so it
imports little.
"""

import posixpath
import re
from functools import lru_cache

_DRIVE = re.compile(r"(?://[?.]/|/)?([A-Za-z]):(?=/|$)")
_MOUNTED_DRIVE = re.compile(r"(?:/cygdrive|/mnt)?/([A-Za-z])(?=/|$)")
_HOME = re.compile(
    r"/root\b|(?:/var|/usr|/export)?/home/[^/]+|(?:[a-z]:)?/users/[^/]+", re.IGNORECASE
)


@lru_cache(maxsize=4096)  # a session names the same few files again and again
def resolve(*parts: str) -> str:
    """Each path joined to the one before it, with forward slashes and a capital drive letter.

    `/c/kiln` is taken for a drive only after a path that is on one, as it may be a plain folder.
    """
    drive = path = ""
    for part in (part.replace("\\", "/") for part in parts):
        if named := _DRIVE.match(part) or (drive and _MOUNTED_DRIVE.match(part)):
            drive, path = f"{named[1].upper()}:", "/" + part[named.end() :].lstrip("/")
        elif part.startswith(("/", "~", "$")):
            drive, path = "", part
        else:
            path = posixpath.join(path, part)
    path = posixpath.normpath(path)
    return drive + path.rstrip("/") if drive else path


@lru_cache(maxsize=4096)  # a few folders are compared again and again
def identity(path: str) -> str:
    """The same text for every spelling of a path. It is for comparing, not for showing."""
    path = resolve("C:", path) if path.startswith("/") else resolve(path)
    return path.casefold() if _DRIVE.match(path) else path


def below(path: str, folder: str) -> str | None:
    """The way from a folder down to a path: empty if they are one, None if it lies elsewhere."""
    inner, outer = identity(path).rstrip("/"), identity(folder).rstrip("/")
    if not f"{inner}/".startswith(f"{outer}/"):
        return None
    depth = inner.count("/") - outer.count("/")
    return "/".join(resolve(path).split("/")[-depth:]) if depth else ""


def is_home(folder: str) -> bool:
    """Whether a folder is where some system keeps a user's home."""
    return _HOME.fullmatch(identity(folder)) is not None


def home_of(path: str) -> str:
    """The user's home that holds a path, as `identity` spells it; empty if none does."""
    found = _HOME.match(identity(path))
    return found[0] if found else ""


def last_name(path: str) -> str:
    return resolve(path).rpartition("/")[2] if path else ""
