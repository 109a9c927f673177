from typing import TYPE_CHECKING

import click

from clinic.cli.progress import progress_bar
from clinic.cli.scope import scope
from clinic.i18n import _

if TYPE_CHECKING:
    from clinic.pipeline.options import Options


@click.command(short_help="List what was found, and what could not be read.")
@scope()
def scan(options: "Options") -> None:
    """List where clinic looked, what it found, and what it could not read."""
    from clinic.indicators.base import group_by, headcount
    from clinic.pipeline.assemble import build_report
    from clinic.render.wording import one_line, searched, total_cost, why_no_sessions

    with progress_bar() as progress:
        report = build_report(options, progress)
    totals = report.totals
    lines = [_("Looked in")]
    lines += [f"  {place.path}: {searched(place)}" for place in report.searched]
    if report.sessions:
        lines.append(_("Found"))
    else:
        lines.append(_("No sessions found. {why}", why=why_no_sessions(report)))
    for harness, sessions in group_by(report.sessions, lambda session: session.harness).items():
        counts = _("{count:session|sessions}", count=headcount(sessions))
        found = _("{first}, {second}", first=counts, second=total_cost(*sessions))
        lines.append(f"  {report.harnesses[harness]}: {found}")
    if report.sessions:
        figures = (
            _("Requests: {count}", count=totals.requests),
            _(
                "Tokens: {input} input, {output} output, {read} cache read, {write} cache write",
                input=totals.input_tokens,
                output=totals.output_tokens,
                read=totals.cache_read_tokens,
                write=totals.cache_write_tokens,
            ),
            _(
                "Tool calls: {calls}, with {errors} errors",
                calls=totals.tool_calls,
                errors=totals.tool_errors,
            ),
            _("Cost: {amount}", amount=total_cost(totals)),
        )
        lines += [_("Totals"), *(f"  {figure}" for figure in figures)]
    lines += [f"  {note}" for note in report.notes]
    if report.problems:
        lines += [_("Could not read"), *(f"  {p.path}: {p.reason}" for p in report.problems)]
    click.echo("\n".join(map(one_line, lines)))
