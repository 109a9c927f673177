"""Styled lines, of which every text format is made."""

from collections.abc import Iterable
from typing import NamedTuple

from clinic.render.wording import one_line


class Line(NamedTuple):
    """A line of text. On a terminal, `text` is wrapped to the right of `lead`."""

    text: str = ""
    style: str = ""
    lead: str = ""
    lead_style: str = ""
    wraps: bool = True
    right: str = ""
    """Stands at the right edge or, where there is no room, on the next row."""
    right_style: str = "cyan"


def spaced(sections: Iterable[Iterable[Line]]) -> list[Line]:
    """The sections' lines, safe to print, with a blank line between sections."""
    lines = [line for section in map(list, sections) if section for line in (Line(), *section)]
    return [
        line._replace(
            text=one_line(line.text), lead=one_line(line.lead), right=one_line(line.right)
        )
        for line in lines[1:]
    ]


def plain(lines: Iterable[Line]) -> str:
    """The lines for a file or a pipe: no colour, and no wrapping."""
    return "".join(
        f"{line.lead}{line.text}{'   ' * bool(line.right)}{line.right}\n" for line in lines
    )
