"""A summary of each of the user's sessions, which outlives its log. It holds no conversation text.

The format is for ever, so it shares no struct with the cache or the report.
"""

import sqlite3
import struct
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from clinic.folders import data_folder
from clinic.stores.database import DamagedStoreError, transaction

FORMAT_VERSION = 1
OFF_SWITCH = "AGENT_CLINIC_NO_HISTORY"

_SCHEMA = ("CREATE TABLE sessions (key TEXT PRIMARY KEY, entry TEXT NOT NULL)",)

LAST_MOMENT = 253_402_300_800
Moment = Annotated[float, Meta(ge=0, lt=LAST_MOMENT)]
"""Seconds since the epoch, up to the last that a date can hold."""
WindowName = Literal["five_hour", "weekly", "other"]


class Spent(Struct, array_like=True, gc=False):
    """The requests to one model within a quarter of an hour and one turn."""

    time: Moment
    key: int
    """A hash of the id of the first request or of its log, by which a fork's copy is recognised."""
    model: str
    requests: int
    requests_unpriced: int
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    cost_usd: float
    branch: str = ""
    """Empty if it is the session's."""


class StoredLimit(Struct, array_like=True, gc=False):
    """A request that a limit refused, or work that went on in a full window."""

    window: WindowName
    resets: Moment
    time: Moment
    requests_beyond: int


class StoredReading(Struct, array_like=True, gc=False):
    allowance: str
    window: WindowName
    percent: float
    resets: Moment
    time: Moment


class Entry(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One session's own work. A subagent has an entry of its own."""

    folder: str
    """The harness's log folder, which tells its profiles apart."""
    harness: str
    id: str
    role: Literal["main", "subagent", "auxiliary"] = "main"
    parent: str | None = None
    project: str = ""
    repo: str = ""
    """The key of its repository. Version 0.1.0 stored none."""
    branch: str = ""
    version: str = ""
    model: str = ""
    started: Moment
    ended: Moment
    requests: int = 0
    requests_unpriced: int = 0
    requests_without_final_output: int = 0
    prompts: int = 0
    calls: int = 0
    """The tool calls with a known outcome."""
    failed_calls: int = 0
    cost_usd: float = 0
    rebuild_usd: float | None = None
    """What cache rebuilds cost; None if the session used no cache."""
    spending: list[Spent] = []
    """It can include a fork's copies. Version 0.1.0 stored none, nor branch, limits or quota."""
    limits: list[StoredLimit] = []
    quota: list[StoredReading] = []
    found: dict[str, bool] = {}
    """Whether a rule had a finding here, for each rule that could judge the session."""
    used: dict[str, list[str]] = {}
    """The names of the servers (A1) and skills (A2) that it used, where that is logged."""
    met: dict[str, list[str]] = {}
    """Hashes of the single things, such as one failure, that it ran into, by indicator."""
    comparable: bool = True
    """False if the counts are of a part of the session, or include another session's work."""
    landmarks: bytes = b""
    """Hashes of some of its events, eight bytes each, by which a fork's copy is recognised."""

    @property
    def landmark_keys(self) -> tuple[int, ...]:
        return struct.unpack_from(f">{len(self.landmarks) // 8}Q", self.landmarks)

    @property
    def key(self) -> str:
        return f"{self.harness}\t{self.id}\t{self.folder}"


def location() -> Path:
    return data_folder() / "history.sqlite"


def load() -> list[Entry]:
    if not location().exists():
        return []
    with _open() as database:
        rows = database.execute("SELECT entry FROM sessions ORDER BY key").fetchall()
    decode = msgspec.json.Decoder(Entry).decode
    try:
        return [decode(entry) for (entry,) in rows]
    except (msgspec.DecodeError, TypeError, UnicodeError) as error:
        raise DamagedStoreError(location(), error) from error


def save(entries: Collection[Entry]) -> None:
    with _open() as database:
        database.executemany(
            "INSERT OR REPLACE INTO sessions VALUES (?, ?)",
            ((entry.key, msgspec.json.encode(entry).decode()) for entry in entries),
        )


def clear() -> None:
    location().unlink(missing_ok=True)


def _open() -> AbstractContextManager[sqlite3.Connection]:
    return transaction(location(), _SCHEMA, FORMAT_VERSION)
