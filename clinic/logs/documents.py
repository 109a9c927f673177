"""Logs that are one JSON document each, and the lines on which their parts begin."""

import re
from codecs import BOM_UTF8
from collections.abc import Generator, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import msgspec

from clinic.i18n import _
from clinic.logs.files import open_binary
from clinic.logs.reader import (
    GZIP_MAGIC,
    MAX_LINE_BYTES,
    LogReader,
    gunzipped,
    without_lone_surrogates,
)
from clinic.logs.storage import ROWS_TO_RECOGNISE, LogFormat
from clinic.records import Problem
from clinic.redact import MASK, NAMED_SECRETS

MAX_DOCUMENT_BYTES = MAX_LINE_BYTES
_STRING_OR_MARK = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?|[{}\n]')
_OPENS_SECRETS = re.compile(rf'\s*"(?:{"|".join(NAMED_SECRETS)})"\s*:\s*\{{'.encode())


class Record(NamedTuple):
    """A JSON value, still encoded, and the line on which it begins."""

    line: int
    data: bytes

    def parts(self, values: Iterable[msgspec.Raw]) -> Iterator["Record"]:
        """Yield values that were decoded from this one, which must come in the file's order."""
        line, start, end = self.line, 0, 0
        for data in map(bytes, values):
            found = self.data.index(data, end)
            line += self.data.count(b"\n", start, found)
            start, end = found, found + len(data)
            yield Record(line, data)


def read_document(path: str, reader: LogReader) -> Record | None:
    """A whole file of valid JSON. If it is not that, `reader` notes why."""
    if (data := _read(path, reader)) is None:
        return None
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        cause = _("nested too deeply") if isinstance(error, RecursionError) else error
        reader.problems.append(Problem(path, _("cannot be read: {cause}", cause=cause)))
        return None
    return Record(1, data)


def is_cut_short(path: str) -> bool:
    """Whether a file holds the beginning of one JSON value, but not its end."""
    data = (_read(path, LogReader()) or b"").strip()
    try:
        msgspec.json.decode(data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return data[:1] in (b"{", b"[") and "truncated" in str(error)
    return False


class JsonDocuments(LogFormat):
    """JSON files, gzipped or not. `recognises` is shown the document, or an array's first items."""

    endings = (".json", ".json.gz")

    @staticmethod
    def samples(path: str, reader: LogReader) -> Generator[Mapping[str, Any]]:
        try:
            value = msgspec.json.decode(_read(path, LogReader()) or b"")
        except (ValueError, msgspec.DecodeError, RecursionError):
            return
        items = value[:ROWS_TO_RECOGNISE] if isinstance(value, list) else [value]
        yield from (item for item in items if isinstance(item, dict))

    def records(self, path: str, reader: LogReader) -> Generator[tuple[int, bytes]]:
        return document_records(path, reader)


def document_records(path: str, reader: LogReader) -> Generator[tuple[int, bytes]]:
    """Yield a document's lines. One that opens an object stands for the whole object."""
    data = _read(path, reader) or b""
    objects = _objects(data)
    secret_until = 0
    for number, line in enumerate(data.split(b"\n"), 1):
        record = data[objects[number]] if number in objects else line
        if _OPENS_SECRETS.match(line):
            secret_until = max(secret_until, number + record.count(b"\n"))
        if line.strip():
            # Cut off from the name of its table, a value could not be told for a secret.
            yield number, MASK.encode() if number <= secret_until else record


def _objects(data: bytes) -> dict[int, slice]:
    """Where the objects that span several lines lie, by their first line."""
    objects = {}
    number, opened = 1, []
    for token in _STRING_OR_MARK.finditer(data):
        if token[0] == b"\n":
            number += 1
        elif token[0] == b"{":
            opened.append((number, token.start()))
        elif token[0] == b"}" and opened:
            first, start = opened.pop()
            if first < number:
                objects[first] = slice(start, token.end())
    return objects


def _read(path: str, reader: LogReader) -> bytes | None:
    with reader.noting_faults(path), open_binary(path) as file:
        is_packed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
        file.seek(0)
        data = (gunzipped(file) if is_packed else file).read(MAX_DOCUMENT_BYTES + 1)
        if len(data) <= MAX_DOCUMENT_BYTES:
            return without_lone_surrogates(data.removeprefix(BOM_UTF8))
        cause = _("longer than {size} MiB", size=MAX_DOCUMENT_BYTES >> 20)
        raise OSError(cause)
    return None
