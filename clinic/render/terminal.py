"""The text format on a terminal: in colour, wrapped to its width, and fitted to one screen."""

from collections.abc import Iterable, Iterator
from math import ceil

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from clinic.i18n import speaking
from clinic.render.text import Line, is_one_screen, lines
from clinic.report import Report

_MAX_WIDTH = 100
_MIN_TEXT_WIDTH = 20
_SCREEN_CELLS = 24 * _MAX_WIDTH
_GAP = 3
_EVER_TIGHTER = ((3, True), (2, True), (2, False), (1, False))
"""The rows that a sentence may take, and whether blank lines stay."""


def print_summary(report: Report, *, verbose: bool = False) -> None:
    console = Console(soft_wrap=True)
    width = min(console.width, _MAX_WIDTH)
    with speaking(report.language):
        text = lines(report, verbose=verbose)
    rows = [row for line in text for row in _rows(line, console, width)]
    for most, is_spaced in _EVER_TIGHTER if is_one_screen(report, verbose) else ():
        if sum(ceil(row.cell_len / width) or 1 for row in rows) <= _SCREEN_CELLS // width:
            break
        kept = (line for line in text if line.text or is_spaced)
        rows = [row for line in kept for row in _rows(line, console, width, most)]
    for row in rows:
        console.print(row)


def print_lines(text: Iterable[Line]) -> None:
    console = Console(soft_wrap=True)
    rows = (row for line in text for row in _rows(line, console, min(console.width, _MAX_WIDTH)))
    console.print(Text("\n").join(rows))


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
