"""Each request with the calls that its response made."""

from collections.abc import Iterator
from typing import NamedTuple

from clinic.records import Prompt, Purpose, Request, Session, ToolCall


class Response(NamedTuple):
    request: Request
    calls: list[ToolCall]
    turn: int
    """How many prompts came before it."""


def responses(session: Session) -> Iterator[Response]:
    """The session's own responses, without summaries and other side requests."""
    latest: Response | None = None
    turn = 0
    for event in session.own_events:
        if type(event) is Request and event.purpose is Purpose.REPLY:
            if latest:
                yield latest
            latest = Response(event, [], turn)
        elif type(event) is ToolCall and latest and latest.turn == turn:
            latest.calls.append(event)
        elif type(event) is Prompt:
            turn += 1
    if latest:
        yield latest
