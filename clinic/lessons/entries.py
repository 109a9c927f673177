"""One lesson, and its form in the file."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from clinic.checkouts import in_main_checkout
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.lessons.anchors import Anchor, Call, plain_path
from clinic.markers import LESSON_ID

MAX_TITLE_CHARS = 200
MAX_BODY_CHARS = 2000
KEYS = ("id", "title", "body", "anchors", "tags", "evidence", "findings", "written")


class Lesson(NamedTuple):
    id: str
    project: str  # empty for a global lesson
    title: str
    body: str
    anchors: tuple[Anchor, ...]
    tags: tuple[str, ...]
    evidence: tuple[str, ...]
    findings: tuple[str, ...]  # the ids of the K3 findings that it answers
    written: float | None

    def holds_in(self, folder: str, in_main: Callable[[str], str] = in_main_checkout) -> bool:
        """Whether a folder is in the lesson's project, or in a worktree of it.

        A run that has read the logs passes its own `in_main`, which knows deleted worktrees too.
        """
        return not self.project or self._holds(folder) or self._holds(in_main(folder))

    def _holds(self, folder: str) -> bool:
        return f"{plain_path(folder)}/".startswith(f"{plain_path(self.project).rstrip('/')}/")

    def matches(self, call: Call) -> bool:
        return any(anchor.matches(call) for anchor in self.anchors)

    def mentions(self, text: str) -> bool:
        parts = (self.id, self.title, self.body, *self.tags, *map(str, self.anchors))
        return any(text.casefold() in part.casefold() for part in parts)


def read_entry(entry: object, project: str) -> Lesson:
    """The lesson in an entry. Raises `ClinicError`, which names the key at fault."""
    if not isinstance(entry, dict):
        raise ClinicError(_("A lesson is an object with a title."))
    title, body = _text(entry, "title", MAX_TITLE_CHARS), _text(entry, "body", MAX_BODY_CHARS)
    if not title:
        raise ClinicError(_("A lesson needs a title."))
    lesson_id = _text(entry, "id") or _id_of(project, title, body)
    if not re.fullmatch(LESSON_ID, lesson_id):
        raise ClinicError(_("An id is up to 40 letters, digits, hyphens and underscores."))
    written = _text(entry, "written")
    return Lesson(
        id=lesson_id,
        project=project,
        title=title,
        body=body,
        anchors=anchors_of(entry),
        tags=_texts(entry, "tags"),
        evidence=_texts(entry, "evidence"),
        findings=_texts(entry, "findings"),
        written=_seconds(written) if written else None,
    )


def anchors_of(entry: object) -> tuple[Anchor, ...]:
    return tuple(map(Anchor.parse, _texts(entry, "anchors"))) if isinstance(entry, dict) else ()


def _seconds(moment: str) -> float:
    from datetime import UTC, datetime

    from clinic.moments import parse_moment

    return parse_moment(moment, datetime.now(UTC)).timestamp()


def _id_of(project: str, title: str, body: str) -> str:
    import hashlib

    content = "\n".join([project, *title.split(), "", *body.split()])
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]


def _text(entry: Mapping[str, object], key: str, most: int = MAX_TITLE_CHARS) -> str:
    value = entry.get(key)
    if not isinstance(value, str | None):
        raise ClinicError(_('"{key}" must be text.', key=key))
    text = (value or "").strip()
    if len(text) > most:
        raise ClinicError(_('"{key}" is longer than {most} characters.', key=key, most=most))
    return text


def _texts(entry: Mapping[str, object], key: str) -> tuple[str, ...]:
    value = entry.get(key) or []
    values: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in values):
        raise ClinicError(_('"{key}" must be a list of texts.', key=key))
    return tuple(values)
