"""Calls with the same tool and arguments, and what came between them."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from clinic.records import Compaction, Event, Kind, Outcome, Prompt, Session, ToolCall
from clinic.shell import intent

Key = tuple[str, int]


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
        for (start, _previous), (end, call) in pairwise(calls):
            between = events[start + 1 : end]
            # Commands come last, as they have to be parsed.
            if any(type(e) in ends or _edits(e) for e in between) or any(
                map(_runs_a_change, between)
            ):
                yield stretch
                stretch = []
            stretch.append(call)
        yield stretch


def is_polling(call: ToolCall) -> bool:
    return call.kind is Kind.POLL or intent.waits(call)


def _edits(event: Event) -> bool:
    return (
        type(event) is ToolCall
        and event.kind in (Kind.EDIT, Kind.DELEGATE)
        and event.outcome in (Outcome.OK, Outcome.UNKNOWN)
    )


def _runs_a_change(event: Event) -> bool:
    return (
        type(event) is ToolCall
        and event.outcome in (Outcome.OK, Outcome.UNKNOWN)
        and intent.may_change_files(event)
    )
