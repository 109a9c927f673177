from typing import TYPE_CHECKING

import click

from clinic.errors import ClinicError
from clinic.i18n import N_, _

if TYPE_CHECKING:
    from clinic.stores.journal import Change


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--last", is_flag=True, help="Undo the latest change that is still in force.")
@click.option("--home", metavar="DIR", help="Only the changes that were made in this home.")
@click.option("--close", is_flag=True, help="Only mark it as undone, and leave the files alone.")
@click.option("--yes", "-y", is_flag=True, expose_value=False, hidden=True)  # a habit from `apply`
def undo(name: str | None, last: bool, home: str | None, close: bool) -> None:
    """Take back a change of `apply` or `install`. Other edits to its files are kept.

    ID is the number of the change, or the id of its prescription. Without one, list the changes.
    """
    from datetime import UTC, datetime

    from clinic.changes import files
    from clinic.logs.paths import canonical
    from clinic.redact import printable
    from clinic.stores import journal

    if name and last:
        raise click.UsageError("Give an ID or --last, not both.")
    if close and not (name or last):
        raise click.UsageError("Give the ID of the change to close, or --last.")
    changes = journal.load()
    if home:
        changes = [change for change in changes if change.home == canonical(home)]
    if not (name or last):
        click.echo(printable("\n".join(map(_row, changes))) or _("No change has been made."))
        return
    if name:
        wanted = name.strip().casefold()
        changes = [c for c in changes if wanted in (str(c.id), c.prescription.casefold())]
        if not changes:
            raise ClinicError(
                _("There is no change {name!r}. `clinic undo` lists them.", name=name)
            )
    change = next((change for change in reversed(changes) if not change.undone), None)
    if change is None:
        raise ClinicError(
            _("{name} is undone already.", name=name) if name else _("There is nothing to undo.")
        )
    if close:
        files.close(change, datetime.now(UTC))
        outcome = N_("Closed change {id}, and left its files as they are: {title}")
    elif files.undo(change, datetime.now(UTC)):
        outcome = N_("Undid change {id}: {title}")
    else:
        outcome = N_("Closed change {id}, which was no longer in its files: {title}")
    click.echo(printable(_(outcome, id=str(change.id), title=change.title)))


def _row(change: "Change") -> str:
    state = _("(undone)") if change.undone else _("(interrupted)") if change.unfinished else ""
    heading = f"{change.id}  {change.time:%Y-%m-%d %H:%M}  {change.prescription} {state}".rstrip()
    return "\n".join([f"{heading}  {change.title}", *(f"     {f.path}" for f in change.files)])
