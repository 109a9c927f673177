"""A plan's quota: what each session saw of it, and the limits that were reached in all of them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import dropwhile
from math import inf

from msgspec import Struct

from clinic.records import LimitReached, QuotaReading, Request, Session, Window
from clinic.report import ReachedLimit, SessionSummary

RESET_DRIFT = 900
"""Seconds by which the logged end of one window can move."""


class Reading(Struct, frozen=True, array_like=True, gc=False):
    """How full a window was. It says nothing of the time after `resets`."""

    allowance: str
    window: Window
    percent: float
    resets: float  # 0 if it is not logged
    time: float
    line: int


class Hit(Struct, frozen=True, array_like=True, gc=False):
    """A sign that a limit was reached: a refusal, or work that went on in a full window."""

    window: Window
    resets: float
    time: float
    locator: str
    requests_beyond: int = 0  # made in the full window; 0 for a refusal


class Quota(Struct, frozen=True, array_like=True):
    """What a session's analysis keeps. A reading is kept only where it differs from the last."""

    readings: list[Reading]
    hits: list[Hit]


class Limit(Struct):
    """One window that was used up, with every sign of it, oldest first."""

    signs: list[tuple[SessionSummary, Hit]]

    @property
    def session(self) -> SessionSummary:
        return self.signs[0][0]

    @property
    def first(self) -> Hit:
        return self.signs[0][1]

    @property
    def refusals(self) -> int:
        return sum(not hit.requests_beyond for _session, hit in self.signs)

    def published(self) -> ReachedLimit:
        first = self.first
        return ReachedLimit(
            harness=self.session.harness,
            window=first.window,
            locator=first.locator,
            reached=datetime.fromtimestamp(first.time, UTC) if first.time else None,
            resets=datetime.fromtimestamp(first.resets, UTC) if first.resets else None,
            refusals=self.refusals,
        )

    def covers(self, session: SessionSummary, hit: Hit) -> bool:
        first = self.first
        if (session.home, session.harness) != (self.session.home, self.session.harness):
            return False
        if hit.window not in (first.window, Window.OTHER):
            return False
        if hit.resets and first.resets:
            return abs(hit.resets - first.resets) <= RESET_DRIFT
        length = first.window.seconds or Window.FIVE_HOUR.seconds
        return hit.time < (first.resets or first.time + length)


def quota_of(session: Session) -> Quota:
    readings = session.own(QuotaReading)
    return Quota(
        [Reading(r.allowance, r.window, r.percent, r.resets, r.time, r.line) for r in readings],
        hits_of(session),
    )


def hits_of(session: Session) -> list[Hit]:
    refusals = (Hit(e.window, e.resets, e.time, e.locator) for e in session.own(LimitReached))
    return [*_overruns(session), *refusals]


def limits_reached(seen: Iterable[tuple[SessionSummary, Iterable[Hit]]]) -> list[Limit]:
    """Each limit once, oldest first, however many prompts and sessions ran into it."""
    limits: list[Limit] = []
    signs = ((session, hit) for session, hits in seen for hit in hits)
    for sign in sorted(signs, key=lambda sign: (sign[1].time, sign[1].locator)):
        if known := next((limit for limit in reversed(limits) if limit.covers(*sign)), None):
            known.signs.append(sign)
        else:
            limits.append(Limit([sign]))
    return limits


def _overruns(session: Session) -> Iterator[Hit]:
    """The full windows in which requests went on, as they do on credits.

    A reading is logged once, so that of a fork, or of a period's start, may be an inherited one.
    """
    latest: dict[tuple[str, Window], QuotaReading] = {}
    for reading in (event for event in session.events if type(event) is QuotaReading):
        last = latest.get((reading.allowance, reading.window))
        latest[reading.allowance, reading.window] = reading
        was_full = last and last.is_full and reading.time < (last.resets or inf)
        if reading.is_full and not was_full and (requests := _requests_after(reading, session)):
            sign = requests[0] if reading.inherited else reading
            yield Hit(reading.window, reading.resets, sign.time, sign.locator, len(requests))


def _requests_after(full: QuotaReading, session: Session) -> list[Request]:
    """The session's own requests that followed a reading before its window had room again."""
    requests = []
    for event in dropwhile(lambda event: event is not full, session.events):
        if event.time >= (full.resets or inf):
            break
        if type(event) is Request and not event.inherited:
            requests.append(event)
        has_room = type(event) is QuotaReading and (
            (event.allowance, event.window, event.is_full) == (full.allowance, full.window, False)
        )
        if has_room:  # it was reset early, and this reading came with the last request
            return requests[:-1]
    return requests
