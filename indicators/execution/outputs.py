"""Tool results as the model saw them: one for each call, but one for all the calls of a cell."""

from msgspec import Struct

from clinic.indicators.base import group_by
from clinic.records import Session, ToolCall


class Output(Struct):
    calls: list[ToolCall]
    chars: int

    @property
    def main(self) -> ToolCall:
        """The call that is thought to have printed most of it."""
        return max(self.calls, key=lambda call: call.chars)


def outputs(session: Session) -> list[Output]:
    """The session's own results, in order."""
    groups = group_by(filter(_was_seen, session.own(ToolCall)), lambda call: call.cell or id(call))
    return [Output(calls, sum(call.chars for call in calls)) for calls in groups.values()]


def _was_seen(call: ToolCall) -> bool:
    """Whether the log has a result that the model saw. It has none of a provider's own search."""
    return bool(call.cell or call.chars or (call.result_line and not call.nested))
