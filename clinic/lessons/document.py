"""The lessons file. It stays plain JSON in memory, so that keys we do not know survive."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from clinic.errors import ClinicError
from clinic.folders import config_folder
from clinic.i18n import _

VERSION = 1
KEYS = ("version", "global", "projects")

Document = dict[str, Any]


class Slot(NamedTuple):
    """An entry, which may or may not be a valid lesson, and where it stands."""

    project: str
    position: int
    entry: Any


def location() -> Path:
    return config_folder() / "lessons.json"


def read_text(path: Path) -> str:
    """The file's text, with its BOM and line endings as they are; empty if there is no file."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ClinicError(_("Line {line} is not UTF-8 text.", line=line)) from None


def parse(text: str) -> Document:
    try:
        bare = text.removeprefix("\ufeff")
        document = json.loads(bare, object_pairs_hook=_without_twins) if bare.strip() else {}
    except json.JSONDecodeError as error:
        raise ClinicError(
            _("Line {line} is not valid JSON: {error}.", line=error.lineno, error=error.msg)
        ) from None
    except (RecursionError, ValueError):
        raise ClinicError(_("It is not valid JSON.")) from None
    if not isinstance(document, dict):
        raise ClinicError(_('It must be an object with "global" and "projects".'))
    if document.get("version", VERSION) != VERSION:
        raise ClinicError(
            _('Its "version" is not {version}; a newer clinic may read it.', version=VERSION)
        )
    projects = document.get("projects", {})
    if not isinstance(projects, dict) or "" in projects:
        raise ClinicError(_('"projects" must map folders to lists of lessons.'))
    for name, entries in [("global", document.get("global", [])), *projects.items()]:
        if not isinstance(entries, list):
            raise ClinicError(_('"{key}" must be a list of lessons.', key=name))
    return {"version": VERSION} | document


def unparse(document: Document, like: str = "") -> bytes:
    """The document as text, with the BOM and the line endings of the text that it replaces."""
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    if "\r\n" in like:
        text = text.replace("\n", "\r\n")
    bom = "\ufeff" if like.startswith("\ufeff") else ""
    return (bom + text).encode(errors="backslashreplace")


def slots(document: Document) -> Iterator[Slot]:
    scopes = {"": document.get("global", []), **document.get("projects", {})}
    for project, entries in scopes.items():
        for position, entry in enumerate(entries):
            yield Slot(project, position, entry)


def scope_of(document: Document, project: str) -> list[Any]:
    """The list that holds a scope's entries; it is made if there is none."""
    holder = document.setdefault("projects", {}) if project else document
    entries: list[Any] = holder.setdefault(project or "global", [])
    return entries


def _without_twins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as an object. Two equal keys are refused, as saving would lose the first."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ClinicError(_('The key "{key}" occurs twice in one object.', key=key))
        members[key] = value
    return members
