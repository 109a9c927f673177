"""From the places that hold one opencode session to that session."""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import msgspec

from clinic.adapters.common import hash_text
from clinic.adapters.opencode import rows
from clinic.adapters.opencode.layout import DATABASE, stored_file
from clinic.adapters.opencode.messages import KNOWN_TYPES, Located, events_of
from clinic.logs.database import is_database, split_unit
from clinic.logs.documents import Record, read_document
from clinic.logs.reader import LogReader
from clinic.records import (
    Approval,
    Compaction,
    Event,
    LogFeature,
    Plan,
    Purpose,
    Request,
    Role,
    Session,
)

_TABLE_ROW = msgspec.json.Decoder(rows.TableRow)
_EXPORT = msgspec.json.Decoder(rows.Export)
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {
    "session": msgspec.json.Decoder(rows.Info),
    "message": msgspec.json.Decoder(rows.Message),
    "part": msgspec.json.Decoder(rows.Part),
}
_ALWAYS_LOGGED = (
    LogFeature.CALLS,
    LogFeature.REJECTED_EDITS,
    LogFeature.PROMPTS,
    LogFeature.INJECTIONS,
    LogFeature.COMPACTIONS,
)
_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")
_NO_QUESTIONS = {"permission": "question", "pattern": "*", "action": "deny"}
"""`opencode run` starts a 1.x session with this rule, since nobody is there to answer."""


def parse(paths: Sequence[str], reader: LogReader) -> list[Session]:
    log = _Log(reader)
    # JSON files sort by id, and ids have wrapped around, so only their times give their order.
    from_files = []
    stores = []
    for is_file, group in groupby(paths, lambda path: stored_file(path) is not None):
        if is_file:
            from_files += log.read_files(group)
        else:
            stores += [log.read_whole(path) for path in group]
    stores.append(sorted(from_files, key=attrgetter("created")))
    return log.finish(heapq.merge(*stores, key=attrgetter("created")))


class _Entry(NamedTuple):
    """What one message leaves once its text is dropped."""

    created: float
    events: list[Event]


class _Log:
    def __init__(self, reader: LogReader) -> None:
        self.reader = reader
        self.info: Located[rows.Info] | None = None
        self.seen: set[str] = set()
        self.has_plans = False
        self.message: Located[rows.Message] | None = None
        self.parts: list[Located[rows.Part]] = []
        self.entries: list[_Entry] = []

    def read_whole(self, path: str) -> list[_Entry]:
        """Read a session in a database, or an export."""
        if is_database(split_unit(path)[0]):
            records = DATABASE.records(path, self.reader)
            self.reader.read_rows(path, _TABLE_ROW, partial(self._take, path), records)
        elif document := read_document(path, self.reader):
            for kind, group in groupby(_exported(document), itemgetter(0)):
                self._read(path, kind, [record for _kind, record in group])
        return self._drain()

    def read_files(self, paths: Iterable[str]) -> list[_Entry]:
        imported = set(self.seen)
        for path in paths:
            file = stored_file(path)
            if file is None or not imported.isdisjoint((file.id, file.owner)):
                continue
            if self.info is None and file.kind == "message":  # the session's own file is lost
                self.info = Located(path, 1, rows.Info(file.owner))
            if document := read_document(path, self.reader):
                self._read(path, file.kind, [document])
        return self._drain()

    def _read(self, path: str, kind: str, records: list[Record]) -> None:
        self.reader.read_rows(path, _DECODERS[kind], partial(self._take, path), records)

    def _take(self, path: str, line: int, row: rows.TableRow) -> bool:
        if isinstance(row, rows.Info):
            self.info = self.info or Located(path, line, row)
        elif isinstance(row, rows.Message):
            self._close_message()
            if row.id not in self.seen:
                self.seen.add(row.id)
                self.message = Located(path, line, row)
                self.parts = [Located(path, line, part) for part in row.content]
                self.has_plans |= bool(row.role)  # 2.x has the tool only if it is switched on
            return (row.role or row.type) in KNOWN_TYPES
        elif (
            self.message and row.message_id == self.message.row.id and not self.message.row.content
        ):
            self.parts.append(Located(path, line, row))
        return True

    def _close_message(self) -> None:
        if self.message and self.info:
            message, info = self.message.row, self.info.row
            events = events_of(self.message, self.parts, info, self.reader.salt)
            key = hash_text(f"opencode {message.id}")
            # A fork copies messages under new ids, but with the times that they had.
            is_copy = 0 < message.time.created < info.time.created
            for event in events:
                event.key, event.inherited = key, is_copy
            self.entries.append(_Entry(message.time.created, events))
        self.message, self.parts = None, []

    def _drain(self) -> list[_Entry]:
        self._close_message()
        entries, self.entries = self.entries, []
        return entries

    def finish(self, entries: Iterable[_Entry]) -> list[Session]:
        if self.info is None:
            return []
        info = self.info.row
        events = _with_pruning_in_place([event for entry in entries for event in entry.events])
        _estimate_freed_tokens(events)
        session = Session(
            id=info.id,
            harness="opencode",
            log=self.info.path,
            role=Role.SUBAGENT if info.parent_id else Role.MAIN,
            parent=info.parent_id or None,
            project=info.directory or info.location.directory,
            title="" if _UNTITLED.match(info.title or "") else info.title or "",
            version=info.version,
            began=info.time.created / 1000,
            provides=set(_ALWAYS_LOGGED),
            events=events,
        )
        session.provides_in_part.add(LogFeature.STARTER)  # only 1.x shows it
        if not info.parent_id and isinstance(info.permission, list):
            session.scripted = _NO_QUESTIONS in info.permission
        types = set(map(type, events))
        if Request in types:
            session.provides |= {LogFeature.USAGE, LogFeature.FINAL_OUTPUT}
        if self.has_plans or Plan in types:
            session.provides.add(LogFeature.PLANS)
        if Approval in types:  # a refusal is logged, and a yes is not
            session.provides_in_part.add(LogFeature.APPROVALS)
        return [session]


def _exported(document: Record) -> Iterator[tuple[str, Record]]:
    """Yield the records of an export, each with its kind."""
    export = _EXPORT.decode(document.data)
    yield from (("session", info) for info in document.parts([export.info]))
    for message in document.parts(export.messages):
        try:
            wrapped = _EXPORT.decode(message.data)
        except msgspec.ValidationError:  # it will be named as malformed
            wrapped = rows.Export()
        (info,) = message.parts([wrapped.info]) if len(wrapped.info) else (message,)
        yield "message", info
        yield from (("part", part) for part in message.parts(wrapped.parts))


def _with_pruning_in_place(events: list[Event]) -> list[Event]:
    """Pruning is noted on the old result, and belongs at the time when it happened."""
    pruning: list[Event] = []
    others: list[Event] = []
    for event in events:
        (pruning if type(event) is Compaction and not event.summarised else others).append(event)
    by_time = attrgetter("time")
    return (
        list(heapq.merge(others, sorted(pruning, key=by_time), key=by_time)) if pruning else events
    )


def _estimate_freed_tokens(events: list[Event]) -> None:
    """A summary frees what the context loses between the requests on either side of it."""
    context, unmeasured = 0, None
    for event in events:
        if type(event) is Compaction and event.summarised:
            unmeasured = event
        elif type(event) is Request and event.purpose is Purpose.REPLY:
            if unmeasured and context:
                unmeasured.freed_tokens = max(0, context - event.context)
            context, unmeasured = event.context, None
