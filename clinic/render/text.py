"""The report as plain lines: one screen, unless it is verbose or on only a few indicators."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from clinic.commands import apply_command, show_command, verbose_command
from clinic.i18n import _
from clinic.render import breakdowns
from clinic.render import wording as say
from clinic.render.first_screen import first_screen
from clinic.render.lines import Line, plain, spaced
from clinic.render.outline import IN_FULL, Outline, outline
from clinic.report import Finding, FollowUp, IndicatorResult, Prescription, Report, Scope, Severity

_FEW_INDICATORS = 3
_MAX_ROWS = 4
_MAX_PLACES = 12
_BAR_CELLS = 20
_STYLES = {Severity.HIGH: "bold red", Severity.MEDIUM: "yellow", Severity.LOW: "dim"}


def render_text(report: Report, *, verbose: bool = False) -> str:
    return plain(lines(report, verbose=verbose))


def is_one_screen(report: Report, verbose: bool) -> bool:
    return not verbose and len(report.indicators) > _FEW_INDICATORS


def lines(report: Report, *, verbose: bool = False) -> list[Line]:
    """The report's lines, safe to print."""
    parts = outline(report)
    detailed = len(report.indicators) <= _FEW_INDICATORS
    sections: list[Iterable[Line]] = [
        (Line(caveat, "bold yellow") for caveat in say.caveats(report))
    ]
    # Without --verbose, long lists are cut short, and this command gives the rest.
    rest = "" if verbose else verbose_command(report.scope, _chosen_ids(report))
    if not report.sessions:
        sections.append(_nothing_found(report, rest))
    elif not detailed:
        sections += first_screen(report, rest)
    if not is_one_screen(report, verbose):
        sections += (
            _totals(report, rest) if report.sessions else (),
            _actions(report, detailed),
            _details(parts, report.scope, rest) if detailed else _findings(parts),
            _withdrawn(report, rest),
            _follow_up(report, rest),
            _quiet(parts),
            _problems(report, rest),
            _next(parts, detailed) if report.sessions else (),
        )
    elif not report.sessions:
        sections.append(_problems(report, rest))
    return spaced(sections)


def _chosen_ids(report: Report) -> list[str]:
    ids = [result.id for result in report.indicators]
    return ids if len(ids) <= _FEW_INDICATORS else []


def _totals(report: Report, rest: str) -> Iterator[Line]:
    totals = report.totals
    yield Line(_("Cost: {amount}", amount=say.total_cost(totals)), "bold")
    yield Line(say.joined(say.period(totals), say.volume(totals)), "dim")
    if bars := breakdowns.cost(report):
        yield Line(_("Where it went (estimated split)"), "dim")
    for bar in bars:
        blocks = "█" * round(_BAR_CELLS * bar.length / 100) or "▏"
        figures = f"{bar.figure:>{len(bars[0].figure) + 1}} {bar.share:>4}"
        yield Line(f"{figures}  {bar.label}", lead=f"  {blocks:<{_BAR_CELLS}}", lead_style="blue")
    yield from _some([Line(note, "dim") for note in report.notes], rest)


def _nothing_found(report: Report, rest: str) -> Iterator[Line]:
    yield Line(_("No sessions were found"), "bold")
    yield Line(say.why_no_sessions(report))
    yield Line(_("Looked in:"))
    places = [
        Line(f"{place.path} ({say.searched(place)})", lead="  ", wraps=False)
        for place in report.searched
    ]
    yield from _some(places, rest, _MAX_PLACES)


def _actions(report: Report, detailed: bool) -> Iterator[Line]:
    if report.top_actions:
        yield Line(_("What to do first"), "bold")
    if sum(action.saving is not None for action in report.top_actions) > 1:
        yield Line(_("Each saving is what that action adds to those above it."), "dim", "  ")
    applicable = {each.id for each in report.prescriptions if each.applicable}
    for number, action in enumerate(report.top_actions, 1):
        title = say.joined(action.title, say.reach(action, report), say.saving(action.saving))
        yield Line(title, lead=f"  {number}. ", lead_style="blue")
        yield Line(action.reason, "dim", " " * 5)
        # A fix that is done by hand only points to its steps, which a detailed report holds.
        if action.command and (action.prescription in applicable or not detailed):
            yield Line(action.command, "cyan", " " * 5, wraps=False)


def _findings(parts: Outline) -> Iterator[Line]:
    """Each indicator's findings that matter, or else its worst, and how many it has."""
    if parts.groups:
        yield Line(say.joined(_("Findings"), say.dismissed(parts.dismissed)), "bold")
    for group in (group for group in parts.groups if group.findings):
        title = f"{group.result.id} {group.result.title}"
        yield _graded(group.findings[0].severity, say.joined(title, say.count(group)))
        for each in group.notable[:IN_FULL] or group.findings[:1]:
            facts = say.joined(say.subject(each), say.amount(each.cost), each.summary)
            yield Line(facts, "dim", " " * 4)
            yield Line(show_command(each.evidence[0].locator), "cyan", " " * 4, wraps=False)
    if silenced := [
        group.result for group in parts.groups if group.dismissed and not group.findings
    ]:
        names = (f"{result.id} {result.title}" for result in silenced)
        yield Line(say.joined(*names), "dim", f"  {_('Dismissed')}  ")


