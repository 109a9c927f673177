"""How files in object stores and archives are named.

A name always ends as the file's own path does, so adapters treat it like any other:

    s3://bucket/ann/.claude/projects/shop/a.jsonl
    /backups/ann.tar.gz/.claude/projects/shop/a.jsonl
    s3://bucket/ann.zip/.claude/projects/shop/a.jsonl
"""

import os
import re
from collections.abc import Iterator

from clinic.errors import ClinicError
from clinic.locators import STDIN

LINES_ENDINGS = (".jsonl", ".jsonl.gz", ".jsonl.zst", ".jsonl.zstd")

_URL = re.compile(r"(?:\w{2,}::)*[a-z][\w+]+://", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^/]*:[^/]*@")
_CHAIN = re.compile(r"(?:zip|tar)(?:://(.*?))?::(.+)", re.IGNORECASE | re.DOTALL)
_ARCHIVE = re.compile(r"\.(?:zip|tgz|tar(?:\.(?:gz|bz2|xz))?)(?=[/\\]|$)", re.IGNORECASE)
_CREDENTIAL_FILES = re.compile(
    r"(?:^|[/\\])(?:\.credentials\.\w+|\.env(?:\.\w+)?"
    r"|(?:auth|mcp-auth|oauth_creds|mcp-oauth-tokens)\.json)$"
)


def canonical(typed: str) -> str:
    """The one name of a path, a URL or a chained URL, as a user gave it."""
    if typed in ("-", STDIN):
        return STDIN
    if _PASSWORD.search(typed):
        raise ClinicError(
            "A URL with a password would put it in the report. Give it in fsspec's configuration."
        )
    if chain := _CHAIN.fullmatch(typed):
        archive = canonical(chain[2])
        if not any(not inner for _outer, inner in splits(archive)):
            raise ClinicError(f"{archive}: an archive's name ends in .zip, .tar, .tar.gz or .tgz.")
        return canonical(f"{archive}/{(chain[1] or '').strip('/')}")
    if url := _URL.match(typed):
        return url[0] + typed[url.end() :].rstrip("/")
    return absolute(typed)


def absolute(typed: str) -> str:
    try:
        return os.path.abspath(os.path.expanduser(typed))
    except FileNotFoundError:
        raise ClinicError(f"{typed} is relative to a folder that has been deleted.") from None


def missing_extra(what: str) -> ClinicError:
    return ClinicError(f"{what} needs an optional extra: pip install 'agent-clinic[fleet]'")


def holds_credentials(path: str) -> bool:
    return _CREDENTIAL_FILES.search(unpacked(path)) is not None


def unpacked(path: str) -> str:
    """The path that a log had before someone ran gzip on it."""
    return path.removesuffix(".gz")


def is_url(path: str) -> bool:
    return _URL.match(path) is not None


def is_remote(path: str) -> bool:
    """Whether the operating system cannot open it: a URL, an archive, or a path into one."""
    return is_url(path) or any(os.path.isfile(outer) for outer, _inner in splits(path))


def is_in_tar(path: str) -> bool:
    archives = (outer for outer, _inner in splits(path) if not outer.lower().endswith(".zip"))
    return any(is_url(outer) or os.path.isfile(outer) for outer in archives)


def join(folder: str, *names: str) -> str:
    return "/".join((folder, *names)) if is_url(folder) else os.path.join(folder, *names)


def splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to read a path as an archive and a name in it. Folders can end in `.zip` too."""
    for ending in _ARCHIVE.finditer(path):
        yield path[: ending.end()], path[ending.end() + 1 :].replace(os.sep, "/")
