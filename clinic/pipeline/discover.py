"""Finding the logs to read."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from glob import escape, glob
from itertools import takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from clinic.adapters import ADAPTERS, home_folders
from clinic.adapters.base import Adapter
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.locators import STDIN
from clinic.logs import paths
from clinic.logs.database import Database
from clinic.logs.documents import is_cut_short
from clinic.logs.files import File, exists, unreadable, walk
from clinic.logs.headless import HeadlessOutput, may_be_output
from clinic.logs.reader import LogReader
from clinic.logs.storage import JsonLines, LogFormat, Storage, by_content, by_name, identify
from clinic.pipeline.options import Options
from clinic.records import Problem
from clinic.report import Searched
from clinic.setups import Home

_REQUESTS_AT_ONCE = 16
# Adapters lay out a home on this machine. The layout of one with nothing in it fits a remote one.
_NOWHERE = Home(Path(os.devnull), is_here=False)

_Logs = dict[tuple[str, str], dict[str, tuple[File, LogFormat]]]
"""The logs, by harness and home, and then by path."""
_Answer = LogFormat | list[Problem]


class Source(Struct, frozen=True):
    """Units (files, or sessions in a database) that are parsed together; usually one."""

    harness: str
    home: str
    files: tuple[File, ...]
    is_headless: bool = False
    """Whether the files are what a harness printed, rather than its logs."""
    superseded: tuple[str, ...] = ()
    """The ids of the sessions in it that are read from their logs instead."""
    model: str = ""
    """The model to price it by, where it names none."""

    @property
    def is_piped(self) -> bool:
        return any(file.path == STDIN for file in self.files)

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
    files: _Logs = {}
    for home, adapter, folder in _log_folders(options, adapters, found.problems):
        is_there = _exists(folder)
        logs = dict(_logs_in(folder, adapter.storage, found.problems)) if is_there else {}
        found.searched.append(Searched(adapter.name, folder, is_there, len(logs)))
        files.setdefault((adapter.name, home), {}).update(logs)
    if len(options.homes) > 1 and not options.harnesses:
        found.problems += _empty_homes(files)
    in_homes = {path for group in files.values() for path in group}
    roots = list(map(paths.canonical, options.paths))
    for root in roots:
        for log_format, file in _named(root, found):
            adapter = next(a for a in ADAPTERS.values() if log_format in a.storage.formats)
            if adapter in adapters and file.path not in in_homes:
                files.setdefault((adapter.name, ""), {})[file.path] = (file, log_format)
    for adapter in adapters:
        logs = files.get((adapter.name, ""), {})
        more = dict(_subagents_of(roots, logs, adapter.storage, found.problems))
        logs |= {path: log for path, log in more.items() if path not in in_homes}
    reader = LogReader()
    for (harness, home), known in files.items():
        units = []
        for file, kind in known.values():
            if isinstance(kind, HeadlessOutput):
                found.sources.append(Source(harness, home, (file,), True, model=options.model))
            else:
                units += kind.units(file, reader)
        groups = ADAPTERS[harness].storage.sources(units)
        found.sources += (Source(harness, home, group) for group in groups)
    found.problems += reader.problems
    return found


def _subagents_of(
    roots: list[str],
    logs: dict[str, tuple[File, LogFormat]],
    storage: Storage,
    problems: list[Problem],
) -> Iterator[tuple[str, tuple[File, LogFormat]]]:
    """A session's cost includes its subagents', so a log that is a PATH brings theirs along."""
    named = {root for root in roots if root in logs and isinstance(logs[root][1], JsonLines)}
    for file in storage.subagent_logs(named - {STDIN}, problems):
        if kind := by_name(file.path, storage.formats):
            yield file.path, (file, kind)


def with_globbed_homes(options: Options) -> Options:
    """Returns the options with each PATH that is a home among the homes, if there are any.

    A shell turns `--home team/*` into one `--home` and paths, and leaves `--home=team/*` alone.
    """
    if not options.homes:
        return options
    homes = [match for home in options.homes for match in _matches(home) or [home]]
    globbed = list(filter(_is_home, options.paths))
    rest = [path for path in options.paths if path not in {*homes, *globbed}]
    # The first match may be a file that lies beside the homes, such as a README.
    stray = [home for home in homes if globbed and os.path.isfile(home) and not _is_home(home)]
    homes = [home for home in (*homes, *globbed) if home not in stray]
    return replace(options, homes=tuple(homes), paths=(*stray, *rest))


def _matches(pattern: str) -> list[str]:
    if paths.is_url(pattern) or os.path.exists(pattern):
        return []
    found = sorted(glob(os.path.expanduser(pattern)))
    return [path for path in found if os.path.isdir(path) or _is_home(path)]


def _is_home(path: str) -> bool:
    root = paths.canonical(path)
    folders = (folder for each in ADAPTERS.values() for folder in _default_folders(root, each))
    with suppress(OSError, ClinicError):  # as a PATH, it gets its message
        return any(map(exists, folders))
    return False


def is_log(path: str) -> bool:
    """Whether a file's name or its content says that a harness wrote it."""
    return identify(path, _formats(), LogReader()) is not None


