"""Digests of logs that were read before. It is disposable: any fault in it is just a miss."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from xxhash import xxh3_64_digest

from clinic.folders import cache_folder
from clinic.stores.database import DamagedStoreError, UnavailableStoreError, transaction

FORMAT_VERSION = 1
MAX_BYTES = 512 << 20

_SCHEMA = ("CREATE TABLE digests (slot BLOB PRIMARY KEY, written REAL, checksum BLOB, data BLOB)",)

Key = tuple[bytes, bytes]
"""Which log, and a hash of all else that its digest depends on. A log keeps one entry per slot."""


def location() -> Path:
    return cache_folder() / "digests.sqlite"


def load(keys: Collection[Key]) -> Iterator[tuple[Key, bytes]]:
    if not keys:
        return
    with _forgiving(), transaction(location(), _SCHEMA, FORMAT_VERSION) as database:
        query = "SELECT checksum, CAST(data AS BLOB) FROM digests WHERE slot = ?"
        for slot, version in keys:
            row = database.execute(query, (slot,)).fetchone()
            if row and row[1] and row[0] == _checksum(version, row[1]):
                yield (slot, version), row[1]


def save(entries: Mapping[Key, bytes]) -> None:
    if not entries:
        return
    now = time.time()
    with _forgiving(), transaction(location(), _SCHEMA, FORMAT_VERSION) as database:
        database.execute("PRAGMA secure_delete = ON")  # replaced entries may hold fingerprints
        database.executemany(
            "INSERT OR REPLACE INTO digests VALUES (?, ?, ?, ?)",
            (
                (slot, now, _checksum(version, data), data)
                for (slot, version), data in entries.items()
            ),
        )
        if location().stat().st_size + sum(map(len, entries.values())) > MAX_BYTES:
            database.execute(
                """DELETE FROM digests WHERE slot IN (SELECT slot FROM (
                    SELECT slot, sum(length(data)) OVER (ORDER BY written DESC, slot) AS kept
                    FROM digests
                ) WHERE kept > ?)""",
                (MAX_BYTES,),
            )


def clear() -> None:
    location().unlink(missing_ok=True)


@contextmanager
def _forgiving() -> Iterator[None]:
    try:
        yield
    except DamagedStoreError:
        with suppress(OSError):
            clear()
    except UnavailableStoreError:
        pass


def _checksum(version: bytes, data: bytes) -> bytes:
    """One comparison tells both a stale entry and a damaged one."""
    return xxh3_64_digest(version + data)
