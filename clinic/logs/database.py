"""Logs in a harness's SQLite database, which may be in use, and beside which nothing is written."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from clinic.i18n import _
from clinic.logs import paths
from clinic.logs.files import File, open_binary, walk
from clinic.logs.reader import LogReader
from clinic.logs.storage import LogFormat

LOCK_SECONDS = 2
_MAGIC = b"SQLite format 3\0"
_WAL_MODE = b"\2\2"  # the two bytes at offset 18
_COPIES_KEPT = 8


@dataclass(frozen=True, kw_only=True)
class Database(LogFormat):
    """A unit is one session, `<file>/<session id>`. `recognises` is shown each table's columns."""

    endings = (".db", ".sqlite", ".sqlite3")

    sessions: Callable[[sqlite3.Connection], Iterable[tuple[str, int, object]]]
    """Each session's id, rough size in bytes, and a stamp that changes with its own rows alone."""

    rows: Callable[[sqlite3.Connection, str], Iterable[str | bytes]]
    """The records of the session with this id, in order, each as JSON."""

    @staticmethod
    def samples(path: str, reader: LogReader) -> Generator[Mapping[str, Any]]:
        if is_database(path):
            with reader.noting_faults(path), connect(path) as database:
                yield _columns(database)

    def units(self, file: File, reader: LogReader) -> list[File]:
        units = []
        with reader.noting_faults(file.path), connect(file.path) as database:
            if not (columns := _columns(database)):  # the harness has only just created it
                return []
            if not self.recognises(columns):
                raise OSError(_("its tables are not the ones that clinic knows; upgrade clinic"))
            for id_, size, stamp in self.sessions(database):
                path = paths.join(file.path, quote(str(id_), safe=""))
                units.append(File(path, size or 0, str(stamp)))
        return units

    def records(self, path: str, reader: LogReader) -> Generator[tuple[int, bytes]]:
        file, session = split_unit(path)
        with reader.noting_faults(path), connect(file) as database:
            for number, row in enumerate(self.rows(database, session), 1):
                data = row if isinstance(row, bytes) else str(row).encode()
                yield number, data.replace(b"\n", b" ") + b"\n"


def split_unit(path: str) -> tuple[str, str]:
    """The database and the session's id."""
    file, session = os.path.split(path)
    return file, unquote(session)


def is_database(path: str) -> bool:
    with suppress(OSError), open_binary(path) as file:
        return file.read(len(_MAGIC)) == _MAGIC
    return False


@contextmanager
def connect(path: str) -> Iterator[sqlite3.Connection]:
    """One consistent view of a database, its write-ahead log included. Any fault is an `OSError`.

    A plain read-only connection would create `-wal` and `-shm` files, or write to the second.
    """
    try:
        before = _files(path)
        mode = _mode_in_place(path, before)
        try:
            database = _open(path, mode) if mode else None
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY:
                raise
            database = None
        with closing(database or _open(_copy(before).path, "mode=ro")) as database:
            yield database
        if mode == "immutable=1" and _files(path)[:1] != before[:1]:  # that mode takes no lock
            raise OSError(_("it changed while it was being read; try again"))
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def _files(path: str) -> tuple[File, ...]:
    """The database and the journals that hold anything. SQLite keeps them by the real file."""
    real = path if paths.is_remote(path) else os.path.realpath(path)
    names = (real, f"{real}-wal", f"{real}-journal")
    files = (file for name in names for file in walk(name, name.__eq__, []))
    return tuple(file for file in files if file.size or file.path == real)


def _mode_in_place(path: str, files: tuple[File, ...]) -> str:
    """How SQLite can read the file where it lies without a trace; empty if it cannot."""
    if paths.is_remote(path):
        return ""
    with open_binary(path) as file:
        is_in_wal_mode = file.read(20)[18:] == _WAL_MODE
    if not any(file.path.endswith("-wal") for file in files):
        return "immutable=1" if is_in_wal_mode else "mode=ro"
    return "mode=ro&readonly_shm=1" if os.path.exists(f"{files[0].path}-shm") else ""


def _open(path: str, mode: str) -> sqlite3.Connection:
    database = sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", LOCK_SECONDS, uri=True)
    try:
        database.text_factory = lambda data: data.decode(errors="replace")
        database.execute("BEGIN")
        database.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.Error:
        database.close()
        raise
    return database


class _Copy:
    """A private copy with its journals folded in. It may hold secrets, so it is soon deleted."""

    def __init__(self, files: tuple[File, ...]) -> None:
        from multiprocessing.util import Finalize  # unlike `atexit`, it also runs in a worker
        from tempfile import mkdtemp

        folder = mkdtemp(prefix="clinic-")
        Finalize(self, shutil.rmtree, (folder, True), exitpriority=0)
        self.path = os.path.join(folder, "copy")
        for file in files:
            ending = file.path.removeprefix(files[0].path)
            with open_binary(file.path) as source, open(self.path + ending, "wb") as target:
                shutil.copyfileobj(source, target)
        with closing(sqlite3.connect(self.path)) as database:
            database.execute("PRAGMA journal_mode = DELETE")


_copy = lru_cache(_COPIES_KEPT)(_Copy)


def _columns(database: sqlite3.Connection) -> dict[str, list[str]]:
    # A virtual table has no root page, and may need an extension even to list its columns.
    query = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND t.rootpage"""
    columns: dict[str, list[str]] = {}
    for table, column in database.execute(query):
        columns.setdefault(table, []).append(column)
    return columns
