from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.errors import ClinicError
from clinic.i18n import _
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
        click.echo(printable("\n".join(rows)) or _("No finding is dismissed."))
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
            raise ClinicError(
                _("{id} is not dismissed. `clinic dismiss` lists those that are.", id=finding)
            )
        dismissals.remove(finding)
        click.echo(_("{id} is no longer dismissed.", id=finding))
        return
    if finding not in (each.id for each in judge(options, [indicator])[1].results[0].findings):
        raise ClinicError(
            _(
                "These logs give no finding {id}. Give the options that you gave to the report.",
                id=finding,
            )
        )
    dismissals.add(finding, " ".join(reason.encode(errors="replace").decode().split()))
    command = f"{program()} dismiss --undo {finding}"
    click.echo(_("Dismissed {id}. To bring it back: {command}", id=finding, command=command))
