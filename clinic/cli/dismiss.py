from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.errors import ClinicError
from clinic.invocation import program, runnable

if TYPE_CHECKING:
    from clinic.pipeline.options import Options


@click.command()
@click.argument("finding", required=False)
@click.option("--reason", default="", metavar="TEXT", help="Why; the report shows it.")
@click.option("--undo", is_flag=True, help="Bring the finding back.")
@scope()
def dismiss(options: "Options", finding: str | None, reason: str, undo: bool) -> None:
    """Silence a finding. It is still counted, but gets no prescription and fails no gate.

    Give the options that you gave to `clinic report`. Without a FINDING, list the dismissed ones.
    """
    from clinic.pipeline.config import indicator_id
    from clinic.pipeline.prescribe import judge
    from clinic.redact import printable
    from clinic.stores import dismissals

    dismissed = dismissals.load()
    if finding is None:
        if undo or reason:
            raise click.UsageError("Name a FINDING, such as E3-0a1b2c3d4e.")
        rows = (f"{id_}  {why}".rstrip() for id_, why in dismissed.items())
        click.echo(printable("\n".join(rows)) or "No finding is dismissed.")
        return
    indicator, _dash, digest = finding.strip().partition("-")
    if not digest:
        raise click.UsageError(
            runnable("A FINDING looks like E3-0a1b2c3d4e; see `clinic report --only E3`.")
        )
    indicator = indicator_id(indicator)
    finding = f"{indicator}-{digest.lower()}"
    if undo:
        if finding not in dismissed:
            raise ClinicError(f"{finding} is not dismissed. `clinic dismiss` lists those that are.")
        dismissals.remove(finding)
        click.echo(f"{finding} is no longer dismissed.")
        return
    if finding not in (each.id for each in judge(options, [indicator])[1].results[0].findings):
        raise ClinicError(
            f"These logs give no finding {finding}. Give the options that you gave to the report."
        )
    dismissals.add(finding, " ".join(reason.encode(errors="replace").decode().split()))
    click.echo(f"Dismissed {finding}. To bring it back: {program()} dismiss --undo {finding}")
