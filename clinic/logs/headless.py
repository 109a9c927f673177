"""What a harness prints when a script runs it, in whichever shape it was saved."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import msgspec

from clinic.logs.documents import Record, document_records, read_document
from clinic.logs.files import open_binary
from clinic.logs.reader import LogReader, without_lone_surrogates
from clinic.logs.storage import ROWS_TO_RECOGNISE, LogFormat

_HEAD_BYTES = 1 << 16
_ARRAY = re.compile(rb"\s*\[\s*\{")
_ITEMS = msgspec.json.Decoder(list[msgspec.Raw])


@dataclass(frozen=True, kw_only=True)
class HeadlessOutput(LogFormat):
    """Rows on lines of their own, in an array, or one alone. `recognises` is shown the first.

    A script saves it under any name, so only the content tells.
    """

    endings = (".json",)

    is_log: Callable[[str], bool] = lambda path: False

    marker: bytes
    """Something near the start of every such file, by which most others are ruled out quickly."""

    @staticmethod
    def samples(path: str, reader: LogReader) -> Generator[Mapping[str, Any]]:
        with closing(rows_of(path, LogReader())) as rows:
            for _number, row in islice(rows, ROWS_TO_RECOGNISE):
                with suppress(ValueError, msgspec.DecodeError, RecursionError):
                    yield msgspec.json.decode(without_lone_surrogates(row), type=dict[str, object])

    def records(self, path: str, reader: LogReader) -> Generator[tuple[int, bytes]]:
        return document_records(path, reader) if _is_indented(path) else reader.lines(path)


def may_be_output(path: str, formats: Iterable[LogFormat]) -> bool:
    """Whether the start of a file holds the marker of one of these formats."""
    with suppress(OSError), open_binary(path) as file:
        head = file.read(_HEAD_BYTES)
        return any(each.marker in head for each in formats if isinstance(each, HeadlessOutput))
    return False


def rows_of(path: str, reader: LogReader) -> Generator[tuple[int, bytes]]:
    """Yield each row with the line on which it begins, as `LogReader.read_rows` takes them."""
    if not _is_indented(path):
        with closing(reader.lines(path)) as lines:
            for line in lines:
                yield from _items(Record(*line))
    elif document := read_document(path, reader):
        yield from _items(document)


def _items(record: Record) -> Iterator[Record]:
    """The items of an array. Anything else is one row, which its parser may find malformed."""
    if _ARRAY.match(record.data):
        with suppress(msgspec.DecodeError, RecursionError):
            array = Record(record.line, without_lone_surrogates(record.data))
            return array.parts(_ITEMS.decode(array.data))
    return iter([record])


def _is_indented(path: str) -> bool:
    with closing(LogReader().lines(path)) as lines:
        _number, first = next(lines, (0, b""))
    return first.strip() in (b"[", b"{", b"[{")
