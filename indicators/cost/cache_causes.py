"""Why a request paid again for what was cached, as far as one session's log can tell."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from clinic.money import model_ids
from clinic.money.bill import Place, PricedSession
from clinic.records import (
    Approval,
    CacheMiss,
    Compaction,
    Injection,
    Prompt,
    Purpose,
    Request,
    SkillUse,
    ToolCall,
    ToolSurface,
)

SHORT_LIFETIME = 300
LONG_LIFETIME = 3600

# What can come between two requests. Any other event is the name of a tool that was called.
ANYTHING, PROMPT, SKILL = "(anything)", "(prompt)", "(skill)"


class Cause(StrEnum):
    IDLE = "idle"
    APPROVAL = "approval"
    MODEL_SWITCH = "model_switch"
    EFFORT_CHANGE = "effort_change"
    LIFETIME_CHANGE = "lifetime_change"
    TOOL_CHANGE = "tool_change"
    SYSTEM_CHANGE = "system_change"
    HISTORY_CHANGE = "history_change"
    COMPACTION = "compaction"
    SUSPECTED = "suspected"  # only all sessions together can show this one
    UNKNOWN = "unknown"


_STATED = {
    CacheMiss.MODEL: Cause.MODEL_SWITCH,
    CacheMiss.TOOLS: Cause.TOOL_CHANGE,
    CacheMiss.SYSTEM: Cause.SYSTEM_CHANGE,
    CacheMiss.MESSAGES: Cause.HISTORY_CHANGE,
}


class Rebuild(Struct, array_like=True):
    locator: str
    cause: Cause
    place: Place
    usd: float
    pause: float  # seconds between the sending of the previous request and of this one
    between_turns: bool
    follows: list[str]  # the events since the previous request
    follows_a_copy: bool  # whose times may be those of the copying

    @property
    def tokens(self) -> int:
        return self.place.tokens


class Caching(Struct, array_like=True):
    rebuilds: list[Rebuild]
    chances: dict[str, int]
    """By event, the requests after it that had a cache to lose and no known reason to lose it."""
    lifetime: int  # of its last write; 0 if it made none


class _Gap(Struct):
    """What happened between two requests."""

    events: set[str]
    ready: float = 0  # when the last input of the second was there, and so when it was sent
    waited: float = 0  # for an approval
    has_calls: bool = False
    change: Cause | None = None


def caching_of(session: PricedSession, min_tokens: int) -> Caching:
    rebuilds = []
    chances: list[str] = []
    previous: Request | None = None
    written_for, sent_before = 0, 0.0
    for gap, request in _requests(session):
        sent = min(gap.ready or request.time, request.time)
        if previous and not request.inherited:
            pause = max(0, sent - sent_before) if sent_before else 0
            cause = _cause(previous, gap, request, pause, written_for)
            if cause is Cause.UNKNOWN and previous.cache_read + previous.cache_write >= min_tokens:
                chances += gap.events
            charge = session.bill.charge(request)
            if charge.rebuilt_tokens >= min_tokens:
                rebuilds.append(
                    Rebuild(
                        request.locator,
                        cause,
                        session.bill.place(request),
                        charge.rebuild_usd,
                        pause,
                        between_turns=not (gap.has_calls or gap.events.isdisjoint({PROMPT, SKILL})),
                        follows=sorted(gap.events),
                        follows_a_copy=previous.inherited,
                    )
                )
        previous, sent_before, written_for = request, sent, _written_for(request) or written_for
    return Caching(rebuilds, dict(Counter(chances)), written_for)


def _requests(session: PricedSession) -> Iterator[tuple[_Gap, Request]]:
    gap = _Gap({ANYTHING})
    surface: ToolSurface | None = None
    for event in session.events:
        if type(event) is ToolCall:
            gap.ready, gap.waited = max(gap.ready, event.ended), max(gap.waited, event.waited)
            gap.events.add(event.name)
            gap.has_calls = True
        elif type(event) is Request and event.purpose is Purpose.REPLY and event.context:
            yield gap, event
            gap = _Gap({ANYTHING})
        elif type(event) in (Prompt, Injection):
            gap.ready = max(gap.ready, event.time)
            gap.events.update([PROMPT] if type(event) is Prompt else ())
        elif type(event) is Approval and not event.automatic:
            gap.waited = max(gap.waited, event.wait or 0)
        elif type(event) is SkillUse:
            gap.events.add(SKILL)
        elif type(event) is Compaction:
            gap.change = Cause.COMPACTION
        elif type(event) is ToolSurface:
            if surface and surface.tools != event.tools:
                gap.change = gap.change or Cause.TOOL_CHANGE
            surface = event


def _cause(previous: Request, gap: _Gap, request: Request, pause: float, written_for: int) -> Cause:
    """What would empty the cache here. A change comes first: no lifetime would have helped."""
    if request.model != previous.model:
        return Cause.MODEL_SWITCH
    has_expired = pause > (model_ids.cache_lifetime(request.model) or written_for or SHORT_LIFETIME)
    # After a summary only the start-up context counts, which a pause loses in any case.
    if gap.change and not (has_expired and gap.change is Cause.COMPACTION):
        return gap.change
    if _differ(request.effort, previous.effort) or _is_fast(request) != _is_fast(previous):
        return Cause.EFFORT_CHANGE
    if request.cache_miss:
        return _STATED[request.cache_miss]
    if has_expired:
        return Cause.APPROVAL if gap.waited > pause / 2 else Cause.IDLE
    return Cause.LIFETIME_CHANGE if _differ(written_for, _written_for(request)) else Cause.UNKNOWN


def _differ(one: object, other: object) -> bool:
    return bool(one and other and one != other)


def _is_fast(request: Request) -> bool:
    return request.tier == "fast"


def _written_for(request: Request) -> int:
    if not request.cache_write:
        return 0
    return LONG_LIFETIME if request.cache_write_1h else SHORT_LIFETIME
