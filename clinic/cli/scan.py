from typing import TYPE_CHECKING

import click

from clinic.cli.progress import progress_bar
from clinic.cli.scope import scope

if TYPE_CHECKING:
    from clinic.pipeline.options import Options


@click.command(short_help="List what was found, and what could not be read.")
@scope()
def scan(options: "Options") -> None:
    """List where clinic looked, what it found, and what it could not read."""
    from clinic.indicators.base import group_by
    from clinic.pipeline.assemble import build_report
    from clinic.records import Role
    from clinic.render.wording import one_line, total_cost, why_no_sessions

    with progress_bar() as progress:
        report = build_report(options, progress)
    totals = report.totals
    lines = ["Looked in"]
    for place in report.searched:
        found = f"files {place.files:,}" if place.exists else "not there"
        lines.append(f"  {place.path}: {found}")
    lines.append("Found" if report.sessions else f"No sessions found. {why_no_sessions(report)}")
    for harness, sessions in group_by(report.sessions, lambda session: session.harness).items():
        main = sum(session.role is Role.MAIN for session in sessions)
        lines.append(
            f"  {report.harnesses[harness]}: sessions {main:,}, other agents "
            f"{len(sessions) - main:,}, {total_cost(*sessions)}"
        )
    if report.sessions:
        lines += [
            "Totals",
            f"  Requests: {totals.requests:,}",
            f"  Tokens: {totals.input_tokens:,} input, {totals.output_tokens:,} output, "
            f"{totals.cache_read_tokens:,} cache read, {totals.cache_write_tokens:,} cache write",
            f"  Tool calls: {totals.tool_calls:,}, with {totals.tool_errors:,} errors",
            f"  Cost: {total_cost(totals)}",
        ]
    lines += [f"  {note}" for note in report.notes]
    if report.problems:
        lines += ["Could not read", *(f"  {p.path}: {p.reason}" for p in report.problems)]
    click.echo("\n".join(map(one_line, lines)))
