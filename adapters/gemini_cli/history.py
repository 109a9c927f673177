"""Every message of a session once, however many rows and files repeat it.

Rewinds and removals are not replayed, because the turns that they drop were paid for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clinic.adapters.common import Place, seconds
from clinic.adapters.gemini_cli import rows

CONTEXT = "<session_context>"
SUMMARY = "<state_snapshot>"
RESPONSES = ("gemini", "model")
_TYPES = ("user", "info", "error", "warning", *RESPONSES)
_AT_ONCE = 0.1  # seconds


@dataclass(slots=True)
class Entry:
    """A message, at the row that first has its usage, or else its first row."""

    at: Place
    message: rows.Message
    text: str
    is_copy: bool = False
    calls: dict[str, tuple[Place, rows.Call]] = field(default_factory=dict)
    """Each at the first row that has its result."""

    def mark_as_copy(self) -> None:
        """The client's own messages come among the copies, but are new."""
        self.is_copy = not self.text.lstrip().startswith((CONTEXT, SUMMARY))


class History:
    def __init__(self, header: rows.Row, path: str) -> None:
        self.header = header
        self.paths = [path]
        self.title = ""
        self._entries: dict[str, Entry] = {}
        self._owners: dict[str, Entry] = {}  # by the id of a call
        self._time = seconds(header.start_time)
        self._unanswered: list[Entry] = []
        self._at_a_message = False

    def entries(self) -> list[Entry]:
        entries = list(self._entries.values())
        return sorted(entries, key=lambda e: e.at["time"]) if len(self.paths) > 1 else entries

    def read(self, path: str, line: int, row: rows.Row, call_lines: Sequence[int]) -> bool:
        """Take in a row, and return whether its type is known."""
        if row.type in _TYPES and not row.id:
            raise ValueError("without an id, a message cannot be told from its repeats")
        if path not in self.paths:
            self.paths.append(path)
        follows_a_message, self._at_a_message = self._at_a_message, row.type in _TYPES
        if row.type in _TYPES:
            self._read_message(path, line, row, call_lines)
            return True
        if row.patch and follows_a_message:  # a typed prompt has a `$set` after it
            self._mark_copies()
        for message in row.update.messages if row.update else ():
            if message.id not in self._entries:
                self._add(path, line, message, ()).mark_as_copy()
            elif message.tool_calls:
                self._add(path, line, message, ())
        self.title = (row.update or row).summary or self.title
        return bool(row.session_id or row.update or row.patch or row.rewind_to)

    def _read_message(self, path: str, line: int, row: rows.Row, call_lines: Sequence[int]) -> None:
        is_new = row.id not in self._entries
        entry = self._add(path, line, row, call_lines)
        if row.type in RESPONSES:
            if isinstance(row.content, list) and not (row.model or row.tokens):
                self._mark_copies()
            self._unanswered.clear()
        elif is_new:
            self._unanswered.append(entry)

    def _mark_copies(self) -> None:
        """Compressing, or loading a saved chat, writes earlier turns again under new ids.

        They are written all at once, and their responses name no model.
        """
        for entry in self._unanswered:
            if self._time - entry.at["time"] < _AT_ONCE:
                entry.mark_as_copy()
        self._unanswered.clear()

    def _add(self, path: str, line: int, message: rows.Message, call_lines: Sequence[int]) -> Entry:
        self._time = seconds(message.timestamp) or self._time
        at = Place(path=path, line=line, time=self._time)
        entry = self._entries.get(message.id)
        if entry is None:
            entry = self._entries[message.id] = Entry(at, message, rows.text_of(message.content))
        elif message.tokens and not entry.message.tokens:
            entry.at, entry.message = at, message
        for position, call in enumerate(message.tool_calls or ()):
            call.id = call.id or f"{message.id} {position}"
            calls = self._owners.setdefault(call.id, entry).calls
            # After a resume, each of several parallel calls is given the results of them all.
            if call.id not in calls or not calls[call.id][1].result:
                own_line = call_lines[position] if position < len(call_lines) else line
                calls[call.id] = Place(path=path, line=own_line, time=self._time), call
        return entry