def _formats() -> list[LogFormat]:
    return [each for adapter in ADAPTERS.values() for each in adapter.storage.formats]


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


def _logs_in(
    place: str, storage: Storage, problems: list[Problem]
) -> Iterator[tuple[str, tuple[File, LogFormat]]]:
    """The logs in a folder, by their names. A place that is itself a file may have any name."""
    for log in walk(place, lambda path: path == place or storage.is_log(path), problems):
        formats = storage.formats
        if kind := by_name(log.path, formats) or by_content(log.path, formats, LogReader()):
            yield log.path, (log, kind)
        else:
            problems.append(_not_a_log(log.path))


def _not_a_log(path: str) -> Problem:
    if is_cut_short(path):
        return Problem(path, _("its JSON breaks off before the end, as when a run is killed"))
    return Problem(path, _("not a session log of any harness that clinic knows"))


def _default_folders(root: str, adapter: Adapter) -> list[str]:
    layout = (folder.relative_to(_NOWHERE.path).parts for folder in adapter.log_folders(_NOWHERE))
    return [folder for parts in layout for folder in _expanded(root, parts)]


def _expanded(root: str, parts: tuple[str, ...]) -> list[str]:
    """A folder of a home, or those that match if its parts have wildcards."""
    fixed = list(takewhile(lambda part: "*" not in part, parts))
    top, rest = paths.join(root, *fixed), "/".join(parts[len(fixed) :])
    if not rest:
        return [top]
    if not paths.is_remote(root):
        return sorted(glob(os.path.join(escape(top), rest), recursive=True, include_hidden=True))
    pattern = re.escape(rest).replace(r"\*\*/", "(?:.+/)?").replace(r"\*", "[^/]*") + "(?=/)"
    below = (file.path[len(top) + 1 :].replace(os.sep, "/") for file in walk(top, bool, []))
    matches = {found[0] for path in below if (found := re.match(pattern, path))}
    return [paths.join(top, *folder.split("/")) for folder in sorted(matches)]


def _empty_homes(files: _Logs) -> list[Problem]:
    """A problem for each home without logs, which the others' logs would hide."""
    filled = {home for (_harness, home), logs in files.items() if logs}
    reason = _(
        "no logs in this home; a home is the folder that holds {folders}", folders=home_folders()
    )
    return [Problem(home, reason) for home in {home for _harness, home in files} - filled]


def _exists(path: str) -> bool:
    try:
        return exists(path)
    except OSError as error:
        raise ClinicError(f"{path} cannot be read: {error.strerror or error}") from error


def _named(root: str, found: Discovery) -> Iterator[tuple[LogFormat, File]]:
    """The logs at or under a path that the user gave. Their content tells whose they are."""
    if not _exists(root):
        raise ClinicError(f"{root} does not exist.")

    # A database would have to be copied to disk.
    formats = [f for f in _formats() if root != STDIN or not isinstance(f, Database)]
    endings = tuple({ending for log_format in formats for ending in log_format.endings})

    def is_expected(path: str) -> bool:
        is_lines = path.lower().endswith(JsonLines.endings)
        return path == root or is_lines or by_name(path, formats) is not None

    def may_be_log(path: str) -> bool:
        return is_expected(path) or (
            not paths.holds_credentials(path)
            and not paths.is_in_tar(path)  # looking into it would copy it out
            and (
                path.lower().endswith(endings)
                or (not paths.is_url(path) and may_be_output(path, formats))
            )
        )

    def recognise(file: File) -> _Answer:
        reader = LogReader()
        if is_expected(file.path):
            kind = identify(file.path, formats, reader)
            return kind or reader.problems or [_not_a_log(file.path)]
        # Most documents and databases are no logs, so one that is not recognised is no problem.
        fitting = [each for each in formats if file.path.lower().endswith(each.endings)]
        fitting += (each for each in formats if isinstance(each, HeadlessOutput))
        return by_content(file.path, fitting, reader) or reader.problems

    files = list(walk(root, may_be_log, found.problems))
    answers = _at_once(recognise, files) if paths.is_url(root) else list(map(recognise, files))
    found.searched.append(Searched("", root, True, sum(map(bool, answers))))
    for file, answer in zip(files, answers, strict=True):
        if isinstance(answer, LogFormat):
            yield answer, file
        else:
            found.problems += answer


def _at_once(recognise: Callable[[File], _Answer], files: list[File]) -> list[_Answer]:
    """Each file costs a round trip to the store."""
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # it holds the language
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        return list(threads.map(lambda file: context.copy().run(recognise, file), files))
