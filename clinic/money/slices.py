"""What a session spent, in slices of time that add up to any day, week or window."""

from bisect import bisect

from msgspec import Struct

from clinic import redact
from clinic.money.bill import PricedSession
from clinic.records import LimitReached, Prompt, QuotaReading, Request

_QUARTER_HOUR = 900


class Slice(Struct, array_like=True, gc=False):
    """Requests that share a model, a branch, a turn, a window and a quarter of an hour.

    In every time zone a day begins on a quarter of an hour, and a fork copies whole turns. So a
    slice belongs to one day, and is either a copy or not.
    """

    time: float  # of its first request; 0 if the log has none
    key: int  # that request's, which a copy of it shares
    model: str
    requests: int = 0
    requests_unpriced: int = 0
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    usd: float = 0
    branch: str = ""  # if it is not the session's


def slices_of(session: PricedSession) -> list[Slice]:
    ends: list[QuotaReading | LimitReached] = [
        *session.own(QuotaReading),
        *session.own(LimitReached),
    ]
    resets = sorted({event.resets for event in ends})
    slices: dict[tuple[int, float, int, str, str], Slice] = {}
    turn = 0
    for event in session.own_events:
        if type(event) is Prompt:
            turn += 1
        elif type(event) is Request:
            quarter, window = event.time // _QUARTER_HOUR, bisect(resets, event.time)
            place = turn, quarter, window, event.model, event.branch
            if (own := slices.get(place)) is None:
                own = slices[place] = Slice(event.time, event.key, event.model)
                if event.branch != session.branch:
                    own.branch = redact.label(event.branch)
            charge = session.bill.charge(event)
            own.requests += 1
            own.requests_unpriced += charge.rates is None
            own.input += event.input
            own.output += event.output
            own.cache_read += event.cache_read
            own.cache_write += event.cache_write
            own.usd += charge.usd
    return list(slices.values())
