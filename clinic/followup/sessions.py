"""The unit of a comparison: a person's session, with the work of its subagents added."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from clinic.stores.history import Entry

_SUMMED = (
    "requests",
    "requests_unpriced",
    "requests_without_final_output",
    "prompts",
    "calls",
    "failed_calls",
    "cost_usd",
)


class Split(Struct):
    before: list[Entry] = []
    after: list[Entry] = []
    straddling: int = 0
    incomplete: int = 0


def whole_sessions(entries: Sequence[Entry]) -> list[Entry]:
    """Each main session that did work, with its agents added. Other agents are dropped."""
    parents = {entry.key: replace(entry, id=entry.parent).key for entry in entries if entry.parent}
    families: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.role != "main"):
        key, visited = entry.key, set()
        while key in parents and key not in visited:
            visited.add(key)
            key = parents[key]
        if entry.role == "main" or key in families:
            families.setdefault(key, []).append(entry)
    return [whole for whole in map(_add_up, families.values()) if whole.requests or whole.calls]


def split(sessions: Iterable[Entry], at: float) -> Split:
    sides = Split()
    for session in sessions:
        if session.started < at <= session.ended:
            sides.straddling += 1
        elif not session.comparable:
            sides.incomplete += 1
        else:
            (sides.before if session.ended < at else sides.after).append(session)
    return sides


def _add_up(family: Sequence[Entry]) -> Entry:
    if len(family) == 1:
        return family[0]
    rebuilds = [entry.rebuild_usd for entry in family if entry.rebuild_usd is not None]
    found = [pair for entry in family for pair in entry.found.items()]
    return replace(
        family[0],
        **{name: sum(getattr(entry, name) for entry in family) for name in _SUMMED},
        started=min(entry.started for entry in family),
        ended=max(entry.ended for entry in family),
        rebuild_usd=sum(rebuilds) if rebuilds else None,
        found=dict(found) | {rule: True for rule, has_finding in found if has_finding},
        met={
            id_: [trace for entry in family for trace in entry.met.get(id_, ())]
            for id_ in {id_ for entry in family for id_ in entry.met}
        },
        comparable=all(entry.comparable for entry in family),
    )
