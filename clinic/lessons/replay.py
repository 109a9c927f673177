"""Trying anchors on past calls, to see how often the hook would have found a match."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from clinic.indicators.failures import describe
from clinic.lessons.anchors import Anchor, Call
from clinic.lessons.entries import Lesson
from clinic.records import Session, ToolCall
from clinic.report import Evidence
from clinic.repositories import Repositories

MAX_SHARE = 0.02
MAX_HITS = 300
_EXAMPLES = 3


class Reach(Struct):
    lesson: Lesson
    anchor: Anchor
    calls: int = 0  # all that were made in the lesson's scope
    hits: int = 0
    sessions: int = 0  # with a hit
    examples: list[Evidence] = []

    @property
    def is_too_wide(self) -> bool:
        return self.hits > min(MAX_HITS, MAX_SHARE * self.calls)


def logged_call(call: ToolCall, session: Session) -> Call:
    files = [call.searched] if call.searched else call.targets
    return Call(call.name, call.command, files, call.cwd or session.project)


def replay(
    lessons: Sequence[Lesson], sessions: Iterable[Session], repositories: Repositories
) -> list[Reach]:
    reaches = [Reach(lesson, anchor) for lesson in lessons for anchor in lesson.anchors]
    for session in sessions:
        calls = [(call, logged_call(call, session)) for call in session.own(ToolCall)]
        for reach in reaches:
            if reach.lesson.holds_in(session.project, repositories.in_main_checkout):
                hits = [call for call, seen in calls if reach.anchor.matches(seen)]
                reach.calls += len(calls)
                reach.hits += len(hits)
                reach.sessions += bool(hits)
                if hits and len(reach.examples) < _EXAMPLES:
                    reach.examples.append(Evidence(hits[0].locator, describe(hits[0])))
    return reaches
