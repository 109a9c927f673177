"""The requests that have no row in a transcript, such as those for a compaction's summary."""

import msgspec

from clinic.adapters.claude_code import rows
from clinic.adapters.claude_code.responses import Response
from clinic.adapters.common import Place, seconds
from clinic.records import Purpose, Request, Session


class SideFile:
    """A log of requests, with two rows for each: what was sent, and what came back."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._sent: dict[str | None, tuple[str | None, float]] = {}
        self._requests: dict[int, tuple[float, Request]] = {}
        self._project = ""

    def read(self, line: int, row: rows.Row) -> bool:
        attachment = msgspec.json.decode(row.attachment, type=rows.Attachment)
        if attachment.type != "model_call":
            return row.type in ("attachment", "user", "assistant")
        call = msgspec.json.decode(row.attachment, type=rows.ModelCall)
        at = Place(path=self._path, line=line, time=seconds(row.timestamp))
        self._project = self._project or row.cwd or ""
        if call.sent:
            self._sent[call.source] = call.sent.model, at["time"]
        if call.came:
            model, sent_at = self._sent.get(call.source, (None, at["time"]))
            call.came.model = call.came.model or model
            purpose = Purpose.COMPACTION if call.source == "compact" else Purpose.OTHER
            identity = row.uuid or f"{row.session_id} {line} {row.timestamp}"
            for request in Response(identity, purpose, at).update(call.came, at):
                self._requests[request.key] = sent_at, request
        return True

    def add_to(self, session: Session) -> None:
        """Put each request where it was made among the session's events."""
        events = session.events
        for sent_at, request in self._requests.values():
            later = (index for index, event in enumerate(events) if event.time > sent_at)
            events.insert(next(later, len(events)), request)
            session.began = session.began or sent_at
        session.project = session.project or self._project
