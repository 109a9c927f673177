"""How a session's context grew, and what befell it on the way."""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import groupby
from math import ceil

import msgspec
from msgspec import Raw, Struct

from clinic.families import families
from clinic.indicators.failures import went_wrong
from clinic.money.bill import PricedSession
from clinic.records import Compaction, Purpose, Request, ToolCall
from clinic.report import IndicatorResult, Mark, MarkKind, SessionSummary, Timeline

_MIN_REQUESTS = 5
_MAX_POINTS = 120
_MAX_MARKS_OF_A_KIND = 20
MIN_REBUILT_TOKENS = 10_000
_MIN_FAILURES_IN_A_ROW = 3
_SESSIONS_OF_A_KIND = 3


class _Trace(Struct, array_like=True):
    requests: int
    context: list[int]
    marks: list[Mark]


def trace(session: PricedSession) -> Raw:
    """A timeline, left encoded as few are ever read; None for a very short session."""
    return Raw(msgspec.msgpack.encode(_trace(session, _MIN_REQUESTS)))


def timeline_of(summary: SessionSummary, session: PricedSession) -> Timeline | None:
    """The timeline of any session that has the two requests which make a line."""
    found = _trace(session, least_requests=2)
    return Timeline(session=summary, **msgspec.structs.asdict(found)) if found else None


def _trace(session: PricedSession, least_requests: int) -> _Trace | None:
    sizes: list[int] = []
    marks: list[Mark] = []
    calls: list[tuple[int, ToolCall]] = []
    for event in session.own_events:
        if type(event) is ToolCall:
            calls.append((max(1, len(sizes)), event))
        elif type(event) is Request and event.purpose is Purpose.REPLY and event.context:
            sizes.append(event.context)
            if (rebuilt := session.bill.charge(event).rebuilt_tokens) >= MIN_REBUILT_TOKENS:
                marks.append(Mark(MarkKind.CACHE_REBUILD, len(sizes), rebuilt, event.locator))
        elif type(event) is Compaction and event.summarised:
            freed = event.freed_tokens or 0
            marks.append(Mark(MarkKind.COMPACTION, max(1, len(sizes)), freed, event.locator))
    if len(sizes) < least_requests:
        return None
    marks += _runs_of_failures(calls)
    step = ceil(len(sizes) / _MAX_POINTS)
    context = [max(sizes[start : start + step]) for start in range(0, len(sizes), step)]
    return _Trace(len(sizes), context, _largest(marks))


def choose_timelines(
    sessions: Sequence[SessionSummary], traces: Sequence[Raw], results: Sequence[IndicatorResult]
) -> list[Timeline]:
    """The dearest sessions with their subagents, then those with most findings and failed calls."""
    findings = Counter(
        finding.sessions[0]
        for result in results
        for finding in result.findings
        if len(finding.sessions) == 1 and not finding.dismissed
    )
    trace_of = {(s.log, s.id): data for s, data in zip(sessions, traces, strict=True)}
    dearest = sorted(
        families(sessions),
        key=lambda family: (-sum(s.cost_usd for s in family), -sum(s.tokens for s in family)),
    )
    troubled = sorted(
        (family for family in dearest if findings[family[0].id] or family[0].tool_errors),
        key=lambda family: (-findings[family[0].id], -family[0].tool_errors),
    )
    chosen: dict[tuple[str, str], Timeline] = {}
    for ranking in (dearest, troubled):
        full = len(chosen) + _SESSIONS_OF_A_KIND
        for head, *subagents in ranking:
            if len(chosen) == full:
                break
            key = head.log, head.id
            if found := msgspec.msgpack.decode(trace_of[key], type=_Trace | None):
                fields = msgspec.structs.asdict(found)
                chosen.setdefault(key, Timeline(session=head, subagents=subagents, **fields))
    return list(chosen.values())


def _runs_of_failures(calls: Sequence[tuple[int, ToolCall]]) -> Iterator[Mark]:
    for failed, group in groupby(calls, key=lambda pair: went_wrong(pair[1])):
        if failed and len(run := list(group)) >= _MIN_FAILURES_IN_A_ROW:
            request, first = run[0]
            yield Mark(MarkKind.FAILURES, request, len(run), first.locator)


def _largest(marks: Sequence[Mark]) -> list[Mark]:
    kinds = ([mark for mark in marks if mark.kind is kind] for kind in MarkKind)
    kept = (nlargest(_MAX_MARKS_OF_A_KIND, same, key=lambda mark: mark.size) for same in kinds)
    return sorted((mark for same in kept for mark in same), key=lambda mark: mark.request)
