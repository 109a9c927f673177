"""One self-contained page."""

import json
import re
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from markupsafe import Markup, escape

from clinic.redact import printable
from clinic.render import charts, jinja
from clinic.render.outline import IN_FULL
from clinic.report import Finding, Report

MAX_BYTES = 1_900_000


class Limits(NamedTuple):
    findings: int
    """How many are shown of each indicator; likewise its prescriptions and dismissed findings."""
    evidence: int
    rows: int
    excerpts: int
    """How many of an indicator's findings keep theirs."""


_EVER_SHORTER = (
    Limits(findings=40, evidence=10, rows=200, excerpts=40),
    Limits(findings=12, evidence=5, rows=50, excerpts=IN_FULL),
    Limits(findings=IN_FULL, evidence=3, rows=20, excerpts=1),
)


def render_html(report: Report) -> str:
    style, script = _asset("report.css"), _asset("report.js")
    template = jinja.load(
        "report.html.j2",
        report,
        _finalize,
        charts=charts,
        facets=_Facets(report),
        prose=_prose,
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )
    for limits in _EVER_SHORTER:
        page = template.render(limits=limits)
        if len(page.encode(errors="replace")) <= MAX_BYTES:
            break
    return page


_Values = tuple[tuple[str, ...], ...]


class _Facets:
    """What the filters go by: each finding's harnesses, repositories and severity."""

    def __init__(self, report: Report) -> None:
        places: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for session in report.sessions:
            places[session.id].add((session.harness, session.repo))
        self._places = places
        found = [self._where(f) for result in report.indicators for f in result.findings]
        self.harnesses = sorted({name for harnesses, _repos in found for name in harnesses})
        keys = sorted({key for _harnesses, repos in found for key in repos})
        self.repos = {key: str(number) for number, key in enumerate(keys)}

    def of(self, finding: Finding) -> str:
        return json.dumps(self._values(finding))

    def tally(self, findings: Iterable[Finding]) -> str:
        """Lets a filter count the findings that are not on the page."""
        return json.dumps(list(Counter(map(self._values, findings)).items()))

    def _values(self, finding: Finding) -> _Values:
        harnesses, repos = self._where(finding)
        numbers = sorted(self.repos[key] for key in repos)
        return tuple(sorted(harnesses)), tuple(numbers), (finding.severity.value,)

    def _where(self, finding: Finding) -> tuple[set[str], set[str]]:
        places = [place for id_ in finding.sessions for place in self._places[id_]]
        harnesses = {finding.harness} if finding.harness else {place[0] for place in places}
        repos = {finding.repo} if finding.repo else {place[1] for place in places}
        return harnesses, repos


def _finalize(value: object) -> object:
    """The value without control characters, which escaping leaves and which can hide text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose(text: str) -> Markup:
    """Advice, with what it puts in backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _asset(name: str) -> Markup:
    return Markup((files("clinic.templates") / name).read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
