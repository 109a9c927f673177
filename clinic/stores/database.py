"""SQLite files. They make a write atomic, and two runs at once safe."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.records import Problem

_LOCK_SECONDS = 30

Result = TypeVar("Result")


class StoreError(ClinicError):
    def __init__(self, path: Path, cause: object) -> None:
        self.problem = Problem(str(path), _("cannot be used: {cause}", cause=cause))
        super().__init__(f"{path} {self.problem.reason}")


class DamagedStoreError(StoreError):
    """The file is not what clinic wrote, or a newer release wrote it. It is left as it is."""


class UnavailableStoreError(StoreError):
    """The file cannot be reached or written, as on a read-only or full disk."""


@contextmanager
def transaction(path: Path, schema: Sequence[str], version: int) -> Iterator[sqlite3.Connection]:
    """Open a database, creating it if need be, and commit unless the block raises."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database, database:
            if _version(database) != version:
                _create(database, path, schema, version)
            yield database
    except (OSError, sqlite3.Error) as error:
        kind = DamagedStoreError if _is_damage(error) else UnavailableStoreError
        raise kind(path, error) from error


def attempt(use: Callable[[], Result]) -> tuple[Result | None, list[Problem]]:
    """The result of using a store that a run can do without, or None and the problem."""
    try:
        return use(), []
    except StoreError as error:
        return None, [error.problem]


def _create(database: sqlite3.Connection, path: Path, schema: Sequence[str], version: int) -> None:
    database.execute("BEGIN IMMEDIATE")
    found = _version(database)  # another run may have got there first
    if found == 0:
        for statement in (*schema, f"PRAGMA user_version = {version}"):
            database.execute(statement)
    elif found != version:
        cause = _("it has format version {found}; upgrade clinic to read it", found=found)
        raise DamagedStoreError(path, cause)
    database.commit()


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        return False
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
