"""What one session tells the prevention ledger."""

from collections.abc import Sequence

from msgspec import Struct

from clinic.indicators.knowledge.shapes import Shape, shape_of
from clinic.lessons.entries import Lesson
from clinic.lessons.replay import logged_call
from clinic.records import Delivery, Reply, Request, Session, ToolCall


class Failure(Struct, array_like=True):
    shape: Shape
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
    for event in session.events:
        if type(event) is Delivery:
            delivered.append(event.lesson)
            if not event.inherited:
                deliveries.append(DeliveredLesson(event.lesson, event.locator, event.time))
        elif type(event) in (Request, Reply):
            # A hook's text reaches the model only with the next request.
            read = len(delivered)
        elif (
            type(event) is ToolCall
            and not event.inherited
            and (shape := shape_of(event, session.project))
        ):
            call = logged_call(event, session)
            matches = [x.id for x in lessons if x.matches(call)]
            failures.append(Failure(shape, event.locator, event.time, matches, delivered[:read]))
    return Occurrences(failures, deliveries)
