"""How a harness stores its logs: how they are recognised, cut into units, and read back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from clinic.logs.files import File
from clinic.logs.paths import LINES_ENDINGS, unpacked
from clinic.logs.reader import LogReader, without_lone_surrogates
from clinic.records import Problem

ROWS_TO_RECOGNISE = 20


@dataclass(frozen=True, kw_only=True)
class LogFormat(ABC):
    """One kind of file that a harness writes."""

    endings: ClassVar[tuple[str, ...]]
    """The endings of the files to look into, in a folder that is given as a PATH."""

    is_log: Callable[[str], bool]
    """Whether a file in the harness's folders is, by its path, a log or a part of one."""

    recognises: Callable[[Mapping[str, Any]], bool]
    """Whether one of a file's `samples` shows that this harness wrote it."""

    @staticmethod
    @abstractmethod
    def samples(path: str, reader: LogReader) -> Generator[Mapping[str, Any]]:
        """Yield what tells whose a file is; nothing if it is not of this kind."""

    def fits_name(self, path: str) -> bool:
        return self.is_log(unpacked(path))

    def units(self, file: File, reader: LogReader) -> list[File]:
        """The pieces of a file that change, and so are cached, apart from each other."""
        return [file]

    def records(self, path: str, reader: LogReader) -> Generator[tuple[int, bytes]]:
        """Yield the records of a unit, by the numbers that locators give them."""
        return reader.lines(path)


class JsonLines(LogFormat):
    """A record on each line, plain or compressed. `recognises` is shown the first rows."""

    endings = LINES_ENDINGS

    @staticmethod
    def samples(path: str, reader: LogReader) -> Generator[Mapping[str, Any]]:
        with closing(reader.lines(path)) as lines:
            for _number, line in islice(lines, ROWS_TO_RECOGNISE):
                try:
                    yield msgspec.json.decode(without_lone_surrogates(line), type=dict[str, object])
                except (ValueError, msgspec.DecodeError, RecursionError):
                    continue


@dataclass(frozen=True, kw_only=True)
class Storage:
    formats: Sequence[LogFormat]

    group: Callable[[Sequence[File]], Iterable[Sequence[File]]] = lambda units: zip(units)
    """Put together the units that must be parsed together, and drop superseded ones."""

    subagent_logs: Callable[[Set[str], list[Problem]], Iterable[File]] = lambda *_: ()
    """The files of the subagents that were started in these logs, which the user has named."""

    def is_log(self, path: str) -> bool:
        return by_name(path, self.formats) is not None

    def sources(self, units: Sequence[File]) -> Iterator[tuple[File, ...]]:
        """The groups of units. A gzipped log stands for its original, unless that is there too."""
        by_original: dict[str, File] = {}
        for unit in sorted(units):
            by_original.setdefault(unpacked(unit.path), unit)
        for group in self.group([replace(unit, path=path) for path, unit in by_original.items()]):
            yield tuple(by_original[unit.path] for unit in group)


def identify(path: str, formats: Sequence[LogFormat], reader: LogReader) -> LogFormat | None:
    """The format of a file, by its content or else by its name."""
    return by_content(path, formats, reader) or by_name(path, formats)


def by_name(path: str, formats: Iterable[LogFormat]) -> LogFormat | None:
    return next((each for each in formats if each.fits_name(path)), None)


def by_content(path: str, formats: Sequence[LogFormat], reader: LogReader) -> LogFormat | None:
    """The file is sampled once for each kind, starting with the kind that its ending suggests."""
    kinds = dict.fromkeys(type(each) for each in formats)
    for kind in sorted(kinds, key=lambda kind: not path.lower().endswith(kind.endings)):
        with closing(kind.samples(path, reader)) as samples:
            for sample in samples:
                for each in formats:
                    if type(each) is kind and each.recognises(sample):
                        return each
    return None
