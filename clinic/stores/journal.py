"""The changes that `apply` and `install` made, and private copies of each file before and after."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from clinic.folders import data_folder
from clinic.paths import below
from clinic.stores.database import DamagedStoreError, transaction

FORMAT_VERSION = 1

_SCHEMA = ("CREATE TABLE changes (id INTEGER PRIMARY KEY, entry TEXT NOT NULL)",)


class ChangedFile(Struct, frozen=True):
    path: str
    backup: str
    """Empty if the change created the file."""
    before: str
    """The SHA-256 of its bytes, or empty if there was no file; likewise `after`."""
    after: str
    new_folders: list[str] = []
    """Those that were made for it, innermost first."""
    result: str = ""
    """A copy of the file as the change left it. Version 0.1.0 kept none."""


class WrittenLine(Struct, frozen=True, kw_only=True):
    """A line of an instruction file, with what it is judged by."""

    indicator: str
    harness: str
    """Empty if it is for all."""
    repo: str
    root: str
    text: str
    wrong: str = ""
    """The name that `text` replaced, if it is a correction."""
    stops: str = ""
    """The hash of the one thing that it is to stop; empty for all that its indicator finds."""
    findings: tuple[str, ...] = ()

    def reaches(self, harness: str, repo: str, folder: str) -> bool:
        """Whether a session had the line. A repository's key changes when it gets a remote."""
        is_inside = repo == self.repo or below(folder, self.root) is not None
        return is_inside and self.harness in ("", harness)


class Change(Struct, kw_only=True):
    id: int = 0
    """Counts up from 1; `recording` gives it."""
    time: datetime
    prescription: str
    indicator: str
    harness: str
    home: str
    title: str
    files: list[ChangedFile] = []
    lines: list[WrittenLine] = []
    undone: datetime | None = None
    unfinished: bool = False
    """True while its files are being written, and for good if the process is killed meanwhile."""

    @property
    def answers_a_finding(self) -> bool:
        """False for what `clinic install` made, which has no figure to be judged by."""
        return bool(self.indicator or self.lines)

    @property
    def indicators(self) -> set[str]:
        return {line.indicator for line in self.lines} or {self.indicator}


def location() -> Path:
    return data_folder() / "journal.sqlite"


def backup_folder(change: Change) -> Path:
    return data_folder() / "backups" / str(change.id)


def load() -> list[Change]:
    """Oldest first. Raises a `ClinicError` if the journal is damaged or out of reach."""
    if not location().exists():
        return []
    with _open() as database:
        rows = database.execute("SELECT entry FROM changes ORDER BY id").fetchall()
    try:
        return [msgspec.json.decode(entry, type=Change) for (entry,) in rows]
    except (msgspec.DecodeError, TypeError) as error:
        raise DamagedStoreError(location(), error) from error


@contextmanager
def recording(change: Change) -> Iterator[None]:
    """Save a change as the block leaves it, unless the block raises. Other runs wait meanwhile."""
    with _open() as database:
        database.execute("BEGIN IMMEDIATE")
        if not change.id:
            (change.id,) = database.execute("SELECT ifnull(max(id), 0) + 1 FROM changes").fetchone()
            while backup_folder(change).exists():  # of a run that was killed
                change.id += 1
        yield
        entry = msgspec.json.encode(change).decode()
        database.execute("INSERT OR REPLACE INTO changes VALUES (?, ?)", (change.id, entry))


def discard(change: Change) -> None:
    """Forget a change that came to nothing."""
    with _open() as database:
        database.execute("DELETE FROM changes WHERE id = ?", (change.id,))
        shutil.rmtree(backup_folder(change), ignore_errors=True)


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(location(), _SCHEMA, FORMAT_VERSION)
