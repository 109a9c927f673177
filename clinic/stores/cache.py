"""Analyses of logs that were read before. It is disposable: any fault in it is just a miss."""

import sqlite3
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64_digest

from clinic.folders import cache_folder
from clinic.stores.database import DamagedStoreError, UnavailableStoreError, transaction

FORMAT_VERSION = 1
MAX_BYTES = 512 << 20

_SCHEMA = (
    """CREATE TABLE digests (
        slot BLOB PRIMARY KEY, written REAL, salted INTEGER, checksum BLOB, data BLOB
    )""",
)
_ROW_BYTES = 100  # besides its data

Key = tuple[bytes, bytes]
"""Which log, and a hash of all else that its analysis depends on. A slot holds one entry."""


def location() -> Path:
    return cache_folder() / "digests.sqlite"


def load(keys: Collection[Key]) -> Iterator[tuple[Key, bytes]]:
    if not keys:
        return
    with _forgiving(), _open() as database:
        database.execute("BEGIN")  # or each query would lock the file anew
        query = "SELECT checksum, CAST(data AS BLOB) FROM digests WHERE slot = ?"
        for slot, version in keys:
            row = database.execute(query, (slot,)).fetchone()
            if row and row[1] and row[0] == _checksum(version, row[1]):
                yield (slot, version), row[1]


def save(entries: Mapping[Key, bytes], *, salted: bool) -> None:
    """Store analyses. `salted` says that they may hold fingerprints of prompts."""
    if not entries:
        return
    now = time.time()
    with _forgiving(), _open() as database:
        database.execute("PRAGMA secure_delete = ON")  # replaced entries may hold fingerprints
        database.execute("PRAGMA synchronous = OFF")  # the checksums catch what a crash leaves
        database.executemany(
            "INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?, ?)",
            (
                (slot, now, salted, _checksum(version, data), data)
                for (slot, version), data in entries.items()
            ),
        )
        database.commit()
        if location().stat().st_size > MAX_BYTES:
            _shrink(database)


def forget_fingerprints() -> None:
    with _forgiving():
        if location().exists():
            with _open() as database:
                holds_any = database.execute("SELECT 1 FROM digests WHERE salted").fetchone()
            if holds_any:
                clear()


def clear() -> None:
    location().unlink(missing_ok=True)


def _shrink(database: sqlite3.Connection) -> None:
    """Keep the newest half, so that this is seldom needed."""
    database.execute(
        """DELETE FROM digests WHERE slot IN (SELECT slot FROM (
            SELECT slot, sum(length(data) + ?) OVER (ORDER BY written DESC, slot) AS kept
            FROM digests
        ) WHERE kept > ?)""",
        (_ROW_BYTES, MAX_BYTES // 2),
    )
    database.commit()
    database.execute("VACUUM")


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(location(), _SCHEMA, FORMAT_VERSION)


@contextmanager
def _forgiving() -> Iterator[None]:
    try:
        yield
    except DamagedStoreError:
        with suppress(OSError):
            clear()
    except (UnavailableStoreError, OSError):
        pass


def _checksum(version: bytes, data: bytes) -> bytes:
    """A hash of the key and the data, so that one comparison tells a stale or damaged entry."""
    return xxh3_64_digest(version + data)
