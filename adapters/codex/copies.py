"""Telling a thread's own work from history that was copied into its file."""

import re

from clinic.adapters.codex import rows
from clinic.adapters.common import hash_text
from clinic.records import Event, Injection, Prompt, Request

_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}")
_IMPORTED_TURN = "external-import-turn"  # copied from another harness's log


class Copies:
    def __init__(self, events: list[Event]) -> None:
        self.file_keys: dict[str, int] = {}
        self._events = events
        self._thread = self._ancestor = ""
        self._in_copy = False
        self.has_imports = False
        self._import_start: int | None = None  # how many events precede the imported turn
        self._unordered: int | None = None  # how many events precede the first ordered turn

    def header(self, path: str, header: rows.Header) -> None:
        is_copied = path in self.file_keys
        if not self.file_keys:
            self._thread, self._in_copy = header.id, bool(header.forked_from_id)
        if is_copied or not self.file_keys:  # of the parents' headers, the oldest comes last
            self._ancestor = header.forked_from_id or header.id
        if not is_copied:
            self.file_keys[path] = hash_text(f"codex {header.id} {header.timestamp}")

    def begin_turn(self, turn: str) -> None:
        self._end_import()
        if turn.startswith(_IMPORTED_TURN):
            self.has_imports, self._import_start = True, len(self._events)
        if _TIME_ORDERED_ID.fullmatch(turn) and _TIME_ORDERED_ID.fullmatch(self._thread):
            if self._unordered is None:
                self._unordered = len(self._events)
            if self._in_copy and turn > self._thread:  # copied turns began before this thread did
                self._end_copy()

    def finish(self) -> None:
        self._end_import()
        if self._in_copy and self._unordered is not None:  # a fork that was never used
            self._end_copy()
        # Copied history is marked by now, so as a rule only a whole file can turn up twice.
        for event in self._events:
            event.key = self.file_keys.get(event.path, 0)
        self._key_by_usage(self._events[: self._unordered])

    def _end_import(self) -> None:
        if self._import_start is not None:
            for event in self._events[self._import_start :]:
                event.inherited = True
        self._import_start = None

    def _end_copy(self) -> None:
        self._in_copy = False
        for event in self._events:
            event.inherited = True

    def _key_by_usage(self, events: list[Event]) -> None:
        """Key events by usage, which is all that shows a copy where turn ids are not ordered."""
        key = hash_text(f"codex {self._ancestor}")
        unsent: list[Event] = []
        for event in events if self._ancestor else ():
            if isinstance(event, Request):
                key = hash_text(f"{key} {event.input} {event.cache_read} {event.output}")
                while unsent:
                    unsent.pop().key = key
                event.key = key
            elif isinstance(event, Prompt | Injection) or unsent:
                unsent.append(event)
            else:
                event.key = key
