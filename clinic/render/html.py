"""One self-contained page."""

import re
import sys
from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from markupsafe import Markup, escape

from clinic.i18n import current_language
from clinic.redact import printable
from clinic.render import charts, jinja, stories
from clinic.render.finding_cards import Facets, lay_out
from clinic.render.outline import IN_FULL
from clinic.render.session_table import session_table
from clinic.report import Report
from clinic.stories import Story

MAX_BYTES = 1_900_000
_ALWAYS_FOR_FINDINGS = 1_000_000  # however much the table of sessions takes
_LEAST_FOR_A_FINDING = 1000
_ALL = sys.maxsize
_WEB_ADDRESS = re.compile(r"https://[\w./#-]+", re.ASCII)


class Limits(NamedTuple):
    findings: int
    """How many are shown of each indicator; likewise its prescriptions and dismissed findings."""
    evidence: int
    rows: int
    excerpts: int
    """How many of an indicator's findings keep theirs."""


_EVER_SHORTER = (
    Limits(findings=_ALL, evidence=_ALL, rows=_ALL, excerpts=_ALL),
    Limits(findings=_ALL, evidence=10, rows=500, excerpts=_ALL),
    Limits(findings=_ALL, evidence=3, rows=200, excerpts=IN_FULL),
    Limits(findings=100, evidence=3, rows=200, excerpts=IN_FULL),
    Limits(findings=40, evidence=3, rows=100, excerpts=IN_FULL),
    Limits(findings=12, evidence=3, rows=50, excerpts=IN_FULL),
)
_SHORTEST = Limits(findings=IN_FULL, evidence=3, rows=20, excerpts=1)


def render_html(report: Report) -> str:
    """The page, with as much of the report as fits."""
    style, script = _asset("report.css"), _asset("report.js") + _asset("sessions.js")
    sessions = session_table(report)
    template = jinja.load(
        "report.html.j2",
        report,
        _finalize,
        charts=charts,
        lay_out=lay_out,
        facets=Facets(report),
        sessions=sessions,
        prose=_prose,
        is_web_address=_WEB_ADDRESS.fullmatch,
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )
    room = max(MAX_BYTES, len(sessions.encode(errors="replace")) + _ALWAYS_FOR_FINDINGS)
    for limits in _EVER_SHORTER:
        shown = sum(min(len(result.findings), limits.findings) for result in report.indicators)
        may_fit = shown * _LEAST_FOR_A_FINDING <= MAX_BYTES
        if may_fit and (page := _within(room, template.generate(limits=limits))):
            return page
    return template.render(limits=_SHORTEST)


def render_story(story: Story) -> str:
    """The page of one session, which needs no script."""
    style = _asset("report.css") + _asset("story.css")
    template = jinja.load_bare("story.html.j2", _finalize, charts=charts, prose=_prose)
    policy = f"default-src 'none'; style-src '{_digest(style)}'; img-src data:; base-uri 'none'"
    return template.render(
        story=story, words=stories, style=style, policy=policy, language=current_language()
    )


def _within(room: int, pieces: Iterable[str]) -> str:
    """The pieces joined, or nothing as soon as they take more bytes than there is room for."""
    kept = []
    for piece in pieces:
        room -= len(piece.encode(errors="replace"))
        if room < 0:
            return ""
        kept.append(piece)
    return "".join(kept)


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
