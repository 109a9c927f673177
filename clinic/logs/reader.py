"""Reading a JSON Lines log row by row, and accounting for every line that is not used."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, TypeVar

import msgspec

from clinic.i18n import _
from clinic.logs.files import open_binary, unreadable
from clinic.logs.frames import MAGIC, MAX_CORRUPT_FRAMES, MAX_EXPANDED_BYTES, Frames
from clinic.records import Problem

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_LINE_BYTES = 64 << 20
_BRACE = ord("{")
GZIP_MAGIC = b"\x1f\x8b"
_UTF_16 = re.compile(rb"\xff\xfe|\xfe\xff|\{\0[^\0]\0|\0\{\0[^\0]")
_LINES_NAMED = 5
_MIN_ROWS_FOR_DRIFT = 3
_SURROGATE = re.compile(
    rb"(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}", re.IGNORECASE
)

Row = TypeVar("Row")


class UnsupportedLogError(Exception):
    """Raised by a row handler to give up on a file. The message is the problem's reason."""


class LogReader:
    """Reads logs for an adapter, and keeps the list of what could not be read."""

    def __init__(self, salt: bytes | None = None, last_line: int | None = None) -> None:
        self.salt = salt  # for prompt fingerprints; None takes none
        self._last_line = last_line  # of each file; None reads to its end
        self.problems: list[Problem] = []
        self.unfinished: set[str] = set()  # logs that end mid-line, as live ones may
        self.failed = False  # a file could not be read, which may be different next time

    def read_rows(
        self,
        path: str,
        decoder: msgspec.json.Decoder[Row],
        handle: Callable[[int, Row], bool],
        records: Iterable[tuple[int, bytes]] | None = None,
    ) -> None:
        """Call `handle(line number, row)` for each row. It returns whether it knows the row's type.

        A handler rejects a row by raising `ValueError`, as msgspec does. It must do all its
        decoding before it changes any state: a rejected row may be repaired and offered again.
        The rows are the file's lines, unless `records` gives those of a document or a database.
        """
        rows = known = 0
        malformed: list[int] = []
        too_deep: list[int] = []
        is_indented = False
        try:
            for number, line in self.lines(path) if records is None else records:
                try:
                    try:
                        known += handle(number, decoder.decode(line))
                    except msgspec.DecodeError:
                        if b"}\r{" in line:
                            raise UnsupportedLogError(
                                _("its lines end in CR alone; save it with LF")
                            ) from None
                        repaired = decoder.decode_lines(without_lone_surrogates(line))
                        known += any([handle(number, row) for row in repaired])  # noqa: C419
                    rows += 1
                except RecursionError:
                    too_deep.append(number)
                except (ValueError, msgspec.DecodeError):
                    if line.endswith(b"\n") or not _is_cut_short(line):
                        malformed.append(number)
                        is_indented |= line.strip() == b"{" and records is None
                    else:
                        self.unfinished.add(path)
        except UnsupportedLogError as error:
            self.problems.append(Problem(path, str(error)))
        self._name_lines(path, too_deep, _("nested too deeply"))
        if is_indented and len(malformed) > 2 and not known:
            reason = _(
                "it is pretty-printed, but a log has one record on each line; `jq -c` mends that"
            )
            self.problems.append(Problem(path, reason))
        else:
            self._name_lines(path, malformed, _("malformed"))
            self._check_drift(path, known, rows)

    def _check_drift(self, path: str, known: int, rows: int) -> None:
        if known * 2 < rows and (rows >= _MIN_ROWS_FOR_DRIFT or not known):
            reason = _(
                "possible format drift: {unknown} of {rows} rows are of unknown types",
                unknown=rows - known,
                rows=rows,
            )
            self.problems.append(Problem(path, reason))

    def lines(self, path: str) -> Generator[tuple[int, bytes]]:
        """Yield the lines that are not blank, numbered from 1, of a plain, zstd or gzip file."""
        with self.noting_faults(path), open_binary(path) as file:
            start = file.read(len(MAGIC))
            file.seek(0)
            if start.startswith(GZIP_MAGIC):
                yield from self._split(path, gunzipped(file))
            elif start == MAGIC or path.endswith((".zst", ".zstd")):
                frames = Frames(file)
                yield from self._split(path, io.BufferedReader(frames, 1 << 16))
                self._account_for(path, frames)
            else:
                yield from self._split(path, file)

    @contextmanager
    def noting_faults(self, path: str) -> Iterator[None]:
        """End the block at an `OSError`, and note that the path could not be read."""
        try:
            yield
        except OSError as error:
            self.failed = True
            self.problems.append(unreadable(path, error))

    def _split(self, path: str, stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
        too_long = []
        number = 0
        while number != self._last_line and (line := stream.readline(MAX_LINE_BYTES + 1)):
            number += 1
            if number == 1 and _UTF_16.match(line):
                self.problems.append(Problem(path, _("it is UTF-16 text; save it as UTF-8")))
                return
            if len(line) > MAX_LINE_BYTES:
                too_long.append(number)
                while line and not line.endswith(b"\n"):
                    line = stream.readline(1 << 20)
            elif line[0] == _BRACE or ((line := line.removeprefix(BOM_UTF8)) and line.strip()):
                yield number, line
        self._name_lines(path, too_long, _("longer than {size} MiB", size=MAX_LINE_BYTES >> 20))

    def _account_for(self, path: str, frames: Frames) -> None:
        reasons = []
        if frames.torn:
            self.unfinished.add(path)
        if frames.corrupt_at:
            reasons.append(
                _(
                    "{count:corrupt zstd frame|corrupt zstd frames} left out, from byte {offset}",
                    count=len(frames.corrupt_at),
                    offset=frames.corrupt_at[0],
                )
            )
        if len(frames.corrupt_at) >= MAX_CORRUPT_FRAMES:
            reasons.append(_("too many corrupt frames; the rest was not read"))
        if frames.too_large:
            size = MAX_EXPANDED_BYTES >> 30
            reasons.append(_("expands to over {size} GiB; the rest was not read", size=size))
        self.problems += [Problem(path, reason) for reason in reasons]

    def _name_lines(self, path: str, numbers: list[int], fault: str) -> None:
        if numbers:
            named = ", ".join(map(str, numbers[:_LINES_NAMED]))
            reason = _(
                "{count:line|lines} left out as {fault}: line {numbers}",
                count=len(numbers),
                fault=fault,
                numbers=named + (", …" if len(numbers) > _LINES_NAMED else ""),
            )
            self.problems.append(Problem(path, reason))


def gunzipped(file: BinaryIO) -> BinaryIO:
    """The expanded bytes of a gzip file, which fails as any other file does."""
    return io.BufferedReader(_Gunzipped(file), 1 << 16)


class _Gunzipped(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file = gzip.GzipFile(fileobj=file)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._file.tell() > MAX_EXPANDED_BYTES:
            size = MAX_EXPANDED_BYTES >> 30
            raise OSError(_("expands to over {size} GiB; the rest was not read", size=size))
        try:
            return self._file.readinto1(buffer)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise OSError(_("its gzip data is damaged or cut short")) from error


def without_lone_surrogates(line: bytes) -> bytes:
    """The row with each half of a surrogate pair replaced.

    JavaScript writes half a surrogate pair when it cuts a string; JSON parsers reject that.
    """
    return _SURROGATE.sub(lambda match: match[1] or rb"\ufffd", line)


def _is_cut_short(line: bytes) -> bool:
    try:
        msgspec.json.decode(line, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError):
        return line.lstrip().startswith(b"{")
    return False
