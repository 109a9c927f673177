"""Lining text up in columns, in which a Chinese character takes two cells."""

from collections.abc import Container, Sequence
from shutil import get_terminal_size

from rich.cells import cell_len, set_cell_size

GAP = "  "
MAX_WIDTH = 100


def terminal_width() -> int:
    """The cells that a line of a table may take."""
    return min(get_terminal_size((MAX_WIDTH, 0)).columns, MAX_WIDTH)


def widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """The rows as lines. The columns whose numbers are in `right` are flush right."""
    sizes = widths(rows)

    def padded(column: int, cell: str) -> str:
        padding = " " * (sizes[column] - cell_len(cell))
        return padding + cell if column in right else cell + padding

    return [GAP.join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]


def shortened(text: str, cells: int) -> str:
    """The text without its middle if it is too long, since names often differ only at one end."""
    if cell_len(text) <= cells:
        return text
    end = set_cell_size(text[::-1], cells // 2).rstrip()[::-1]
    return f"{set_cell_size(text, cells - cell_len(end) - 1).rstrip()}…{end}"
