"""What else differs between the two sides, and may be the real cause of a verdict."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import inf

from clinic.followup.sessions import Split
from clinic.followup.verdicts import MIN_SESSIONS
from clinic.i18n import N_, _
from clinic.stores.history import Entry
from clinic.stores.journal import Change

_NOTABLE_SHIFT = 0.3
"""The share of sessions that would have to change for the two mixes to be alike."""

_HARNESS = N_("The mix of agents changed: {shifts}.")
_MODEL = N_("The mix of models changed: {shifts}.")
_VERSION = N_("The agent's version changed: {shifts}.")
_PROJECT = N_("The mix of projects changed: {shifts}.")


def also_changed(
    sides: Split, titles: Mapping[str, str], changes: Sequence[Change]
) -> Iterator[str]:
    if min(len(sides.before), len(sides.after)) < MIN_SESSIONS:
        return

    def title(session: Entry) -> str:
        return titles.get(session.harness, session.harness)

    traits: dict[str, Callable[[Entry], str]] = {
        _HARNESS: title,
        _MODEL: lambda session: session.model,
        _VERSION: lambda session: f"{title(session)} {session.version}",
        _PROJECT: lambda session: session.repo or session.project,
    }
    for message, trait in traits.items():
        if shifts := _shifts(_mix(sides.before, trait), _mix(sides.after, trait)):
            yield _(message, shifts="; ".join(shifts))
    old, new = _undercounted(sides.before), _undercounted(sides.after)
    if abs(new - old) >= _NOTABLE_SHIFT:
        yield _(
            "The logs do not say how much the model wrote in {old:.0%} of requests before"
            " and {new:.0%} after, so one side's cost is understated more than the "
            "other's.",
            old=old,
            new=new,
        )
    sessions = [*sides.before, *sides.after]
    if ids := [str(change.id) for change in changes if _divides(change, sessions)]:
        yield _(
            "These changes were applied or undone in the same period: {ids}.", ids=", ".join(ids)
        )


def _divides(change: Change, sessions: Sequence[Entry]) -> bool:
    """Whether some sessions began with the change in force, and others without."""
    start, end = change.time.timestamp(), change.undone.timestamp() if change.undone else inf
    reached = (session for session in sessions if change.harness in ("", session.harness))
    return len({start <= session.started < end for session in reached}) > 1


def _mix(sessions: Sequence[Entry], trait: Callable[[Entry], str]) -> dict[str, float]:
    return {name: count / len(sessions) for name, count in Counter(map(trait, sessions)).items()}


def _shifts(old: Mapping[str, float], new: Mapping[str, float]) -> list[str]:
    """The largest fall and the largest rise, if the mixes differ notably."""
    moves = sorted((new.get(name, 0) - old.get(name, 0), name) for name in {*old, *new})
    if sum(move for move, _name in moves if move > 0) < _NOTABLE_SHIFT:
        return []
    return [
        _(
            "{name} from {old:.0%} of sessions to {new:.0%}",
            name=name or "?",
            old=old.get(name, 0),
            new=new.get(name, 0),
        )
        for _move, name in (moves[0], moves[-1])
    ]


def _undercounted(sessions: Sequence[Entry]) -> float:
    requests = sum(session.requests for session in sessions)
    return sum(session.requests_without_final_output for session in sessions) / max(1, requests)
