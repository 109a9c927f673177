"""Which files are Gemini CLI's chats: `tmp/<project>/chats/session-<minute>-<id>.json[l]`.

A subagent's is `chats/<caller's id>/<own id>.jsonl`.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from clinic.logs.files import File
from clinic.logs.paths import unpacked
from clinic.patterns import lazy_pattern
from clinic.setups import Home

JSON_RELEASES = "0.38 or earlier"
JSONL_RELEASES = "0.39 or later"
"""No chat names its version, so these stand for it."""

_CHAT = lazy_pattern(r"[/\\]session-\d{4}-\d\d-\d\dT\d\d-\d\d-(?P<id>[\w-]+)\.jsonl?(?:\.gz)?$")
_SUBAGENT = lazy_pattern(r"[/\\]chats[/\\](?P<parent>[\w-]+)[/\\](?P<id>[\w-]+)\.jsonl?(?:\.gz)?$")
_HASHED_FOLDER = lazy_pattern(r"[/\\][0-9a-f]{64}[/\\]chats[/\\]")


def user_folder(home: Home) -> Path:
    """The variable stands for the whole home, not for the folder in it."""
    return home.folder("GEMINI_CLI_HOME", "") / ".gemini"


def log_folders(home: Home) -> list[Path]:
    """The second is for sessions in the macOS sandbox."""
    own = user_folder(home)
    return [own / "tmp", own.parent / ".cache" / ".gemini" / "tmp"]


def is_json_log(path: str) -> bool:
    return is_whole_file(path) and bool(_named(path))


def is_jsonl_log(path: str) -> bool:
    return not is_whole_file(path) and bool(_named(path))


def is_whole_file(path: str) -> bool:
    """Whether a chat is one JSON document, as before release 0.39."""
    return unpacked(path).lower().endswith(".json")


def recognises(row: Mapping[str, object]) -> bool:
    return "sessionId" in row and "projectHash" in row


def id_in_name(path: str) -> str:
    """A session's id, or its first eight characters."""
    match = _named(path)
    return match["id"] if match else Path(path).stem


def parent_in_path(path: str) -> str | None:
    match = _SUBAGENT.search(path)
    return match["parent"] if match else None


def chats(files: Sequence[File]) -> Iterable[list[File]]:
    """Upgrades and resumes spread a session over several files. The newest form comes first."""
    groups: dict[str, list[File]] = {}
    for file in sorted(files, key=_age):
        match = _named(file.path)
        groups.setdefault(match["id"] if match else file.path, []).append(file)
    return groups.values()


def _named(path: str) -> re.Match[str] | None:
    return _CHAT.search(path) or _SUBAGENT.search(path)


def _age(file: File) -> tuple[bool, bool, str]:
    return is_whole_file(file.path), bool(_HASHED_FOLDER.search(file.path)), file.path
