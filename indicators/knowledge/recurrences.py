"""The failures of a session that could recur in others, each with its shape and its way round."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from clinic import redact
from clinic.indicators.detours import Detours, detours_of, missed_path
from clinic.indicators.failures import Cause, cause, describe, missing_program
from clinic.indicators.knowledge.roots import wrong_roots
from clinic.indicators.knowledge.shapes import Shape, program_shape, root_shape, shape_of
from clinic.paths import below
from clinic.records import Outcome, Session, ToolCall, once_per_session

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


@once_per_session
def recurrences(session: Session) -> list[Recurrence]:
    return list(_recurrences(session, detours_of(session)))


def _recurrences(session: Session, detours: Detours) -> Iterator[Recurrence]:
    project = session.project
    shaped = [
        (call, shape, detours.way_round(call))
        for call in detours.failures
        if (shape := shape_of(call, project))
    ]
    missed = {id(c): missed_path(c, project) for c, _s, _w in shaped if cause(c) is Cause.PATH}
    roots = wrong_roots(session, set(filter(None, missed.values())))
    for call, alone, way in shaped:
        path, shape, swap = missed.get(id(call), ""), alone, None
        root = next((root for root in roots if path and below(path, root) is not None), "")
        if root:
            shape, swap = root_shape(root, project), _path_swap(root, roots[root], project)
        elif path and way and way.instead:
            swap = _path_swap(path, way.instead, project)
        elif not path:
            if call.command and not alone.is_a_missing_program and missing_program(call.error):
                shape = program_shape(missing_program(call.error))
            swap = Swap(shape.program, way.instead, is_path=False) if way and way.instead else None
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


def _path_swap(wrong: str, right: str, project: str) -> Swap | None:
    wrong, right = (below(path, project) or path for path in (wrong, right))
    is_safe = all(_PLAIN_PATH.fullmatch(x) and redact.label(x) == x for x in (wrong, right))
    return Swap(wrong, right, is_path=True) if is_safe else None
