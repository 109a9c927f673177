"""The failures of a session that could recur in others, each with its shape and its way round."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from clinic import redact
from clinic.indicators.detours import Detours, WayRound, missed_path, paths_used
from clinic.indicators.failures import Cause, cause, describe
from clinic.indicators.knowledge.shapes import Shape, root_shape, shape_of
from clinic.paths import below, identity, resolve
from clinic.records import Outcome, Session, ToolCall

_PLAIN_PATH = re.compile(r"[\w./:@+~-]{1,120}")  # with spaces, it could be prose


class Swap(Struct, frozen=True, array_like=True, order=True):
    """What the agent should use in place of what fails. Both are safe to quote to a model."""

    wrong: str
    right: str
    is_path: bool


class Fix(Struct, array_like=True):
    """The call that followed a failure, and did its job."""

    locator: str
    note: str
    is_proven: bool  # its success is logged
    swap: Swap | None


class Recurrence(NamedTuple):
    call: ToolCall
    shape: Shape
    alone: Shape
    """The shape that it has if it is not joined with others, which was once its finding's id."""
    fix: Fix | None


def recurrences(session: Session, detours: Detours) -> Iterator[Recurrence]:
    project = session.project
    shaped = [
        (call, shape, detours.way_round(call))
        for call in detours.failures
        if (shape := shape_of(call, project))
    ]
    missed = {id(c): missed_path(c, project) for c, _s, _w in shaped if cause(c) is Cause.PATH}
    roots = _wrong_roots(session, ((missed.get(id(c), ""), way) for c, _shape, way in shaped))
    for call, alone, way in shaped:
        path, shape, swap = missed.get(id(call), ""), alone, None
        if root := next((root for root in roots if path and below(path, root) is not None), None):
            shape, swap = root_shape(root), _swap(root, roots[root], is_path=True)
        elif way and way.instead and path:
            wrong, right = (below(each, project) or each for each in (path, way.instead))
            swap = _swap(wrong, right, is_path=True)
        elif way and way.instead:
            swap = _swap(alone.program, way.instead, is_path=False)
        fix = None
        if way:
            note = way.instead if swap and not swap.is_path else describe(way.call)
            fix = Fix(way.call.locator, note, way.call.outcome is Outcome.OK, swap)
        yield Recurrence(call, shape, alone, fix)


def advice_from(fixes: Iterable[Fix | None]) -> Swap | None:
    """The swap that most of these fixes made, if it is known to work or was made more than once."""
    swaps = [fix for fix in fixes if fix and fix.swap]
    for swap, count in Counter(fix.swap for fix in swaps).most_common(1):
        is_proven = any(fix.is_proven for fix in swaps if fix.swap == swap)
        if 2 * count > len(swaps) and (is_proven or count > 1):
            return swap
    return None


def _swap(wrong: str, right: str, *, is_path: bool) -> Swap | None:
    is_safe = not is_path or all(
        _PLAIN_PATH.fullmatch(x) and redact.label(x) == x for x in (wrong, right)
    )
    return Swap(wrong, right, is_path) if is_safe else None


def _wrong_roots(session: Session, misses: Iterable[tuple[str, WayRound | None]]) -> dict[str, str]:
    """The folders that the agent took for others, each with the right one."""
    project, roots = resolve(session.project), {}
    for path, way in misses:
        if not path:
            continue
        if below(path, project) is None and (garbled := _misspelling(path, project)):
            roots[garbled] = project
        elif way and way.instead:
            wrong, right, shared = path.split("/"), way.instead.split("/"), 0
            while wrong[2:] and right[2:] and wrong[-1] == right[-1]:
                if identity("/".join(right)) == identity(project):
                    break
                wrong, right, shared = wrong[:-1], right[:-1], shared + 1
            is_outside = below(path, project) is None
            if shared and is_outside:
                roots["/".join(wrong)] = "/".join(right)
    if not roots:
        return roots
    calls = (call for call in session.own(ToolCall) if call.outcome is Outcome.OK)
    used = {path for call in calls if not call.command for path in paths_used(call, project)}
    # A folder in which something was found is not wrong as a whole, unless the right one is in it.
    return {
        wrong: right
        for wrong, right in roots.items()
        if not any(below(p, wrong) is not None and below(p, right) is None for p in used)
    }


def _misspelling(path: str, project: str) -> str:
    """The start of a path that is the project's folder but for its punctuation."""
    parts, letters = path.split("/"), _letters(project)
    starts = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
    return next((start for start in starts if letters and _letters(start) == letters), "")


def _letters(path: str) -> str:
    return re.sub(r"[\W_]", "", path.casefold())
