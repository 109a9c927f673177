"""How many of the calls that an indicator judges have no outcome in the log."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from clinic.records import Kind, Outcome, Session, ToolCall

MAX_UNKNOWN_SHARE = 0.2


class Outcomes(NamedTuple):
    calls: int
    unknown: int

    @property
    def can_clear(self) -> bool:
        """Whether enough is known that finding nothing means something."""
        return self.unknown <= MAX_UNKNOWN_SHARE * self.calls


def outcomes_by_kind(session: Session) -> dict[Kind, Outcomes]:
    calls = session.own(ToolCall)
    unknown = Counter(call.kind for call in calls if call.outcome is Outcome.UNKNOWN)
    counts = Counter(call.kind for call in calls)
    return {kind: Outcomes(count, unknown[kind]) for kind, count in counts.items()}


def outcomes_of(kinds: Collection[Kind], sessions: Iterable[Mapping[Kind, Outcomes]]) -> Outcomes:
    """The sum over these kinds of call, in all the sessions."""
    if not kinds:  # as for most indicators
        return Outcomes(0, 0)
    calls = unknown = 0
    for by_kind in sessions:
        for kind, each in by_kind.items():
            if kind in kinds:
                calls += each.calls
                unknown += each.unknown
    return Outcomes(calls, unknown)
