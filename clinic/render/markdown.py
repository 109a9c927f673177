"""Markdown that fits into a pull request."""

import re
from typing import NamedTuple

from clinic.redact import printable
from clinic.render import jinja
from clinic.render.outline import IN_FULL
from clinic.render.wording import one_line
from clinic.report import Report

MAX_WORDS = 5_900
MAX_CHARS = 65_000  # GitHub refuses a longer comment

_SYNTAX = re.compile(
    r"[\\`*\[\]<>|~&#]|(?<![^\W_])_|_(?![^\W_])|\$(?!\d)"
    r"|:(?=//)|(?<=www)\.|^[-+=]",  # links without brackets, and list markers
    re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
_BLANK_LINES = re.compile(r"(^(`{3,})\n.*?\n\2$)|(\n\n)\n+", re.DOTALL | re.MULTILINE)
"""The blank lines that the template leaves; the first alternative passes over a code block."""


class Limits(NamedTuple):
    """How many of each thing are shown."""

    findings: int
    evidence: int
    excerpts: int
    prescriptions: int
    """How many come with their steps and snippets; of one more, the title is given."""
    rows: int
    chars: int


_EVER_SHORTER = (
    Limits(findings=IN_FULL, evidence=3, excerpts=IN_FULL, prescriptions=3, rows=10, chars=2000),
    Limits(findings=IN_FULL, evidence=1, excerpts=1, prescriptions=2, rows=5, chars=2000),
    Limits(findings=IN_FULL, evidence=1, excerpts=0, prescriptions=1, rows=5, chars=2000),
    Limits(findings=IN_FULL, evidence=1, excerpts=0, prescriptions=0, rows=5, chars=600),
    Limits(findings=1, evidence=1, excerpts=0, prescriptions=0, rows=3, chars=300),
    Limits(findings=0, evidence=0, excerpts=0, prescriptions=0, rows=1, chars=80),
)


class _Finished(str):
    """Markdown, as opposed to text."""

    __slots__ = ()


def render_markdown(report: Report) -> str:
    def finalize(value: object) -> object:
        if isinstance(value, _Finished) or not isinstance(value, str):
            return value
        text = value.strip()  # an indent would begin a block of code
        return _escaped(text if len(text) <= limits.chars else text[: limits.chars] + "…")

    limits = _EVER_SHORTER[0]
    template = jinja.load("report.md.j2", report, finalize, code=_code, block=_block, prose=_prose)
    for limits in _EVER_SHORTER:
        text = _BLANK_LINES.sub(r"\1\3", template.render(limits=limits))
        if len(text) <= MAX_CHARS and len(text.split()) <= MAX_WORDS:
            break
    return text


def _escaped(text: str) -> str:
    text = _SYNTAX.sub(r"\\\g<0>", one_line(text))
    # No escape stops a mention from notifying someone; a word joiner does.
    return _LIST_NUMBER.sub(r"\g<0>\\", text).replace("@", "@&#8288;")


def _code(text: str) -> _Finished:
    """The text as inline code. Not for a table, whose bars would split it."""
    fence = _fence(text, 1)
    padding = " " * (len(fence) > 1)
    return _Finished(f"{fence}{padding}{one_line(text)}{padding}{fence}")


def _block(text: str) -> _Finished:
    fence = _fence(text, 3)
    return _Finished(f"{fence}\n{printable(text).rstrip()}\n{fence}")


def _prose(text: str) -> _Finished:
    """Advice, with what it puts in backticks kept as code."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", text)
    return _Finished("".join(_code(p) if i % 2 else _escaped(p) for i, p in enumerate(parts)))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
