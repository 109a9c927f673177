"""Replacing the names of users, projects, folders and files, so that a report can be shared.

A name is whatever stands in a path, or looks like a file's name. Each gets one alias, which also
replaces it where it turns up outside a path. Only there, a word that clinic's own messages use is
left alone: a project called "cache" must not turn every sentence about caching into a riddle.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from clinic.adapters import ADAPTERS
from clinic.i18n import own_messages
from clinic.locators import split_locator
from clinic.report import Report

_PATH_FIELDS = frozenset(
    {"path", "paths", "log", "home", "homes", "project", "repo", "root", "branch", "locator"}
)
_PUBLIC_NAMES = frozenset(
    """~ . .. home users tmp dev null .config .agents projects sessions subagents skills profiles
    agent-clinic .clinic.toml .mcp.json agents.md skill.md settings.json config.toml hooks.json
    lessons.json http https""".split()  # noqa: SIM905
).union(*(adapter.public_names for adapter in ADAPTERS.values()))
_EVERYDAY_WORDS = (
    "user project file name test tests build lint check format main commit checkout status config"
)
# What a harness calls its logs and their folders: dates, ids and format versions.
_MACHINE_MADE = re.compile(
    r"(?:\d{1,4}|session|(?:rollout-[\dT-]{19}-|agent-|session-)?[0-9a-f]{7,}(?:-[0-9a-f]{4,})*)"
    r"(?:\.v\d+)?(?:\.jsonl(?:\.zstd?)?)?"
)
_STOPS = r"""\s"'`<>|*?:;,=()\[\]{}…，。：；、（）“”"""
_STOP = re.compile(f"[{_STOPS}]")
_QUOTE_IN_A_COMMAND = r"'(?:\\''|')?"
_TOKEN = re.compile(rf"[^{_STOPS}]*[^{_STOPS}.\\]|\.+")
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_WHOLE_WORD = r"(?<![a-z0-9])%s(?![a-z0-9])"
_COMPONENT = re.compile(r"[^/\\\s]+")
_FILE_NAME = re.compile(r"(.*)(\.[A-Za-z][A-Za-z0-9]{0,7})|\.[A-Za-z][\w-]+")
_EXTENSION = re.compile(r"(?<=.)\.[a-z][a-z0-9]{0,3}$|\.jsonl$")
_USER = re.compile(r"(?:^|[/\\])(?:home|Users)[/\\]+([^/\\]+)", re.IGNORECASE)
_GAP_WITHIN_A_PATH = re.compile(r"[ ()\[\]{}',=（）]{1,3}")
_WORDS_WITHIN_A_PATH = 3
_TELLING_LETTERS = 4


def anonymized(report: Report) -> Report:
    names = _Names(report)
    map_texts(report, cache(names.replace))  # learns the names that the second pass replaces
    names.settle()
    result: Report = map_texts(report, cache(names.replace))
    result.anonymized = True
    return result


