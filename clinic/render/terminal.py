"""The text format on a terminal: in colour, and wrapped to its width."""

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from clinic.i18n import speaking
from clinic.render.text import lines
from clinic.report import Report

_MAX_WIDTH = 100
_MIN_TEXT_WIDTH = 20


def print_summary(report: Report) -> None:
    console = Console(soft_wrap=True)
    with speaking(report.language):
        summary = lines(report, one_screen=True)
    for line in summary:
        text, indent = Text(line.text, line.style), cell_len(line.lead)
        width = max(min(console.width, _MAX_WIDTH) - indent, _MIN_TEXT_WIDTH)
        lead = Text(line.lead, line.lead_style)
        for piece in text.wrap(console, width) if line.wraps else [text]:
            piece.rstrip()
            console.print(Text.assemble(lead, piece))
            lead = Text(" " * indent)
