"""Replacing every name in a report, so that it can be shared.

The report is made with clinic's own words marked (see `clinic.provenance`), so no sentence is ever
searched. Text without a mark is private, unless it fills a field that is declared public here.
"""

import re
from collections.abc import Callable
from enum import Enum
from functools import cache, partial
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from clinic.errors import ClinicError
from clinic.provenance import Origin, marking, pieces, unmarked
from clinic.render.aliases import HASH, Aliases

View = TypeVar("View", bound=Struct)

# What names a row, such as one of `by_project`, goes by the field that holds the row.
_OF_A_ROW = ("name", "label", "key")
_PROJECTS = frozenset({"project", "by_project", "repo", "by_repo", "repositories", "root"})
_PATHS = _PROJECTS | frozenset(
    "path paths log locator home homes by_home remote dearest_files config_files".split()  # noqa: SIM905
)
_NAMES = {"branch": "branch", "lessons": "lesson", "dismissal_reason": "reason"}

# A public field must also look the part: an id can come from a file's name, and a model can be a
# path, or be named after the team that tuned it.
_TERM = re.compile(r"[\w .+-]*")
_ID = re.compile(r"[A-Z]\d+(?:-[\w-]+)?|(?=.*(?:[0-9a-f]{8}|[0-9A-Za-z]{24}))[\w.:@-]+")
_MODEL = re.compile(r"(?!ft:|arn:|\.)(?:[\w.-]+/){0,2}[\w.:@<>\[\]-]+")
_PUBLIC = {
    **dict.fromkeys(("clinic_version", "version", "proven_on", "language", "thresholds"), _TERM),
    **dict.fromkeys(("harness", "harnesses", "by_harness", "indicator", "category"), _TERM),
    "cost_split": _TERM,
    **dict.fromkeys(("cost", "spending", "time", "by_day", "metric", "price_list"), _TERM),
    **dict.fromkeys(("id", "parent", "sessions", "run_ids", "prescription"), _ID),
    **dict.fromkeys(("finding", "findings", "same_as", "former_ids", "stops"), _ID),
    **dict.fromkeys(("model", "models", "by_model"), _MODEL),
    "lessons": HASH,
}


def anonymized(build: Callable[[], View]) -> View:
    """What `build` returns, a report or any other struct, with an alias for each name."""
    try:
        with marking():
            view = build()
    except ClinicError as error:
        raise ClinicError(unmarked(str(error))) from None
    aliases = Aliases()
    map_texts(view, cache(partial(_learn, aliases)))
    map_texts(view, cache(partial(_name_first, aliases)))
    result: View = map_texts(view, cache(partial(_replace, aliases)))
    return replace(result, anonymized=True) if hasattr(result, "anonymized") else result


def map_texts(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """A copy with every text changed, whatever the structs. `change` also gets the field's name."""
    if isinstance(value, Struct):
        changed = {
            name: map_texts(getattr(value, name), change, field if name in _OF_A_ROW else name)
            for name in value.__struct_fields__
        }
        return replace(value, **changed)
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(map_texts(item, change, field) for item in value)
    if isinstance(value, dict):
        return {map_texts(k, change, field): map_texts(v, change, field) for k, v in value.items()}
    is_text = isinstance(value, str) and not isinstance(value, Enum)
    return change(value, field) if is_text else value


def _is_public(text: str, field: str) -> bool:
    return field in _PUBLIC and _PUBLIC[field].fullmatch(text) is not None


def _learn(aliases: Aliases, text: str, field: str) -> str:
    if _is_public(text, field):
        aliases.terms.add(text)
    elif field in _PROJECTS:
        aliases.add_project(unmarked(text))
    return text


def _name_first(aliases: Aliases, text: str, field: str) -> str:
    """These come first, so that an alias says what it is, and text from logs can refer to it."""
    if field in _PROJECTS or field == "home":
        aliases.path(unmarked(text))
    elif field in _NAMES:
        aliases.name(unmarked(text), _NAMES[field])
    for origin, piece in pieces(text):
        if origin is Origin.NAME:
            aliases.add_name(piece)
    return text


def _replace(aliases: Aliases, text: str, field: str) -> str:
    if _is_public(text, field):
        return text
    if field in _PATHS:
        return aliases.path(unmarked(text))
    if field in _NAMES:
        return aliases.name(unmarked(text), _NAMES[field])
    treatments: dict[Origin, Callable[[str], str]] = {
        Origin.OWN: str,
        Origin.NAME: aliases.name,
        Origin.PATH: aliases.path,
        Origin.UNKNOWN: aliases.text,
    }
    return "".join(treatments[origin](piece) for origin, piece in pieces(text))
