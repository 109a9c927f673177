"""The queries on opencode's database. The tables that hold credentials are never named in one.

1.x has `session`, `message` and `part`; 2.x has `session_v2`, `session_message` and `session_part`.
An upgraded database has both sets, and a release may have another's tables without using them.
"""

import heapq
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import msgspec

from clinic.i18n import _

if TYPE_CHECKING:
    from sqlite3 import Connection

_SESSIONS = ("session_v2", "session")
_CONTENT = ("message", "part", "session_message", "session_part")
_NEEDS = {"session_v2": ("session_message",), "session": ("message", "part")}
_USUAL_ROW_BYTES = 1000  # measuring the rows would mean reading them all
_NEWER = re.compile(r"session_v(?!2$)\d+")


def recognises(tables: Mapping[str, Any]) -> bool:
    return any("slug" in tables.get(table, ()) for table in _SESSIONS)


def is_used_by_2x(database: "Connection") -> bool:
    query = "SELECT 1 FROM session_v2 LIMIT 1"
    return "session_v2" in _tables(database) and bool(database.execute(query).fetchall())


def sessions(database: "Connection") -> Iterator[tuple[str, int, object]]:
    """Rows change in place, so a session's stamp is their number and their latest change."""
    tables = _tables(database)
    _require_known_shape(database, tables)
    stamps: dict[str, list[tuple[int, object]]] = {}
    for table in filter(tables.__contains__, _SESSIONS):
        for id_, updated in database.execute(f"SELECT id, time_updated FROM {table}"):
            stamps.setdefault(id_, []).append((1, updated))
    for table in filter(tables.__contains__, _CONTENT):
        query = f"SELECT session_id, count(*), max(time_updated) FROM {table} GROUP BY session_id"
        for id_, count, updated in database.execute(query):
            stamps.get(id_, []).append((count, updated))
    for id_, stamp in stamps.items():
        yield id_, _USUAL_ROW_BYTES * sum(count for count, _updated in stamp), stamp
    if newer := sorted(filter(_NEWER.fullmatch, tables)):
        raise OSError(
            _("a newer opencode keeps sessions in {table}; upgrade clinic", table=newer[0])
        )


def _require_known_shape(database: "Connection", tables: set[str]) -> None:
    """Name a changed layout once, rather than for each session, or by finding them all empty."""
    try:
        for table in filter(tables.__contains__, _SESSIONS):
            _header(database, table, "")
        for table in (each for name in tables & _NEEDS.keys() for each in _NEEDS[name]):
            database.execute(f"SELECT id, time_created, time_updated, data FROM {table} LIMIT 0")
    except database.OperationalError as error:
        raise OSError(_("its tables are not the ones that clinic knows; upgrade clinic")) from error


def rows(database: "Connection", session: str) -> Iterator[bytes]:
    """Yield the session, then each message followed by its parts. Each names its `table`."""
    tables = _tables(database)
    for table in filter(tables.__contains__, _SESSIONS):
        if header := _header(database, table, session):
            yield header
            break
    old, new = [], []
    if "message" in tables:
        query = "SELECT time_created, id, '' FROM message WHERE session_id = ? ORDER BY 1, 2"
        old = database.execute(query, (session,)).fetchall()
    if "session_message" in tables:
        # 2.x copies each 1.x message under the same id, but without all of its usage.
        copied = {id_ for _time, id_, _type in old}
        query = (
            "SELECT time_created, id, type FROM session_message WHERE session_id = ? ORDER BY seq"
        )
        new = [row for row in database.execute(query, (session,)) if row[1] not in copied]
    for _time, id_, type_ in heapq.merge(old, new, key=itemgetter(0)):
        yield from _new_rows(database, id_, type_, tables) if type_ else _old_rows(database, id_)


def _old_rows(database: "Connection", message: str) -> Iterator[bytes]:
    query = "SELECT CAST(data AS BLOB) FROM message WHERE id = ?"
    for (data,) in database.execute(query, (message,)):
        yield _labelled(data, table="message", id=message)
    query = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY time_created, id"
    for (data,) in database.execute(query, (message,)):
        yield _labelled(data, table="part", messageID=message)


def _new_rows(
    database: "Connection", message: str, type_: str, tables: set[str]
) -> Iterator[bytes]:
    query = "SELECT CAST(data AS BLOB) FROM session_message WHERE id = ?"
    for (data,) in database.execute(query, (message,)):
        yield _labelled(data, table="session_message", id=message, type=type_)
    if "session_part" in tables:  # the content of a message that is still running
        query = """SELECT type, CAST(data AS BLOB) FROM session_part
            WHERE message_id = ? ORDER BY ordinal"""
        for kind, data in database.execute(query, (message,)):
            yield _labelled(data, table="session_part", messageID=message, type=kind)


def _header(database: "Connection", table: str, session: str) -> bytes | None:
    """A session's row, in the shape of its JSON file."""
    query = f"""SELECT parent_id, directory, version, title, time_created, permission
        FROM {table} WHERE id = ?"""
    if (row := database.execute(query, (session,)).fetchone()) is None:
        return None
    parent, directory, version, title, created, rules = row
    header = {"table": "session", "id": session, "parentID": parent, "directory": directory}
    header |= {"version": version, "title": title, "time": {"created": created}}
    with suppress(msgspec.DecodeError):
        header["permission"] = msgspec.json.decode(rules or "null")
    return msgspec.json.encode(header)


def _labelled(data: bytes | None, **columns: str) -> bytes:
    """Put columns in front of a JSON object's own keys, without decoding it."""
    return msgspec.json.encode(columns)[:-1] + b"," + (data or b"").lstrip()[1:]


def _tables(database: "Connection") -> set[str]:
    return {
        row[0] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    }
