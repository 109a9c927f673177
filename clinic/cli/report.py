from typing import TYPE_CHECKING

import click

from clinic.cli.output import Output, deliver, output_options
from clinic.cli.progress import progress_bar
from clinic.cli.scope import scope

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.report import Report


@click.command(short_help="Diagnose the logs, and say what to change.")
@scope()
@output_options
def report(options: "Options", output: Output) -> None:
    """Diagnose the logs: what goes wrong, what it costs, and what to change.

    A PATH is a log, or a folder of logs, of any harness. Without one, your own logs are read.
    """
    from msgspec.structs import replace

    from clinic.pipeline.assemble import build_report

    def build() -> "Report":
        with progress_bar() as progress:
            return build_report(replace(options, titles=output.titles), progress)

    deliver(build, output)
