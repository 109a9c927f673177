"""The instruction files and lessons that sessions worked under: from disk, or else from the log."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from clinic.checkouts import is_local
from clinic.indicators.base import Environment, group_by
from clinic.indicators.knowledge.citations import Citation, citations
from clinic.indicators.knowledge.trips import Trip
from clinic.locators import locate
from clinic.logs.reader import LogReader
from clinic.paths import below, identity, is_home, resolve
from clinic.records import Session
from clinic.report import SessionSummary
from clinic.repositories import Repositories

_MOST_CITATIONS = 500
_OWN_FOLDER = re.compile(r"/\.\w+(?:/rules(?:/.*)?)?$")  # a harness's, within the project


class Copy(Struct, array_like=True):
    """What is kept of an instruction file's copy in a log."""

    path: str
    locator: str
    citations: tuple[Citation, ...]


class Work(Struct):
    """A session, with every path as it is called in the repository's main checkout."""

    session: SessionSummary
    folder: str
    is_here: bool
    trips: list[Trip]
    programs: list[str]
    copies: list[Copy]


class Text(Struct, kw_only=True):
    path: str
    folder: str
    """The folder that it holds in."""
    citations: Sequence[Citation]
    readers: Sequence[Work]
    """Oldest first."""
    is_here: bool = True
    lesson: str = ""
    logged_at: str = ""
    """The locator of its copy, if it is not on this machine."""

    def locator(self, line: int) -> str:
        return self.logged_at or locate(self.path, line)


def copies(session: Session) -> list[Copy]:
    latest = {each.path: each for each in session.instructions}
    return [Copy(path, each.locator, _cited_in(each.text)) for path, each in latest.items()]


@lru_cache(maxsize=16)  # session after session loads the same text
def _cited_in(text: str) -> tuple[Citation, ...]:
    return tuple(citations(enumerate(text.split("\n"), 1)))[:_MOST_CITATIONS]


def placed(
    session: SessionSummary,
    trips: list[Trip],
    programs: list[str],
    logged: list[Copy],
    repositories: Repositories,
) -> Work:
    folder = repositories.in_main_checkout(session.project)
    top = repositories.top(session.project)

    def moved(path: str) -> str:
        inside = below(path, top) if path and folder != session.project else None
        return path if inside is None else resolve(repositories.in_main_checkout(top), inside)

    return Work(
        session,
        folder,
        is_local(folder) and os.path.isdir(folder),
        [replace(trip, name=moved(trip.name), instead=moved(trip.instead)) for trip in trips],
        programs,
        [replace(copy, path=moved(copy.path)) for copy in logged],
    )


def texts(work: Sequence[Work], environment: Environment) -> Iterator[Text]:
    by_folder = group_by(sorted(work, key=_time), lambda each: each.folder)

    def within(folder: str) -> list[Work]:
        inside = (own for place, own in by_folder.items() if below(place, folder) is not None)
        return sorted((each for own in inside for each in own), key=_time)

    served: set[str] = set()
    loaded = ((setup.harness, file) for setup in environment.setups for file in setup.instructions)
    for pairs in group_by(loaded, lambda pair: os.path.realpath(pair[1].path)).values():
        file, harnesses = pairs[0][1], {harness for harness, _file in pairs}
        reader = LogReader()
        lines = [(n, line.decode(errors="replace")) for n, line in reader.lines(file.path)]
        if lines or not reader.problems:
            readers = [each for each in within(file.project) if each.session.harness in harnesses]
            served.update(each.session.id for each in readers)
            cited = list(citations(lines))
            yield Text(path=file.path, folder=file.project, citations=cited, readers=readers)
    yield from _logged([each for each in sorted(work, key=_time) if each.session.id not in served])
    for lesson in environment.lessons:
        cited, readers = list(citations(lesson.lines)), within(lesson.project)
        yield Text(
            path=lesson.path,
            folder=lesson.project,
            citations=cited,
            readers=readers,
            lesson=lesson.id,
        )


def _logged(work: Sequence[Work]) -> Iterator[Text]:
    """The latest copy of each file, so that a line which has been mended since is not reported."""
    loaded = ((each, copy) for each in work for copy in each.copies)
    for pairs in group_by(loaded, lambda pair: identity(pair[1].path)).values():
        latest, copy = pairs[-1]
        folder = _OWN_FOLDER.sub("", posixpath.dirname(resolve(copy.path)))
        if is_home(folder):  # the user's own file, which is for all projects
            continue
        holders = {each.session.id for each, _copy in pairs}
        readers = [e for e in work if e.session.id in holders or e.folder == latest.folder]
        yield Text(
            path=copy.path,
            folder=folder,
            citations=copy.citations,
            readers=readers,
            is_here=latest.is_here,
            logged_at=copy.locator,
        )


def _time(work: Work) -> float:
    return work.session.started.timestamp() if work.session.started else 0
