"""Where opencode keeps a session: in JSON files before 1.2, in a database since, or in an export.

storage/session/<project>/<session id>.json
storage/message/<session id>/<message id>.json
storage/part/<message id>/<part id>.json
opencode[-<channel>].db
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from clinic.adapters.opencode import tables
from clinic.logs.database import Database
from clinic.logs.documents import JsonDocuments
from clinic.logs.files import File
from clinic.logs.storage import Storage

_DATABASE = re.compile(r"(?:^|[/\\])opencode(?:-[^/\\]+)?\.db$")
_IN_DATABASE = re.compile(r"(.*)/opencode(?:-[^/]+)?\.db/([^/]+)")
_IN_STORAGE = re.compile(r"(.*)/storage/(session|message|part)/([^/]+)/([^/]+)\.json(?:\.gz)?")


class StoredFile(NamedTuple):
    """What the path of a file under `storage/` says of it."""

    data_folder: str
    kind: str
    owner: str  # the id of its project, session or message
    id: str


def stored_file(path: str) -> StoredFile | None:
    match = _IN_STORAGE.fullmatch(path.replace("\\", "/"))
    return StoredFile(*match.groups()) if match else None


def _is_export(document: Mapping[str, Any]) -> bool:
    info = document.get("info")
    is_session = isinstance(info, dict) and str(info.get("id")).startswith("ses_")
    return is_session and isinstance(document.get("messages"), list)


def _by_session(units: Sequence[File]) -> Iterator[list[File]]:
    """An upgrade imports the JSON files and leaves them there, so a session can be in both."""
    sessions: dict[tuple[str, ...], list[File]] = {}
    parts: dict[tuple[str, str], list[File]] = {}
    for unit in units:
        if file := stored_file(unit.path):
            if file.kind == "part":
                parts.setdefault((file.data_folder, file.owner), []).append(unit)
                continue
            key: tuple[str, ...] = (
                file.data_folder,
                file.owner if file.kind == "message" else file.id,
            )
        else:
            match = _IN_DATABASE.fullmatch(unit.path.replace("\\", "/"))
            key = match.groups() if match else (unit.path,)
        sessions.setdefault(key, []).append(unit)
    for members in sessions.values():
        # Parts that no message claims are what an undo leaves behind.
        group = []
        for unit in sorted(members, key=_reading_order):
            file = stored_file(unit.path)
            group += [unit, *(parts.get((file.data_folder, file.id), ()) if file else ())]
        yield group


def _reading_order(unit: File) -> tuple[bool, bool]:
    """The database first, since it has the later word; then a session's file, then its messages."""
    file = stored_file(unit.path)
    return file is not None, file is not None and file.kind == "message"


DATABASE = Database(
    is_log=lambda path: _DATABASE.search(path) is not None,
    recognises=tables.recognises,
    sessions=tables.sessions,
    rows=tables.rows,
)
_DOCUMENTS = JsonDocuments(is_log=lambda path: stored_file(path) is not None, recognises=_is_export)
STORAGE = Storage(formats=[DATABASE, _DOCUMENTS], group=_by_session)
