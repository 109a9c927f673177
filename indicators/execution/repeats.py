"""Calls with the same tool and arguments, and what came between them."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from clinic.indicators import effects
from clinic.records import (
    Compaction,
    Event,
    Kind,
    Outcome,
    Prompt,
    Purpose,
    Request,
    Session,
    ToolCall,
)
from clinic.shell import intent

Key = tuple[str, int]

# A person who answers, and whatever is being waited for, can change things too.
_CHANGING_KINDS = (Kind.EDIT, Kind.DELEGATE, Kind.ASK, Kind.POLL)


def repeated(calls: list[ToolCall], at_least: int) -> dict[Key, int]:
    """The tools and arguments that were used this often, with how often."""
    counts = Counter((call.name, call.arguments_hash) for call in calls if call.arguments_hash)
    return {key: count for key, count in counts.items() if count >= at_least}


def stretches(
    session: Session, keys: dict[Key, int], *, end_at_compaction: bool
) -> Iterator[list[ToolCall]]:
    """For each key its calls, split wherever something may have changed what they would give."""
    if not keys:
        return
    events = session.own_events
    ends = (Prompt, Compaction) if end_at_compaction else (Prompt,)
    places: dict[Key, list[tuple[int, ToolCall]]] = {key: [] for key in keys}
    for index, event in enumerate(events):
        if type(event) is ToolCall and (key := (event.name, event.arguments_hash)) in places:
            places[key].append((index, event))
    for calls in places.values():
        stretch = [calls[0][1]]
        for (start, previous), (end, call) in pairwise(calls):
            between = events[start + 1 : end]
            others = [event for event in between if type(event) is ToolCall]
            if (
                any(type(event) in ends for event in between)
                or _turn_ends(between)
                or (others and call.command and call.cwd != previous.cwd)  # one of them was a `cd`
                or any(map(_changes, others))
                or any(map(_runs_a_change, others))  # last, as commands have to be parsed
            ):
                yield stretch
                stretch = []
            stretch.append(call)
        yield stretch


def excused(keys: dict[Key, int], found: list[list[ToolCall]], at_least: int) -> int:
    """How many calls were repeated often enough, yet led to no finding."""
    named = {(run[0].name, run[0].arguments_hash) for run in found}
    return sum(count for key, count in keys.items() if count >= at_least and key not in named)


def is_polling(call: ToolCall) -> bool:
    return call.kind is Kind.POLL or effects.waits(call) or intent.waits(call)


def _turn_ends(events: list[Event]) -> bool:
    """Whether a turn ends here: a response without a call does so, whoever begins the next."""
    is_response = (
        type(event) is Request
        for event in events
        if type(event) is ToolCall or (type(event) is Request and event.purpose is Purpose.REPLY)
    )
    return any(map(all, pairwise(is_response)))


def _changes(call: ToolCall) -> bool:
    return call.outcome in (Outcome.OK, Outcome.UNKNOWN) and (
        call.kind in _CHANGING_KINDS or effects.may_change_things(call)
    )


def _runs_a_change(call: ToolCall) -> bool:
    if call.outcome is Outcome.FAILED:  # as in `sed -i … && make`
        return intent.edits_files(call)
    return call.outcome in (Outcome.OK, Outcome.UNKNOWN) and intent.may_change_files(call)
