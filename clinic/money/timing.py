"""Where a session's time went, with overlaps counted once and the user's absence left out."""

from collections import defaultdict
from collections.abc import Iterator
from enum import StrEnum

from clinic.records import (
    Approval,
    Kind,
    Outcome,
    Prompt,
    Request,
    Retry,
    Session,
    SkillUse,
    ToolCall,
)

ABSENT_AFTER = 15 * 60
"""Seconds after which one wait is taken to mean that the person left, or the machine slept."""

# These take no time of their own, so a slow one was waiting for an approval that is not logged.
_INSTANT_KINDS = (Kind.READ, Kind.EDIT, Kind.PLAN, Kind.SKILL)
_INSTANT_SECONDS = 10


class Activity(StrEnum):
    """The rows of the time ledger. Of two at once, the one declared first gets the time."""

    APPROVALS = "approvals"
    RETRIES = "retries"
    MODEL = "model"
    TOOLS = "tools"


def running_time(call: ToolCall) -> float:
    """How long a call ran, without the time that was a person's."""
    seconds = call.ended - call.time - call.waited if call.time else 0
    if call.kind is Kind.ASK or call.outcome is Outcome.REFUSED:
        return 0
    limit = _INSTANT_SECONDS if call.kind in _INSTANT_KINDS else ABSENT_AFTER
    return seconds if 0 < seconds <= limit else 0


def waiting_time(approval: Approval) -> float:
    """How long the agent stood still for an answer, until the person is taken to have left."""
    return min(approval.wait or 0, ABSENT_AFTER)


def time_spent(session: Session) -> dict[Activity, float]:
    edges = sorted(
        edge
        for activity, start, seconds in _intervals(session)
        if start and 0 < seconds <= ABSENT_AFTER
        for edge in ((start, 1, activity), (start + seconds, -1, activity))
    )
    spent: defaultdict[Activity, float] = defaultdict(float)
    under_way = dict.fromkeys(Activity, 0)
    last = 0.0
    for moment, change, activity in edges:
        for current, count in under_way.items():
            if count:
                spent[current] += moment - last
                break
        under_way[activity] += change
        last = moment
    return dict(spent)


def _intervals(session: Session) -> Iterator[tuple[Activity, float, float]]:
    ready = 0.0  # since when the model has had something to answer
    for event in session.own_events:
        if type(event) is Request:
            yield Activity.MODEL, ready, event.time - ready
            ready = 0
        elif type(event) is ToolCall:
            yield Activity.TOOLS, event.time + event.waited, running_time(event)
            ready = max(ready, event.ended)
        elif type(event) is Prompt:
            ready = event.time
        elif type(event) is SkillUse:  # a typed command begins a turn as a prompt does
            ready = max(ready, event.time)
        elif type(event) is Approval:
            yield Activity.APPROVALS, event.time, waiting_time(event)
        elif type(event) is Retry:
            yield Activity.RETRIES, event.time, event.delay or 0
