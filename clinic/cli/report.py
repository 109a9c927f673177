from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope

if TYPE_CHECKING:
    from clinic.pipeline.options import Options


@click.command()
@scope()
@click.option("--format", "format_", type=click.Choice(["json"]), default="json")
def report(options: "Options", format_: str) -> None:
    """Diagnose the logs: what goes wrong, what it costs, and what to change."""
    import msgspec

    from clinic.pipeline.assemble import build_report

    click.echo(msgspec.json.encode(build_report(options)))
