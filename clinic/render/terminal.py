"""The text format on a terminal: in colour, wrapped to its width, and fitted to one screen."""

from collections.abc import Iterable, Iterator
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from clinic.columns import MAX_WIDTH
from clinic.i18n import speaking
from clinic.render.lines import Line
from clinic.render.text import is_one_screen, lines
from clinic.report import Report

_MIN_TEXT_WIDTH = 20
_SCREEN_CELLS = 23 * MAX_WIDTH  # the 24th row is for the shell's prompt
_GAP = 3


class _Fit(NamedTuple):
    """How much of the first screen is kept."""

    rows_a_sentence: int
    blank_lines: bool = False
    evidence: bool = True
    causes: int | None = None


_EVER_TIGHTER = (
    _Fit(3, blank_lines=True),
    _Fit(2, blank_lines=True),
    _Fit(2),
    _Fit(1),
    _Fit(1, evidence=False),
    _Fit(1, causes=2),
    _Fit(1, causes=1),
)


def print_summary(report: Report, *, verbose: bool = False) -> None:
    with speaking(report.language):
        if is_one_screen(report, verbose):
            _print_one_screen(report)
        else:
            print_lines(lines(report, verbose=verbose))


def _print_one_screen(report: Report) -> None:
    console = Console(soft_wrap=True)
    width = min(console.width, MAX_WIDTH)
    for fit in _EVER_TIGHTER:
        text = _kept(report, fit)
        rows = [row for line in text for row in _rows(line, console, width, fit.rows_a_sentence)]
        if sum(ceil(row.cell_len / width) or 1 for row in rows) <= _SCREEN_CELLS // width:
            break
    console.print(Text("\n").join(rows))


def _kept(report: Report, fit: _Fit) -> list[Line]:
    causes = report.summary.causes[: fit.causes]
    if not fit.evidence:
        causes = [replace(cause, evidence="") for cause in causes]
    text = lines(replace(report, summary=replace(report.summary, causes=causes)))
    return [line for line in text if line.text or fit.blank_lines]


def print_lines(text: Iterable[Line]) -> None:
    console = Console(soft_wrap=True)
    rows = (row for line in text for row in _rows(line, console, min(console.width, MAX_WIDTH)))
    console.print(Text("\n").join(rows))


def fits_screen(text: Iterable[Line]) -> bool:
    """Whether `print_lines` leaves a row of the screen for the cursor."""
    console = Console(soft_wrap=True)
    rows = (row for line in text for row in _rows(line, console, min(console.width, MAX_WIDTH)))
    return sum(ceil(row.cell_len / console.width) or 1 for row in rows) < console.height


def _rows(line: Line, console: Console, width: int, most: int | None = None) -> Iterator[Text]:
    """A line's rows. What stands at the right, often a command, is never cut."""
    text, indent = Text(line.text, line.style), Text(" " * cell_len(line.lead))
    room = max(width - indent.cell_len, _MIN_TEXT_WIDTH)
    pieces = list(text.wrap(console, room)) if line.wraps else [text]
    for piece in pieces:
        piece.rstrip()
    if most and len(pieces) > most:
        pieces = pieces[:most]
        pieces[-1].truncate(room - 1)
        pieces[-1].append("…")
    if line.right:
        right = Text(line.right, line.right_style)
        if (gap := room - pieces[-1].cell_len - right.cell_len) >= _GAP:
            pieces[-1] = Text.assemble(pieces[-1], " " * gap, right)
        else:
            pieces.append(right)
    for number, piece in enumerate(pieces):
        yield Text.assemble(indent if number else Text(line.lead, line.lead_style), piece)