def map_texts(value: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    """A copy with every text changed, whatever the structs. `change` also gets the field's name."""
    if isinstance(value, Struct):
        fields = value.__struct_fields__
        return replace(value, **{f: map_texts(getattr(value, f), change, f) for f in fields})
    if isinstance(value, list | tuple):
        return type(value)(map_texts(item, change, field) for item in value)
    if isinstance(value, dict):
        return {change(key, ""): map_texts(item, change, field) for key, item in value.items()}
    is_text = isinstance(value, str) and not isinstance(value, Enum)
    return change(value, field) if is_text else value


class _Names:
    def __init__(self, report: Report) -> None:
        self._aliases: dict[str, str] = {}
        self._words: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._terms = set(_terms(report))
        own = " ".join([*own_messages(), *self._terms, _EVERYDAY_WORDS]).casefold()
        self._vocabulary = {*_TOKEN.findall(own), *_WORD.findall(own)}
        self._paths = {row.name for row in report.ledger.dearest_files}
        self._private: re.Pattern[str] | None = None
        places = dict.fromkeys(path for s in report.sessions for path in (s.project, s.home))
        places |= dict.fromkeys(place.path for place in report.searched)
        places |= dict.fromkeys((*report.scope.paths, *report.scope.homes, report.scope.project))
        places |= dict.fromkeys(text for r in report.repositories for text in (r.key, r.name))
        self._paths.update(places)
        # In a sentence, the punctuation within these would seem to end them.
        punctuated = sorted(filter(_STOP.search, places), key=len, reverse=True)
        patterns = (re.escape(place).replace("'", _QUOTE_IN_A_COMMAND) for place in punctuated)
        self._punctuated = re.compile(f"({'|'.join(patterns) or '(?!)'})")
        for user in (user for path in places for user in _USER.findall(path)):
            self._path(user, "user")
        for project in dict.fromkeys(session.project for session in report.sessions):
            self._path(re.split(r"[/\\]", project.rstrip("/\\"))[-1], "project")
        for path in places:
            self._path(path)
        self._places = set(self._aliases)

    def settle(self) -> None:
        """Prepare to find the names within those of servers, branches, classes and the like."""
        for name, alias in self._aliases.items():
            for word in _WORD.findall(_EXTENSION.sub("", name)):
                if len(word) >= _TELLING_LETTERS and word.isalpha():
                    self._words.setdefault(word, _EXTENSION.sub("", alias))
        users = {name for name, alias in self._aliases.items() if alias.startswith("user-")}
        patterns = [
            re.escape(name) if len(name) > _TELLING_LETTERS else _WHOLE_WORD % re.escape(name)
            for name in sorted({*self._places, *users}, key=lambda name: (-len(name), name))
            if len(name) > 1 and not name.isdigit() and name not in self._vocabulary
        ]
        self._private = re.compile("|".join(patterns)) if patterns else None

    def replace(self, text: str, field: str) -> str:
        if field in _PATH_FIELDS or text in self._paths:
            path, lines = split_locator(text)
            return self._path(path) + lines
        if field == "key":  # of a setting, whose dots do not make it a file
            return ".".join(map(self._prose, text.split(".")))
        if text in self._terms or field == "source":
            return text
        pieces = enumerate(self._punctuated.split(text))
        return "".join(self._path(piece) if n % 2 else self._prose(piece) for n, piece in pieces)

    def _prose(self, text: str) -> str:
        for user in _USER.findall(text):
            self._path(next(iter(_TOKEN.findall(user)), ""), "user")
        tokens = list(_TOKEN.finditer(text))
        inside = _inside_paths(tokens, text)
        pieces, position = [], 0
        for index, token in enumerate(tokens):
            pieces += [text[position : token.start()], self._token(token[0], index in inside)]
            position = token.end()
        return "".join([*pieces, text[position:]])

    def _token(self, token: str, inside_path: bool) -> str:
        key = token.casefold()
        if key in self._vocabulary:
            return token
        if inside_path or key in self._aliases or _is_path(token):
            path, lines = split_locator(token)
            return self._path(path) + lines
        if self._private and self._private.search(key):
            token = self._private.sub(lambda match: self._aliases[match[0]], key)
        return _HUMP.sub(lambda match: self._word(match[0]), token)

    def _word(self, word: str) -> str:
        key = word.casefold()
        return word if key in self._vocabulary else self._words.get(key, word)

    def _path(self, path: str, kind: str = "") -> str:
        return _COMPONENT.sub(lambda match: self._alias(match[0], kind), path)

    def _alias(self, name: str, kind: str) -> str:
        key = name.casefold()
        if key in self._aliases:
            return self._aliases[key]
        is_drive = len(key) == 2 and key.endswith(":")
        if key in _PUBLIC_NAMES or is_drive or (not kind and _MACHINE_MADE.fullmatch(name)):
            return name
        extension = None if kind else _EXTENSION.search(key)
        kind = kind or ("file" if extension else "name")
        self._counts[kind] += 1
        alias, ending = f"{kind}-{self._counts[kind]}", extension[0] if extension else ""
        # Errors name a module without its ending.
        self._aliases.setdefault(key.removesuffix(ending), alias)
        return self._aliases.setdefault(key, alias + ending)


def _terms(report: Report) -> Iterator[str]:
    """Texts that are ids, and name nothing of the user's."""
    yield from (report.language, report.clinic_version, *report.harnesses, *report.scope.thresholds)
    yield from report.harnesses.values()
    yield from (row.name for row in report.ledger.cost)
    yield from (row.name for row in report.ledger.time)
    yield from (term for result in report.indicators for term in (result.id, result.category))
    yield from (finding.id for result in report.indicators for finding in result.findings)
    yield from (model for s in report.sessions for model in s.models if not _is_path(model))


def _is_path(token: str) -> bool:
    return "/" in token or "\\" in token or _FILE_NAME.fullmatch(token) is not None


def _inside_paths(tokens: list[re.Match[str]], text: str) -> set[int]:
    """The words that may belong to a path with spaces, as in `docs/Big Secret Plan/a.md`."""
    inside: set[int] = set()
    opened: int | None = None
    for index, token in enumerate(tokens):
        if index and not _GAP_WITHIN_A_PATH.fullmatch(text, tokens[index - 1].end(), token.start()):
            opened = None
        if _is_path(token[0]):
            if opened is not None and index - opened <= _WORDS_WITHIN_A_PATH + 1:
                inside.update(range(opened + 1, index))
            opened = None if _FILE_NAME.fullmatch(token[0]) else index
    return inside
