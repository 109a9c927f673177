"""Salted fingerprints of typed prompts, kept apart for each home so that they outlive the logs."""

import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from clinic.folders import data_folder
from clinic.records import PromptMark
from clinic.stores.database import DamagedStoreError, transaction

FORMAT_VERSION = 1
OFF_SWITCH = "AGENT_CLINIC_NO_FINGERPRINT_STORE"

_SCHEMA = (
    "CREATE TABLE salt (id INTEGER PRIMARY KEY CHECK (id = 1), value BLOB NOT NULL)",
    """CREATE TABLE prompts (
        home TEXT, fingerprint TEXT, origin TEXT, time REAL, session TEXT, harness TEXT,
        project TEXT, locator TEXT, length INTEGER, words INTEGER, answered INTEGER,
        setbacks INTEGER, PRIMARY KEY (home, fingerprint, origin)
    ) WITHOUT ROWID""",
)
_COLUMNS = (
    "fingerprint, origin, time, session, harness, project, locator, length, words, "
    "answered, setbacks"
)


def location() -> Path:
    return data_folder() / "fingerprints.sqlite"


def new_salt() -> bytes:
    return secrets.token_bytes(32)


def load_salt() -> bytes:
    with _open() as database:
        query = "SELECT CAST(value AS BLOB) FROM salt"
        if database.execute(query).fetchone() is None:
            database.execute("INSERT OR IGNORE INTO salt VALUES (1, ?)", (new_salt(),))
        return bytes(database.execute(query).fetchone()[0])[:64]


def load(home: str) -> list[PromptMark]:
    with _open() as database:
        rows = database.execute(
            f"SELECT {_COLUMNS} FROM prompts WHERE home = ?", (home,)
        ).fetchall()
    try:
        return msgspec.convert(rows, list[PromptMark], strict=False)
    except msgspec.ValidationError as error:
        raise DamagedStoreError(location(), error) from error


def save(home: str, marks: Sequence[PromptMark]) -> None:
    with _open() as database:
        database.executemany(
            f"INSERT OR REPLACE INTO prompts (home, {_COLUMNS}) VALUES (?{', ?' * 11})",
            ((home, *msgspec.structs.astuple(mark)) for mark in marks),
        )


def census() -> list[tuple[str, int, int]]:
    """Each home with its numbers of distinct prompts and of sessions."""
    if not location().exists():
        return []
    with _open() as database:
        return database.execute(
            "SELECT home, count(DISTINCT fingerprint), count(DISTINCT session) "
            "FROM prompts GROUP BY home ORDER BY home"
        ).fetchall()


def clear() -> None:
    """Delete the store with its salt, so that no copy of a fingerprint can be matched again."""
    location().unlink(missing_ok=True)


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(location(), _SCHEMA, FORMAT_VERSION)
