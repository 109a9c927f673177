"""Telling a wrong folder at the start of many paths from as many missing files."""

import re
from collections.abc import Collection, Iterator

from clinic.indicators.base import group_by
from clinic.indicators.detours import paths_used
from clinic.paths import below, identity, last_name, resolve
from clinic.records import Outcome, Session, ToolCall


def wrong_roots(session: Session, missed: Collection[str]) -> dict[str, str]:
    """The folders that the agent took for others, each with the right one.

    `missed` are the full paths that the session did not find.
    """
    if not missed:
        return {}
    project = resolve(session.project)
    calls = (call for call in session.own(ToolCall) if call.outcome is Outcome.OK)
    # A command that worked may still have missed one of its files.
    used = {path for call in calls for path in paths_used(call, project)}.difference(missed)
    by_name = group_by(sorted(used), last_name)
    roots: dict[str, str] = {}
    for path in sorted(missed):
        for wrong, right, is_plain in _guesses(path, by_name.get(last_name(path), []), project):
            misses = sum(below(each, wrong) is not None for each in missed)
            found = (p for p in used if below(p, wrong) is not None)
            holds_the_right = below(right, wrong) is not None
            is_empty = all(holds_the_right and below(p, right) is not None for p in found)
            if is_empty and (is_plain or misses > 1):
                roots.setdefault(wrong, right)
                break
    return roots


def _guesses(path: str, namesakes: list[str], project: str) -> Iterator[tuple[str, str, bool]]:
    """Each wrong and right folder that would explain a miss, and whether one miss proves it."""
    is_outside = below(path, project) is None
    parts = path.split("/")
    starts = ["/".join(parts[:end]) for end in range(2, len(parts) + 1)] if is_outside else []
    yield from ((s, project, True) for s in starts if _letters(s) == _letters(project))
    for namesake in namesakes:
        wrong, right = _folders_that_differ(path, namesake, project)
        if below(project, wrong) is None or is_outside:
            yield wrong, right, is_outside and identity(right) == identity(project)
    yield from ((s, project, False) for s in starts if last_name(s) == last_name(project))


def _folders_that_differ(path: str, namesake: str, project: str) -> tuple[str, str]:
    """The two paths without their shared ending. Neither is cut to above the project."""
    wrong, right = path.split("/")[:-1], namesake.split("/")[:-1]
    while wrong[2:] and right[2:] and wrong[-1] == right[-1]:
        if identity(project) in (identity("/".join(right)), identity("/".join(wrong[:-1]))):
            break
        wrong, right = wrong[:-1], right[:-1]
    return "/".join(wrong) or "/", "/".join(right) or "/"


def _letters(path: str) -> str:
    return re.sub(r"[\W_]", "", path.casefold())
