"""Waits for a person's approval, which most harnesses do not log but whose time shows in a call."""

from collections import Counter
from collections.abc import Iterable

from clinic.records import (
    Answer,
    Approval,
    Event,
    LogFeature,
    Outcome,
    Request,
    Session,
    ToolCall,
)

SHORTEST_WAIT = 10
"""Seconds. A hook or a slow disk can explain a shorter delay."""


def add_waits(session: Session, delays: Iterable[tuple[ToolCall, float]]) -> None:
    """Record the seconds before these calls began to run as estimated waits for approval.

    Only a request's sole call is taken, since one of several may have waited for another.
    """
    waits = {id(call): seconds for call, seconds in delays if call.time and seconds > SHORTEST_WAIT}
    if not waits:
        return
    sole = _sole_calls(session.events)
    logged = {id(event.call): event for event in session.events if type(event) is Approval}
    events: list[Event] = []
    for event in session.events:
        events.append(event)
        if type(event) is not ToolCall or id(event) not in waits or id(event) not in sole:
            continue
        if (approval := logged.get(id(event))) is None:
            approval = _implied_by(event)
            events.append(approval)
            session.provides_in_part.add(LogFeature.APPROVALS)
        if approval.answer is Answer.UNRECOGNISED and event.outcome is not Outcome.REFUSED:
            approval.answer = Answer.ALLOWED  # it was held up, and then it ran
        approval.time, approval.is_estimate = event.time, True
        approval.wait = event.waited = waits[id(event)]
    session.events[:] = events


def _sole_calls(events: list[Event]) -> set[int]:
    response, response_of = 0, {}
    for event in events:
        response += type(event) is Request
        if type(event) is ToolCall:
            response_of[id(event)] = response
    calls = Counter(response_of.values())
    return {call for call, response in response_of.items() if calls[response] == 1}


def _implied_by(call: ToolCall) -> Approval:
    return Approval(
        path=call.path,
        line=call.line,
        key=call.key,
        inherited=call.inherited,
        tool=call.name,
        call=call,
        answer=Answer.UNRECOGNISED,
    )
