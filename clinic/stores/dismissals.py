"""The findings that the user has dismissed, each with the reason given."""

import sqlite3
from contextlib import AbstractContextManager
from pathlib import Path

from clinic.folders import data_folder
from clinic.stores.database import transaction

FORMAT_VERSION = 1

_SCHEMA = ("CREATE TABLE dismissals (finding TEXT PRIMARY KEY, reason TEXT NOT NULL)",)


def location() -> Path:
    return data_folder() / "dismissals.sqlite"


def load() -> dict[str, str]:
    if not location().exists():
        return {}
    with _open() as database:
        return dict(database.execute("SELECT finding, reason FROM dismissals ORDER BY finding"))


def add(finding: str, reason: str) -> None:
    with _open() as database:
        database.execute("INSERT OR REPLACE INTO dismissals VALUES (?, ?)", (finding, reason))


def remove(finding: str) -> None:
    with _open() as database:
        database.execute("DELETE FROM dismissals WHERE finding = ?", (finding,))


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(location(), _SCHEMA, FORMAT_VERSION)
