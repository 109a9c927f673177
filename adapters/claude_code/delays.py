"""How long calls were held up before they ran, in the permission modes that ask a person."""

from bisect import bisect
from collections.abc import Iterator

from clinic.adapters.claude_code import rows
from clinic.adapters.common import seconds
from clinic.records import Approval, Kind, Outcome, Session, ToolCall

_ASKS_BEFORE = {
    "default": (Kind.EDIT, Kind.SHELL),
    "plan": (Kind.EDIT, Kind.SHELL),
    "acceptEdits": (Kind.SHELL,),
}
_QUIET_SECONDS = 3  # a command that runs for longer reports its progress


class Delays:
    """What one log file says about the permission mode, and about when its commands began."""

    def __init__(self) -> None:
        self._modes: list[tuple[float, str]] = []
        self._timestamp: str | float | None = None
        self._began: dict[str | None, float] = {}  # by call id
        self._reporting: set[str | float | None] = set()  # the versions that log progress
        self._results: dict[int, tuple[str | None, str | float | None]] = {}  # id and version

    def read(self, line: int, row: rows.Row) -> None:
        self._timestamp = row.timestamp or self._timestamp
        if isinstance(row.permission_mode, str):
            self._modes.append((seconds(self._timestamp), row.permission_mode))
        if isinstance(row.data, rows.Progress) and row.data.type == "bash_progress":
            self._reporting.add(row.version)
            if isinstance(elapsed := row.data.elapsed_time_seconds, int | float):
                self._began.setdefault(row.parent_tool_use_id, seconds(row.timestamp) - elapsed)
        # A client that logs its decisions also logs each question, so none is to be inferred.
        elif row.type == "user" and not row.permission_decision:
            content = row.message.content if isinstance(row.message, rows.Message) else None
            if isinstance(content, list) and content and isinstance(content[0], rows.Block):
                self._results[line] = content[0].tool_use_id, row.version

    def of(self, session: Session, callers: "Delays") -> Iterator[tuple[ToolCall, float]]:
        """Each call that a person may have held up. A subagent runs in its caller's mode."""
        modes = sorted(self._modes or callers._modes, key=lambda mode: mode[0])
        asked = {id(event.call) for event in session.events if type(event) is Approval}
        for call in session.events:
            if type(call) is not ToolCall or call.outcome is Outcome.CANCELLED:
                continue
            if id(call) in asked:
                yield call, self._delay(call)
            elif call.result_line in self._results and call.outcome is not Outcome.REFUSED:
                later = bisect(modes, call.time, key=lambda mode: mode[0])
                mode = modes[later - 1][1] if later else "" if session.scripted else "default"
                if call.kind in _ASKS_BEFORE.get(mode, ()):
                    yield call, self._delay(call)

    def _delay(self, call: ToolCall) -> float:
        if call.kind is Kind.EDIT or call.outcome is Outcome.REFUSED:  # no time of their own
            return call.ended - call.time
        call_id, version = self._results.get(call.result_line, (None, None))
        if call.kind is not Kind.SHELL or call_id is None or version not in self._reporting:
            return 0
        return min(self._began.get(call_id, call.ended - _QUIET_SECONDS), call.ended) - call.time
