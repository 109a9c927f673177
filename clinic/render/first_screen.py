"""The first screen as text: the cost, where it went, and the causes that matter most."""

from collections.abc import Iterator

from clinic.render import breakdowns
from clinic.render import wording as say
from clinic.render.lines import Line
from clinic.report import Cause, Report

_MAX_NOTES = 3
_INDENT = " " * 3


def first_screen(report: Report, command_for_more: str) -> Iterator[list[Line]]:
    """Its sections."""
    summary = report.summary
    notes = [Line(note, "dim") for note in summary.notes[:_MAX_NOTES]]
    yield [Line(summary.headline, "bold"), *notes]
    yield [
        Line(bar.label, lead=f"{bar.share:>5}  ", lead_style="blue")
        for bar in breakdowns.largest_parts(report)
    ]
    for number, cause in enumerate(summary.causes, 1):
        yield _cause(number, cause)
    if not summary.causes:
        yield [Line(say.no_cause(summary))]
    yield [Line(say.tally(summary), "dim", right=command_for_more)]


def _cause(number: int, cause: Cause) -> list[Line]:
    return [
        Line(cause.headline, "bold", f"{number}. ", right=say.stake(cause), right_style="green"),
        Line(cause.evidence, "dim", _INDENT),
        Line(say.fix(cause), lead=_INDENT, right=cause.command),
    ]