def _details(parts: Outline, scope: Scope, rest: str) -> Iterator[Line]:
    most = IN_FULL if rest else None
    for group in parts.groups:
        yield Line(say.joined(f"{group.result.id} {group.result.title}", say.count(group)), "bold")
        for finding in group.findings[:most]:
            yield from _finding(finding)
        yield from _more(len(group.findings) - IN_FULL, rest)
        dismissed = (say.joined(say.subject(f), f.id, say.dismissal(f)) for f in group.dismissed)
        yield from _some([Line(text, "dim", "  ") for text in dismissed], rest)
        yield from (Line(text, "dim", "  ") for text in say.basis(group.result))
        for prescription in group.prescriptions[:most]:
            yield from _prescription(prescription, scope)
        yield from _more(len(group.prescriptions) - IN_FULL, rest)


def _finding(finding: Finding) -> Iterator[Line]:
    known = _("In the baseline") if finding.in_baseline else ""
    facts = (say.subject(finding), say.amount(finding.cost), finding.id, known)
    yield _graded(finding.severity, say.joined(*facts))
    yield Line(finding.summary, lead=" " * 4)
    yield Line(finding.caveat, "dim", " " * 4)
    evidence = finding.evidence[0]
    yield Line(show_command(evidence.locator), "cyan", " " * 4, wraps=False)
    if evidence.excerpt:
        yield from (Line(text, "dim", " " * 6) for text in evidence.excerpt.split("\n"))


def _prescription(prescription: Prescription, scope: Scope) -> Iterator[Line]:
    yield Line(prescription.title, lead="  → ", lead_style="blue")
    for number, step in enumerate(prescription.steps, 1):
        yield Line(step, lead=f"    {number}. ")
    for snippet in prescription.snippets:
        yield Line(snippet.path, "dim", " " * 4, wraps=False)
        yield from (Line(text, lead=" " * 6, wraps=False) for text in snippet.text.splitlines())
    yield Line(say.joined(_("Risk"), prescription.risk), "dim", " " * 4)
    if prescription.applicable:
        yield Line(apply_command(prescription.id, scope), "cyan", " " * 4, wraps=False)


def _graded(severity: Severity, text: str) -> Line:
    # Chinese labels are all one width, so padding by characters keeps them in line too.
    width = max(len(say.label(each)) for each in Severity)
    return Line(text, lead=f"  {say.label(severity):<{width}}  ", lead_style=_STYLES[severity])


def _withdrawn(report: Report, rest: str) -> Iterator[Line]:
    if report.withdrawn:
        yield Line(_("Fixes considered, but not suggested"), "bold")
        rows = [Line(say.joined(each.title, each.reason), lead="  ") for each in report.withdrawn]
        yield from _some(rows, rest)


def _follow_up(report: Report, rest: str) -> Iterator[Line]:
    changes = [_judged_change(each) for each in report.follow_up]
    lessons = [(row.subject, row.label) for row in report.prevention if row.lessons]
    for heading, rows in ((_("Did the changes work?"), changes), (_("Lessons"), lessons)):
        if rows:
            yield Line(heading, "bold")
            yield from _some([Line(say.joined(*row), lead="  ") for row in rows], rest)


def _judged_change(change: FollowUp) -> list[str]:
    metric = change.metric
    parts = [change.change, change.prescription, say.label(metric.verdict), metric.label]
    if change.also_changed:
        caveat = _("Other things changed too: `clinic compare {id}`", id=change.change)
        return [*parts, metric.summary, caveat]
    return [*parts, metric.summary]


def _quiet(parts: Outline) -> Iterator[Line]:
    if parts.clear:
        yield from _results(_("Checked and clear"), parts.clear, "green")
    for status, results in groupby(parts.unjudged, key=lambda result: result.status):
        heading = say.joined(_("Not judged"), say.label(status))
        yield from _results(heading, list(results), "yellow")


def _results(heading: str, results: list[IndicatorResult], style: str) -> Iterator[Line]:
    ids = " ".join(result.id for result in results)
    named = Line(ids, lead=f"{heading} ({len(results)})  ", lead_style=style)
    if len(results) > _FEW_INDICATORS and len({result.reason for result in results}) == 1:
        yield from (named, Line(results[0].reason, "dim", "  "))
    else:
        yield Line(heading, style)
        for result in results:
            text = say.joined(result.title, result.reason, *say.basis(result))
            yield Line(text, lead=f"  {result.id} ")


def _problems(report: Report, rest: str) -> Iterator[Line]:
    if report.problems:
        yield Line(_("Could not be read"), "bold red")
        yield from _some([Line(f"{p.path}: {p.reason}", lead="  ") for p in report.problems], rest)


def _next(parts: Outline, detailed: bool) -> Iterator[Line]:
    if not detailed and (results := [group.result for group in parts.groups] + parts.unjudged):
        option = f"--only {results[0].id}"
        yield Line(_("Add {option} for one check's evidence and fixes.", option=option), "dim")
    yield Line(_("Add --open for the whole report in a browser."), "dim")


def _some(rows: list[Line], rest: str, most: int = _MAX_ROWS) -> Iterator[Line]:
    """The first rows, and the command `rest` for the others; without such a command, all rows."""
    yield from rows[:most] if rest else rows
    yield from _more(len(rows) - most, rest)


def _more(count: int, command: str) -> Iterator[Line]:
    if command and count > 0:
        yield Line(say.more(count), "dim", "  ", right=command)
