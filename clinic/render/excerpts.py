"""Embedding the lines behind the evidence, for a reader who does not have the logs."""

import re
from collections import defaultdict

from msgspec.structs import replace

from clinic.errors import ClinicError
from clinic.i18n import _, speaking
from clinic.locators import Locator
from clinic.render.evidence import read_lines, readable
from clinic.report import Report

_FINDINGS_PER_INDICATOR = 10
_EXCERPTS_PER_FINDING = 3
_MAX_LINES = 40
_MAX_LINE_CHARS = 200
_BOOKKEEPING = re.compile(r" *\w*(?:\bid|_id|Id|(?i:uuid)): [\w-]+")


def embed_excerpts(report: Report) -> None:
    """Add the logged rows to the evidence: of a range, the first and last (call and result)."""
    places = [
        (finding.evidence, index, Locator.parse(evidence.locator))
        for result in report.indicators
        for finding in [f for f in result.findings if not f.dismissed][:_FINDINGS_PER_INDICATOR]
        for index, evidence in enumerate(finding.evidence[:_EXCERPTS_PER_FINDING])
    ]
    wanted: defaultdict[str, set[int]] = defaultdict(set)
    for _evidence, _index, locator in places:
        wanted[locator.path].update(_ends(locator))
    with speaking(report.language):
        rows = {path: _read(path, numbers) for path, numbers in wanted.items()}
        gone = _("This line can no longer be read.")
    for evidence, index, locator in places:
        parts = (f"── L{n} ──\n{rows[locator.path].get(n, gone)}" for n in _ends(locator))
        evidence[index] = replace(evidence[index], excerpt="\n".join(parts))


def _ends(locator: Locator) -> list[int]:
    return sorted({locator.first, locator.last or locator.first})


def _read(path: str, numbers: set[int]) -> dict[int, str]:
    try:
        lines = read_lines(Locator(path, min(numbers), max(numbers)))
        return {n: _shortened(readable(line)) for n, line in lines if n in numbers}
    except ClinicError:
        return {}


def _shortened(text: str) -> str:
    lines = [line for line in text.split("\n") if not _BOOKKEEPING.fullmatch(line)]
    if (surplus := len(lines) - _MAX_LINES) > 1:
        kept = _MAX_LINES * 3 // 4
        lines[kept : kept + surplus] = [_("[{count:line|lines} left out]", count=surplus)]
    return "\n".join(
        line if len(line) <= _MAX_LINE_CHARS else line[:_MAX_LINE_CHARS] + "…" for line in lines
    )
