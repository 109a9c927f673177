"""Cutting a session into turns, at its prompts, and putting its findings in their places."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import pairwise

from msgspec.structs import replace

from clinic import redact
from clinic.indicators.base import group_by
from clinic.indicators.failures import describe, describe_failure, went_wrong
from clinic.locators import Locator, locate
from clinic.money.bill import PricedSession
from clinic.money.timing import ABSENT_AFTER
from clinic.pipeline.timeline import MIN_REBUILT_TOKENS
from clinic.pipeline.titles import Opener, openers, typed_text
from clinic.provenance import as_path
from clinic.records import (
    Compaction,
    Event,
    Kind,
    Outcome,
    Purpose,
    Request,
    Role,
    Session,
    ToolCall,
)
from clinic.report import Evidence, Finding, SessionSummary
from clinic.stories import Setback, Sighting, Turn

_LONGEST_STRETCH = 5


class Turns:
    """The turns of a session. A subagent counts whole in the turn in which it began."""

    def __init__(
        self,
        session: PricedSession,
        subagents: Sequence[SessionSummary],
        read: Mapping[str, Session],
    ) -> None:
        """`read` has, by id, the subagents whose logs are still there."""
        self._session, self._read = session, read
        starters = openers(session.own_events)
        self._openers = {id(each): each for each in starters}
        self._events = _cut(session.own_events, starters)
        self._subagents: list[list[SessionSummary]] = [[] for _events in self._events]
        # A session can be spread over several files, so each has its own lines.
        self._marks: dict[str, list[tuple[int, int]]] = {session.log: []}
        for number, events in enumerate(self._events):
            self._mark(events, number)
        starts = [next(iter(self._times(events)), 0) for events in self._events[1:]]
        for agent in subagents:
            number = bisect_right(starts, agent.started.timestamp() if agent.started else 0)
            self._subagents[number].append(agent)
            self._mark(read[agent.id].own_events if agent.id in read else (), number)
        for marks in self._marks.values():
            marks.sort()

    def told(
        self, found: Iterable[tuple[Sighting, Finding]], zone: tzinfo
    ) -> tuple[list[Turn], list[Sighting]]:
        """The turns with their findings, and the findings that belong to none of them."""
        turns = [
            self._turn(*pair, zone) for pair in zip(self._events, self._subagents, strict=True)
        ]
        elsewhere = []
        for sighting, finding in found:
            costliest: dict[int, Evidence] = {}
            for evidence in finding.evidence:
                if (number := self._number_at(evidence.locator)) is not None:
                    costliest.setdefault(number, evidence)
            if not costliest:
                elsewhere.append(sighting)
            for order, (number, evidence) in enumerate(costliest.items()):
                summary = evidence.note if order or not sighting.summary else sighting.summary
                turns[number].findings.append(
                    replace(sighting, summary=summary, locator=evidence.locator)
                )
        return turns, elsewhere

    def _mark(self, events: Iterable[Event], number: int) -> None:
        for event in events:
            self._marks.setdefault(event.path, []).append((event.line, number))

    def _number_at(self, locator: str) -> int | None:
        place = Locator.parse(locator)
        if (marks := self._marks.get(place.path)) is None:
            return None
        before = bisect_right(marks, place.first, key=lambda mark: mark[0])
        return marks[max(before - 1, 0)][1] if marks else 0

    def _times(self, events: Iterable[Event]) -> list[float]:
        """When the prompt was typed, each request was answered, and each call began and ended."""
        times = []
        for event in events:
            if type(event) is ToolCall:
                times += [event.time, event.ended]
            elif type(event) is Request or id(event) in self._openers:
                times.append(event.time)
        return list(filter(None, times))

    def _turn(self, events: list[Event], agents: list[SessionSummary], zone: tzinfo) -> Turn:
        prompt = next((self._openers[id(e)] for e in events if id(e) in self._openers), None)
        requests = [event for event in events if type(event) is Request]
        own_calls = [event for event in events if type(event) is ToolCall]
        theirs = [self._read[agent.id] for agent in agents if agent.id in self._read]
        calls = own_calls + [call for agent in theirs for call in agent.own(ToolCall)]
        failed = list(filter(went_wrong, calls))
        refused = [call for call in calls if call.outcome is Outcome.REFUSED]
        edits = (c for c in calls if c.kind is Kind.EDIT and c.outcome is Outcome.OK)
        charges, times = self._session.bill.charges(requests), self._times(events)
        began, ended = (times[0], max(times)) if times else (0, 0)
        times += [time for agent in theirs for time in self._times(agent.own_events)]
        path = next((each.path for each in (prompt, *events) if each), self._session.log)
        lines = [event.line for event in events if event.path == path] or [1]
        last_line = max(lines + [call.result_line for call in own_calls if call.path == path])
        return Turn(
            locator=locate(path, prompt.line if prompt else min(lines), last_line),
            prompt=typed_text(prompt) if prompt else "",
            started=datetime.fromtimestamp(began, zone) if began else None,
            seconds=ended - began,
            paused_seconds=_paused(time for time in times if began <= time <= ended),
            cost_usd=sum(each.usd for each in charges) + sum(each.cost_usd for each in agents),
            context_tokens=max(
                (each.context for each in requests if each.purpose is Purpose.REPLY), default=0
            ),
            compactions=sum(type(event) is Compaction and event.summarised for event in events),
            cache_losses=sum(charge.rebuilt_tokens >= MIN_REBUILT_TOKENS for charge in charges),
            tool_calls=len(own_calls) + sum(agent.tool_calls for agent in agents),
            tool_errors=sum(call.outcome not in (Outcome.OK, Outcome.UNKNOWN) for call in own_calls)
            + sum(agent.tool_errors for agent in agents),
            failures=len(failed),
            refusals=len(refused),
            failed=_alike(failed, describe_failure),
            refused=_alike(refused, describe),
            subagents=sum(agent.role is Role.SUBAGENT for agent in agents),
            subagents_cost_usd=sum(a.cost_usd for a in agents if a.role is Role.SUBAGENT),
            files_changed=sorted({as_path(redact.path(p)) for call in edits for p in call.targets}),
        )


def costliest_stretch(turns: Sequence[Turn]) -> list[int]:
    """The numbers of the turns in a row, up to a fifth of all, that cost the most."""
    costs = [turn.cost_usd for turn in turns]
    if len(costs) < 2 or not any(costs):
        return []
    length = max(1, min(_LONGEST_STRETCH, len(costs) // 5))
    first = max(range(len(costs) - length + 1), key=lambda at: sum(costs[at : at + length]))
    # A cheap turn at either end would only be there to fill the length.
    dear = [at for at in range(first, first + length) if costs[at] >= sum(costs) / len(costs)]
    return list(range(dear[0] + 1, dear[-1] + 2)) if dear else [first + 1]


def _cut(events: Sequence[Event], starts: Sequence[Opener]) -> list[list[Event]]:
    opening = set(map(id, starts))
    groups: list[list[Event]] = [[]]
    has_begun = False
    for event in events:
        if id(event) in opening and has_begun:
            groups.append([])
        has_begun |= id(event) in opening or type(event) in (Request, ToolCall)
        groups[-1].append(event)
    return groups


def _paused(times: Iterable[float]) -> float:
    """The seconds in which nothing happened for so long that the person must have left."""
    gaps = (later - earlier for earlier, later in pairwise(sorted(times)))
    return sum(gap for gap in gaps if gap > ABSENT_AFTER)


def _alike(calls: Iterable[ToolCall], note: Callable[[ToolCall], str]) -> list[Setback]:
    """The calls, in groups that read the same, the largest first."""
    groups = sorted(group_by(calls, note).items(), key=lambda pair: -len(pair[1]))
    return [Setback(text, len(same), same[0].locator) for text, same in groups]
