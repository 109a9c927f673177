"""Cutting a session into turns, at its prompts."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime, tzinfo

from clinic import redact
from clinic.indicators.failures import went_wrong
from clinic.locators import Locator, locate
from clinic.money.bill import PricedSession
from clinic.pipeline.timeline import MIN_REBUILT_TOKENS
from clinic.records import Compaction, Event, Kind, Outcome, Prompt, Purpose, Request, ToolCall
from clinic.report import Finding, SessionSummary
from clinic.stories import Turn

_LONGEST_STRETCH = 5


def turns_of(
    session: PricedSession,
    subagents: Sequence[SessionSummary],
    findings: Sequence[Finding],
    zone: tzinfo,
) -> list[Turn]:
    """The turns. A subagent counts whole in the turn in which it began."""
    groups: list[list[Event]] = [[]]
    has_begun = False
    for event in session.own_events:
        if type(event) is Prompt and has_begun:
            groups.append([])
        has_begun |= type(event) in (Prompt, Request, ToolCall)
        groups[-1].append(event)
    turns = [_turn(events, session, zone) for events in groups]
    starts = [turn.started.timestamp() if turn.started else 0 for turn in turns[1:]]
    for agent in subagents:
        turn = turns[bisect_right(starts, agent.started.timestamp() if agent.started else 0)]
        turn.subagents += 1
        turn.cost_usd += agent.cost_usd
        turn.tool_calls += agent.tool_calls
        turn.tool_errors += agent.tool_errors
    # A session can be spread over several files, so each has its own lines.
    marks: dict[str, list[tuple[int, int]]] = {session.log: []}
    for number, events in enumerate(groups):
        for event in events:
            marks.setdefault(event.path, []).append((event.line, number))
    for finding in findings:
        places = (Locator.parse(each.locator) for each in finding.evidence)
        if place := next((each for each in places if each.path in marks), None):
            before = (mark for mark in marks[place.path] if mark[0] <= place.first)
            turns[max(before, default=(0, 0))[1]].findings.append(finding)
        elif agent_of := next((a for a in subagents if a.id in finding.sessions), None):
            began = agent_of.started.timestamp() if agent_of.started else 0
            turns[bisect_right(starts, began)].findings.append(finding)
    return turns


def costliest_stretch(turns: Sequence[Turn]) -> list[int]:
    """The numbers of the turns in a row, up to a fifth of all, that cost the most."""
    costs = [turn.cost_usd for turn in turns]
    if len(costs) < 2 or not any(costs):
        return []
    length = max(1, min(_LONGEST_STRETCH, len(costs) // 5))
    first = max(range(len(costs) - length + 1), key=lambda at: sum(costs[at : at + length]))
    return list(range(first + 1, first + length + 1))


def _turn(events: Sequence[Event], session: PricedSession, zone: tzinfo) -> Turn:
    prompt = next((event for event in events if type(event) is Prompt), None)
    requests = [event for event in events if type(event) is Request]
    calls = [event for event in events if type(event) is ToolCall]
    charges = session.bill.charges(requests)
    times = [each.time for each in (prompt, *requests, *calls) if each and each.time]
    edits = (c for c in calls if c.kind is Kind.EDIT and c.outcome is Outcome.OK)
    path = next((each.path for each in (prompt, *events) if each), session.log)
    lines = [event.line for event in events if event.path == path] or [1]
    return Turn(
        locator=locate(path, prompt.line if prompt else min(lines), max(lines)),
        prompt=redact.label(prompt.opening) if prompt else "",
        started=datetime.fromtimestamp(times[0], zone) if times else None,
        seconds=max(times) - times[0] if times else 0,
        cost_usd=sum(charge.usd for charge in charges),
        context_tokens=max((r.context for r in requests if r.purpose is Purpose.REPLY), default=0),
        tool_calls=len(calls),
        tool_errors=sum(call.outcome not in (Outcome.OK, Outcome.UNKNOWN) for call in calls),
        failures=sum(map(went_wrong, calls)),
        refusals=sum(call.outcome is Outcome.REFUSED for call in calls),
        compactions=sum(type(event) is Compaction and event.summarised for event in events),
        cache_losses=sum(charge.rebuilt_tokens >= MIN_REBUILT_TOKENS for charge in charges),
        files_changed=sorted({redact.path(path) for call in edits for path in call.targets}),
    )
