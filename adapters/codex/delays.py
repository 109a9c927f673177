"""How long commands that asked a person to leave the sandbox were held up before they ran."""

import re
from collections.abc import Iterator

from clinic.adapters.codex import rows
from clinic.adapters.codex.operations import Operation
from clinic.records import Approval, Outcome, ToolCall

# A cell's own "Wall time" has no colon, and includes the wait.
_WALL_TIME = re.compile(
    r'(?:^Wall time: |"wall_time_seconds":\s*)(\d{1,9}(?:\.\d+)?)', re.MULTILINE
)
_HEADER_CHARS = 200


class Delays:
    def __init__(self) -> None:
        self._ran: dict[Operation, float] = {}

    def output(self, operation: Operation, parts: list[str]) -> None:
        if _asks_a_person(operation):
            if operation.call.outcome is Outcome.REFUSED:
                self._ran[operation] = 0
            elif said := _WALL_TIME.search("\n".join(part[:_HEADER_CHARS] for part in parts[:2])):
                self._ran[operation] = float(said[1])

    def item(self, operation: Operation, item: rows.Item) -> None:
        if _asks_a_person(operation) and isinstance(item.duration, rows.Duration):
            self._ran.setdefault(operation, item.duration.secs + item.duration.nanos / 1e9)

    def __iter__(self) -> Iterator[tuple[ToolCall, float]]:
        for operation, ran in self._ran.items():
            call = operation.call
            if call.outcome is not Outcome.CANCELLED:
                yield call, call.ended - call.time - ran


def _asks_a_person(operation: Operation) -> bool:
    approval = operation.events[-1]
    return isinstance(approval, Approval) and not approval.automatic
