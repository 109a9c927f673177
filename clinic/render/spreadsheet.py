"""CSV that is safe to open in a spreadsheet: text never becomes a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from clinic.redact import printable

Cell = str | int | float | None

# Where a semicolon is the separator, a spreadsheet begins a new cell after one.
_START_OF_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_DECIMALS = 6


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """The table, a line for each row. Numbers stay numbers, and None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: Cell) -> Cell:
    if isinstance(value, float):
        return f"{value:.{_DECIMALS}f}"
    if isinstance(value, str):
        return _START_OF_FORMULA.sub(r"\1'", printable(" ".join(value.split())))
    return value
