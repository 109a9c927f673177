"""What one session tells the prevention ledger."""

from collections.abc import Sequence

from msgspec import Struct

from clinic.indicators.knowledge.recurrences import Fix, recurrences
from clinic.indicators.knowledge.shapes import Shape
from clinic.lessons.entries import Lesson
from clinic.lessons.replay import logged_call
from clinic.records import Delivery, Reply, Request, Session


class Failure(Struct, array_like=True):
    shape: Shape
    alone: Shape
    fix: Fix | None
    locator: str
    time: float
    matches: list[str]
    """The lessons whose anchors match the call, whichever project they are of."""
    known: list[str]
    """The lessons that the model had read when it made the call."""


class DeliveredLesson(Struct, array_like=True):
    lesson: str
    locator: str
    time: float


class Occurrences(Struct, array_like=True):
    failures: list[Failure]
    deliveries: list[DeliveredLesson]


def find_occurrences(session: Session, lessons: Sequence[Lesson]) -> Occurrences:
    failures, deliveries = [], []
    delivered: list[str] = []
    read = 0
    shaped = {id(each.call): each for each in recurrences(session)}
    for event in session.events:
        if type(event) is Delivery:
            delivered.append(event.lesson)
            if not event.inherited:
                deliveries.append(DeliveredLesson(event.lesson, event.locator, event.time))
        elif type(event) in (Request, Reply):
            # A hook's text reaches the model only with the next request.
            read = len(delivered)
        elif id(event) in shaped:
            call, shape, alone, fix = shaped[id(event)]
            seen = logged_call(call, session)
            matches = [x.id for x in lessons if x.matches(seen)]
            known = delivered[:read]
            failures.append(Failure(shape, alone, fix, call.locator, call.time, matches, known))
    return Occurrences(failures, deliveries)
