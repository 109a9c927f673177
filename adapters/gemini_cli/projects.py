"""Which folder a session was started in. Its log holds only a hash of that path."""

import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

import msgspec

from clinic.adapters.gemini_cli.history import CONTEXT, History
from clinic.logs.files import open_binary

_LAYOUT = re.compile(r"(?P<project>(?P<root>.*[/\\])tmp[/\\][^/\\]+[/\\])chats[/\\]")
_WORKSPACE = re.compile(r"Workspace Directories:\*\*\s+- (.+)")
_MAX_BYTES = 1 << 20


def project_of(history: History) -> str:
    """The folder, or else a stand-in that still tells one project from another."""
    places = [place for path in history.paths if (place := _LAYOUT.match(path))]
    for place in places:
        if folder := _read(place["project"] + ".project_root").strip():
            return folder
    wanted = history.header.project_hash
    for folder in _candidates(history, places[0]["root"] if places else ""):
        if sha256(folder.encode()).hexdigest() == wanted:
            return folder
    return f"unknown-{wanted[:8]}" if wanted else ""


def _candidates(history: History, root: str) -> Iterator[str]:
    for entry in history.entries():
        if entry.text.startswith(CONTEXT):
            yield from _WORKSPACE.findall(entry.text)
    for name in ("projects.json", "trustedFolders.json") if root else ():
        with suppress(msgspec.DecodeError, RecursionError):
            known = msgspec.json.decode(_read(root + name), type=dict[str, object])
            yield from named if isinstance(named := known.get("projects"), dict) else known


def _read(path: str) -> str:
    try:
        with open_binary(path) as file:
            return file.read(_MAX_BYTES).decode("utf-8-sig", "replace")
    except OSError:  # most releases write only some of these files
        return ""
