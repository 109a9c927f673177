"""Changing the user's lessons: all of a change or none, and one change at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from clinic.errors import ClinicError
from clinic.lessons import document
from clinic.lessons.book import LessonBook, open_book
from clinic.lessons.document import Slot
from clinic.lessons.entries import Lesson, read_entry
from clinic.redact import is_secret_name, mask_secrets
from clinic.stores.atomic import write_atomically

MAX_IN_A_SCOPE = 200
_LOCK_SECONDS = 30


def admit(book: LessonBook, offered: Sequence[Slot]) -> list[Lesson]:
    """Put entries into the book's document, and return the lessons that it did not hold yet."""
    added: dict[str, Lesson] = {}
    for project, _position, entry in offered:
        lesson = read_entry(entry, project)
        _refuse_secret(entry, lesson)
        located = book.pages.get(lesson.id)
        if held := located.lesson if located else added.get(lesson.id):
            if held._replace(written=None) != lesson._replace(written=None):
                raise ClinicError(
                    f"There is a different lesson with the id {lesson.id}. Remove it first, or "
                    f"edit it in {book.path}."
                )
            continue
        scope = document.scope_of(book.document, project)
        if len(scope) >= MAX_IN_A_SCOPE:
            raise ClinicError(
                f"{project or 'The global scope'} would hold over {MAX_IN_A_SCOPE} lessons. "
                "Remove some first; none is ever dropped to make room."
            )
        scope.append(entry)
        added[lesson.id] = lesson
    return list(added.values())


def add(offered: Sequence[Slot]) -> list[Lesson]:
    with _changing() as book:
        return admit(book, offered)


def remove(ids: Sequence[str]) -> None:
    with _changing() as book:
        spellings = {lesson_id.lower(): lesson_id for lesson_id in book.pages}
        ids = [
            typed if typed in book.pages else spellings.get(typed.lower(), typed) for typed in ids
        ]
        if unknown := [lesson_id for lesson_id in ids if lesson_id not in book.pages]:
            raise ClinicError(f"There is no lesson {unknown[0]}. `clinic lesson list` gives ids.")
        doomed = (book.pages[lesson_id].slot for lesson_id in set(ids))
        for slot in sorted(doomed, key=lambda slot: -slot.position):
            del document.scope_of(book.document, slot.project)[slot.position]


def exported() -> bytes:
    book = open_book(document.location())
    for located in book.pages.values():
        _refuse_secret(located.slot.entry, located.lesson)
    return document.unparse({"version": document.VERSION, "global": []} | book.document)


def export_to(path: Path) -> None:
    """Write the lessons to a file. That replaces an earlier export, but no other file."""
    try:
        is_free = not path.exists() or "global" in open_book(path).document
    except ClinicError:
        is_free = False
    if not is_free:
        raise ClinicError(f"{path} exists and is not a file of lessons. Choose another name.")
    write_atomically(path, exported())


def importable(path: Path, project: str) -> list[Slot]:
    """The entries of a faultless file; all moved to `project`, if that is given."""
    book = open_book(path)
    if book.problems:
        raise ClinicError(f"{path}: {book.problems[0].reason}")
    return [
        located.slot._replace(project=project or located.slot.project)
        for located in book.pages.values()
    ]


def _refuse_secret(entry: dict[str, object], lesson: Lesson) -> None:
    if key := key_with_secret(entry):
        raise ClinicError(
            f'The "{key}" of lesson {lesson.id} holds what looks like a secret. Lessons are sent '
            "to the model: write a variable such as $TOKEN instead, and a URL without its user "
            "name and query."
        )


def key_with_secret(entry: dict[str, object]) -> str | None:
    return next((key for key, value in entry.items() if _holds_secret(value, key)), None)


def _holds_secret(value: object, key: str = "") -> bool:
    if isinstance(value, dict):
        return key_with_secret(value) is not None
    if isinstance(value, list):
        return any(_holds_secret(item, key) for item in value)
    return isinstance(value, str) and (is_secret_name(key) or mask_secrets(value) != value)


@contextmanager
def _changing() -> Iterator[LessonBook]:
    path = document.location()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock"), timeout=_LOCK_SECONDS):
        book = open_book(path)
        before = document.unparse(book.document, like=book.text)
        yield book
        if (after := document.unparse(book.document, like=book.text)) != before:
            write_atomically(path, after)
