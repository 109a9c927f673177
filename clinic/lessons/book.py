"""Reading a lessons file for people: each lesson with its lines, each fault with its cause."""

import os
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import TYPE_CHECKING

from msgspec import Struct

from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.lessons import document, entries
from clinic.lessons.document import Document, Slot
from clinic.lessons.entries import Lesson
from clinic.records import Problem
from clinic.settings import json_positions
from clinic.setups import LessonText

if TYPE_CHECKING:
    from tree_sitter import Node


class LocatedLesson(Struct):
    lesson: Lesson
    slot: Slot
    lines: dict[str, int]
    """The line of each of the entry's keys."""


class LessonBook(Struct):
    path: str = ""
    text: str = ""
    document: Document = {}
    pages: dict[str, LocatedLesson] = {}
    """The valid lessons, by id."""
    problems: list[Problem] = []

    @property
    def lessons(self) -> list[Lesson]:
        return [located.lesson for located in self.pages.values()]

    def texts(self) -> Iterator[LessonText]:
        """What the lessons of projects on this machine say, for K4 to check."""
        for located in self.pages.values():
            lesson = located.lesson
            if os.path.isdir(lesson.project):
                # A draft's title quotes a failure, often one on a path that never existed.
                parts = {"title": "" if lesson.findings else lesson.title, "body": lesson.body}
                lines = [
                    (located.lines[key], line)
                    for key, text in parts.items()
                    for line in text.splitlines()
                ]
                yield LessonText(self.path, lesson.project, lesson.id, lines)


def open_book(path: Path) -> LessonBook:
    """The lessons in a file. Raises `ClinicError` if it does not parse, but not for a bad entry."""
    try:
        return _read(path)
    except ClinicError as error:
        raise ClinicError(f"{path}: {error}") from None


def consult() -> LessonBook:
    """The user's lessons for a report, which goes on without them if it must."""
    path = document.location()
    try:
        return _read(path)
    except ClinicError as error:
        return LessonBook(problems=[Problem(str(path), str(error))])
    except OSError as error:
        return LessonBook(problems=[Problem(str(path), error.strerror or type(error).__name__)])


def _read(path: Path) -> LessonBook:
    text = document.read_text(path)
    book = LessonBook(str(path), text, document.parse(text))
    faults = list(_misspelt(book.document, document.KEYS))
    if len(book.document) > 1 and book.document.keys().isdisjoint(("global", "projects")):
        faults.append(_('It must be an object with "global" and "projects".'))
    faults += [
        _('The project "{folder}" must be given by its full path.', folder=folder)
        for folder in book.document.get("projects", {})
        if not (PurePosixPath(folder).is_absolute() or PureWindowsPath(folder).is_absolute())
    ]
    nodes = _entry_nodes(text)
    for slot in document.slots(book.document):
        node = nodes[slot.project][slot.position]
        line = json_positions.line_of(node)
        faults += [
            _("The lesson on line {line}: {fault}", line=line, fault=fault)
            for fault in _enter(book, slot, node)
        ]
    book.problems = [Problem(book.path, fault) for fault in faults]
    return book


def _enter(book: LessonBook, slot: Slot, node: "Node") -> Iterator[str]:
    """Add an entry to the book if it is a lesson, and say what is wrong with it."""
    if isinstance(slot.entry, dict):
        yield from _misspelt(slot.entry, entries.KEYS)
    try:
        lesson = entries.read_entry(slot.entry, slot.project)
    except ClinicError as error:
        yield str(error)
        return
    if lesson.id in book.pages:
        yield _("An earlier lesson has its id, {id}.", id=lesson.id)
        return
    keys = json_positions.members(node)
    lines = {key: json_positions.line_of(pair) for key, pair in keys.items()}
    book.pages[lesson.id] = LocatedLesson(lesson, slot, lines)


def _misspelt(keys: Iterable[str], known: tuple[str, ...]) -> Iterator[str]:
    """A fault for each key that looks like a slip for one of ours. Other keys are welcome."""
    absent = [key for key in known if key not in keys]
    for key in keys:
        if key not in known and (meant := get_close_matches(key.lower(), absent, 1, 0.75)):
            yield _('"{key}" is ignored; did you mean "{meant}"?', key=key, meant=meant[0])


def _entry_nodes(text: str) -> dict[str, list["Node"]]:
    if not text:
        return {}
    root = json_positions.root(text.removeprefix("\ufeff"))
    scopes = json_positions.members(root, "projects")
    if pair := json_positions.members(root).get("global"):
        scopes[""] = pair
    return {name: pair.named_children[-1].named_children for name, pair in scopes.items()}
