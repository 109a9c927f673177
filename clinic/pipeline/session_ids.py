"""From what a person types for a session to that session, and the shortest thing to type."""

from collections import Counter
from collections.abc import Callable, Sequence
from difflib import get_close_matches

from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.records import Role
from clinic.report import SessionSummary

Family = list[SessionSummary]
"""A session, followed by its subagents."""

_MOST_LISTED = 8
_SHORT_IDS = (8, 12)


def find(typed: str, families: Sequence[Family], describe: Callable[[Family], str]) -> Family:
    """The `last` family, or the one with an id that starts or ends like this."""
    latest_first = sorted(families, key=last_active, reverse=True)
    if (wanted := typed.strip().lower()) == "last":
        return max(latest_first, key=lambda f: (f[0].role is Role.MAIN, f[0].requests > 0))
    fitting = _fitting(wanted, latest_first)
    if len(fitting) == 1:
        return next(iter(fitting.values()))
    if fitting:
        problem = _("{typed!r} fits {count} sessions:", typed=typed, count=len(fitting))
    elif fitting := _near(wanted, latest_first):
        problem = _("There is no session {typed!r}. The nearest ids are:", typed=typed)
    else:
        fitting = {family[0].id: family for family in latest_first}
        problem = _("There is no session {typed!r}. The latest are:", typed=typed)
    listed = [f"  {id_}  {describe(f)}".rstrip() for id_, f in list(fitting.items())[:_MOST_LISTED]]
    raise ClinicError("\n".join([problem, *listed, *["  …"] * (len(fitting) > _MOST_LISTED)]))


def chars_needed(shown: Sequence[str], families: Sequence[Family]) -> int:
    """How much of its end tells each of these ids from all the others; 0 if it takes more."""
    for chars in _SHORT_IDS:
        owners = Counter(
            end.lower()
            for family in families
            for end in {end for each in family for end in (each.id[:chars], each.id[-chars:])}
        )
        ends = (id_.lower()[-chars:] for id_ in shown)
        if all(owners[end] == 1 and not end.startswith("-") for end in ends):
            return chars
    return 0


def last_active(family: Family) -> float:
    return max(each.ended.timestamp() if each.ended else 0 for each in family)


def _fitting(wanted: str, families: Sequence[Family]) -> dict[str, Family]:
    """Each family with an id that fits, by that id. A whole id is never ambiguous."""
    fitting: dict[str, Family] = {}
    for family in families:
        ids = {each.id.lower(): each.id for each in family}
        if wanted in ids:
            return {ids[wanted]: family}
        if fit := next((i for i in ids if _fits(i, wanted)), None):
            fitting.setdefault(ids[fit], family)
    return fitting


def _fits(id_: str, wanted: str) -> bool:
    """Whether it is the id's start or its end, or both around the `…` with which ids are shown."""
    start, is_shortened, end = wanted.replace("...", "…").partition("…")
    if is_shortened:
        return id_.startswith(start) and id_.endswith(end)
    return id_.startswith(wanted) or id_.endswith(wanted)


def _near(wanted: str, families: Sequence[Family]) -> dict[str, Family]:
    ends = {
        end.lower(): (each.id, family)
        for family in reversed(families)
        for each in reversed(family)
        for end in (each.id[: len(wanted)], each.id[-len(wanted) :])
    }
    return dict(ends[end] for end in get_close_matches(wanted, ends))
