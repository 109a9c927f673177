"""Finding the logs to read."""

import os
from collections.abc import Iterator
from contextlib import closing
from contextvars import copy_context
from itertools import islice
from pathlib import Path

import msgspec
from msgspec import Struct

from clinic.adapters import ADAPTERS
from clinic.adapters.base import Adapter
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.logs import paths
from clinic.logs.files import File, exists, unreadable, walk
from clinic.logs.reader import LogReader, without_lone_surrogates
from clinic.pipeline.options import Options
from clinic.records import Problem
from clinic.report import Searched
from clinic.setups import Home

_LOG_ENDINGS = (".jsonl", ".jsonl.zst", ".jsonl.zstd")
_ROWS_TO_RECOGNISE = 20
_REQUESTS_AT_ONCE = 16
# Adapters lay out a home on this machine. The layout of one with nothing in it fits a remote one.
_NOWHERE = Home(Path(os.devnull))


class Source(Struct, frozen=True):
    """Files that are parsed together; usually one."""

    harness: str
    home: str
    files: tuple[File, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


class Discovery(Struct):
    sources: list[Source] = []
    searched: list[Searched] = []
    problems: list[Problem] = []


def chosen_adapters(options: Options) -> list[Adapter]:
    if unknown := set(options.harnesses) - ADAPTERS.keys():
        raise ClinicError(
            f"There is no harness {unknown.pop()!r}. Choose from {', '.join(ADAPTERS)}."
        )
    return [adapter for name, adapter in ADAPTERS.items() if options.covers_harness(name)]


def discover(options: Options) -> Discovery:
    found = Discovery()
    adapters = chosen_adapters(options)
    files: dict[tuple[str, str], dict[str, File]] = {}
    for home, adapter, folder in _log_folders(options, adapters, found.problems):
        is_there = _exists(folder)
        logs = list(walk(folder, adapter.is_log, found.problems)) if is_there else []
        found.searched.append(Searched(adapter.name, folder, is_there, len(logs)))
        files.setdefault((adapter.name, home), {}).update((log.path, log) for log in logs)
    if len(options.homes) > 1 and not options.harnesses:
        found.problems += _empty_homes(files)
    in_homes = {path for group in files.values() for path in group}
    for path in options.paths:
        for adapter, file in _named(paths.canonical(path), found):
            if adapter in adapters and file.path not in in_homes:
                files.setdefault((adapter.name, ""), {})[file.path] = file
    found.sources = [
        Source(harness, home, tuple(group))
        for (harness, home), logs in files.items()
        for group in ADAPTERS[harness].group(sorted(logs.values()))
    ]
    return found


def is_log(path: str) -> bool:
    """Whether a file's name or its content says that a harness wrote it."""
    return bool(_by_name(path) or _by_content(path, LogReader()))


def _log_folders(
    options: Options, adapters: list[Adapter], problems: list[Problem]
) -> Iterator[tuple[str, Adapter, str]]:
    """Each home with each folder in which a harness would keep logs."""
    for home in options.resolved_homes():
        root = str(home.path)
        if options.homes and not os.path.isdir(root):
            raise ClinicError(f"The home {root} is not a folder.")
        for adapter in adapters:
            try:
                folders = list(map(str, adapter.log_folders(home)))
            except OSError as error:  # parts of other people's homes are often private
                problems.append(unreadable(error.filename or root, error))
                folders = _default_folders(root, adapter)
            yield from ((root, adapter, folder) for folder in folders)
    for root in options.remote_homes():
        if not _exists(root):
            raise ClinicError(f"The home {root} does not exist.")
        for adapter in adapters:
            yield from ((root, adapter, folder) for folder in _default_folders(root, adapter))


def _default_folders(root: str, adapter: Adapter) -> list[str]:
    folders = adapter.log_folders(_NOWHERE)
    return [paths.join(root, *folder.relative_to(_NOWHERE.path).parts) for folder in folders]


def _empty_homes(files: dict[tuple[str, str], dict[str, File]]) -> list[Problem]:
    """Beside the others' logs, nothing would show that someone's are missing."""
    empty = {home for _harness, home in files} - {
        home for (_h, home), logs in files.items() if logs
    }
    reason = _("no logs in this home; a home is the folder that holds .claude, .codex or .dsh")
    return [Problem(home, reason) for home in empty]


def _exists(path: str) -> bool:
    try:
        return exists(path)
    except OSError as error:
        raise ClinicError(f"{path} cannot be read: {error.strerror or error}") from error


def _named(root: str, found: Discovery) -> Iterator[tuple[Adapter, File]]:
    """The logs at or under a path that the user gave. Their content tells whose they are."""
    if not _exists(root):
        raise ClinicError(f"{root} does not exist.")

    def may_be_log(path: str) -> bool:
        return path == root or path.lower().endswith(_LOG_ENDINGS) or _by_name(path) is not None

    files = list(walk(root, may_be_log, found.problems))
    found.searched.append(Searched("", root, True, len(files)))
    recognised = _recognise_at_once(files) if paths.is_url(root) else map(_recognise, files)
    for file, answer in zip(files, recognised, strict=True):
        if isinstance(answer, Adapter):
            yield answer, file
        else:
            found.problems += answer


def _recognise(file: File) -> Adapter | list[Problem]:
    reader = LogReader()
    unknown = Problem(file.path, _("not a session log of any harness that clinic knows"))
    return _by_content(file.path, reader) or _by_name(file.path) or reader.problems or [unknown]


def _recognise_at_once(files: list[File]) -> list[Adapter | list[Problem]]:
    """Each file costs a round trip to the store."""
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # it holds the language
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        return list(threads.map(lambda file: context.copy().run(_recognise, file), files))


def _by_content(path: str, reader: LogReader) -> Adapter | None:
    with closing(reader.lines(path)) as lines:
        for _number, line in islice(lines, _ROWS_TO_RECOGNISE):
            try:
                row = msgspec.json.decode(without_lone_surrogates(line), type=dict[str, object])
            except (ValueError, msgspec.DecodeError, RecursionError):
                continue
            if adapter := next((a for a in ADAPTERS.values() if a.recognises(row)), None):
                return adapter
    return None


def _by_name(path: str) -> Adapter | None:
    return next((adapter for adapter in ADAPTERS.values() if adapter.is_log(path)), None)
