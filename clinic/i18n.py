"""Messages for people: translated, then filled in.

A message is a `str.format` template with named fields and a few extra formats:

    {count}                   1,234        integers are grouped
    {count:call|calls}        1 call       the number, then the form that agrees with it
    {cost:usd}                $3.10
    {wait:duration}           2 min 5 s
    {wait:roughly}            2 min        for an estimate
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from enum import Enum
from functools import reduce
from pathlib import Path
from string import Formatter

from clinic.invocation import runnable
from clinic.provenance import is_marking, own

LANGUAGES = ("en", "zh")

catalogues: dict[str, dict[str, str]] = {"en": {}}
"""The translations that have been read, by language."""

_language = ContextVar("language", default="en")


def _(message: str, /, **fields: object) -> str:
    """Translate a message into the current language and fill in its fields."""
    translated = runnable(catalogue(_language.get()).get(message, message))
    if is_marking():
        return _with_marks(translated, fields) if fields else own(translated)
    return _FORMATTER.vformat(translated, (), fields) if fields else translated


def N_(message: str) -> str:  # noqa: N802 - the name that gettext tools look for
    """Mark a constant for translation; `_` translates it where it is used."""
    return message


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


def current_language() -> str:
    return _language.get()


def language_of_locale() -> str:
    import locale

    variables = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    # Windows sets none of these, and spells the language out.
    name = next(filter(None, variables), None) or locale.setlocale(locale.LC_CTYPE)
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def either(choices: Sequence[str]) -> str:
    """The choices in words: "a, b or c"."""
    return _enumerated(choices, N_("{first} or {last}"))


def all_of(items: Sequence[str]) -> str:
    """The items in words: "a, b and c"."""
    return _enumerated(items, N_("{first} and {last}"))


def _enumerated(items: Sequence[str], ending: str) -> str:
    *others, last = items
    if not others:
        return last
    first = reduce(lambda a, b: _("{first}, {second}", first=a, second=b), others)
    return _(ending, first=first, last=last)


def usd(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def days(start: datetime, end: datetime) -> str:
    """The days of a period: "2026-01-13 to 2026-02-13", or just one."""
    first, last = own(str(start.date())), own(str(end.date()))
    return first if start.date() == end.date() else _("{first} to {last}", first=first, last=last)


def duration(seconds: float) -> str:
    if seconds < 10:
        return _("{seconds:.1f} s", seconds=seconds)
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return _("{seconds} s", seconds=rest)
    if minutes < 60:
        return _("{minutes} min {seconds} s", minutes=minutes, seconds=rest)
    return _("{hours} h {minutes} min", hours=minutes // 60, minutes=minutes % 60)


def rough_duration(seconds: float) -> str:
    """A duration without the precision that an estimate lacks."""
    if seconds < 100:
        return _("{seconds} s", seconds=round(seconds))
    minutes = round(seconds / 60)
    return _("{minutes} min", minutes=minutes) if minutes < 60 else duration(minutes * 60)


class Headcount(int):
    """A number of sessions and subagents, which a message about sessions tells apart.

    In `{count:session|sessions}` it reads "60 sessions and 27 subagents".
    """

    subagents: int

    def __new__(cls, sessions: int, subagents: int = 0) -> "Headcount":
        count = super().__new__(cls, sessions + subagents)
        count.subagents = subagents
        return count

    def in_words(self, format_spec: str) -> str:
        sessions = self - self.subagents
        if "|" not in format_spec:  # the word for sessions follows in the message
            message = N_("{count:subagent|subagents} and {sessions}")
        elif sessions:
            message = N_("{sessions:session|sessions} and {count:subagent|subagents}")
        else:
            message = N_("{count:subagent|subagents}")
        translated = catalogue(_language.get()).get(message, message)
        return _FORMATTER.format(translated, sessions=sessions, count=self.subagents)


class _MessageFormatter(Formatter):
    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, Headcount) and value.subagents:
            return value.in_words(format_spec)
        if isinstance(value, int | float):
            if format_spec == "usd":
                return usd(value)
            if format_spec == "duration":
                return duration(value)
            if format_spec == "roughly":
                return rough_duration(value)
            if "|" in format_spec:
                return f"{value:,} {format_spec.split('|')[value != 1]}"
            format_spec = format_spec or ("," if isinstance(value, int) else ",g")
        return format(value, format_spec)


_FORMATTER = _MessageFormatter()


def _with_marks(template: str, fields: dict[str, object]) -> str:
    """The message with its words, its numbers and clinic's constants marked as clinic's own."""
    parts = []
    for words, name, format_spec, conversion in _FORMATTER.parse(template):
        parts.append(own(words))
        if name:
            value = _FORMATTER.convert_field(_FORMATTER.get_field(name, (), fields)[0], conversion)
            text = _FORMATTER.format_field(value, format_spec or "")
            parts.append(own(text) if isinstance(value, int | float | Enum) else text)
    return "".join(parts)


def catalogue(language: str) -> dict[str, str]:
    """The translation of each message."""
    if language not in catalogues:
        import polib

        entries = polib.pofile(catalogue_path(language).read_text(encoding="utf-8"))
        catalogues[language] = {each.msgid: each.msgstr for each in entries.translated_entries()}
    return catalogues[language]


def catalogue_path(language: str) -> Path:
    from clinic import templates  # `importlib.resources` is slow to import

    return Path(templates.__file__).with_name(f"{language}.po")
