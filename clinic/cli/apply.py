import sys
from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.errors import ClinicError
from clinic.invocation import program

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.pipeline.prescribe import Recommendations


@click.command(short_help="Carry out a prescription, after showing the diff.")
@click.argument("prescription", metavar="ID")
@scope(paths=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def apply(options: "Options", prescription: str, yes: bool) -> None:
    """Carry out a prescription: show the change, ask, back up and write.

    Give the options that you gave to `clinic report`. `clinic undo` takes the change back.
    """
    from clinic.changes import files
    from clinic.changes.plan import plan
    from clinic.pipeline.config import chosen_ids, indicator_id
    from clinic.pipeline.prescribe import Recommendations, judge
    from clinic.prescriptions import diffs
    from clinic.redact import printable
    from clinic.stores.journal import Change

    if (home := options.sole_home()) is None:
        raise ClinicError("Settings are changed in one home at a time; give --home once.")
    wanted = prescription.strip().casefold()
    kind = wanted.partition("-")[0]
    ids = chosen_ids(options) if kind == diffs.ID else [indicator_id(kind)]
    inputs, recommended = judge(options, ids)
    offers, repositories = recommended.advice, inputs.environment.repositories
    if kind == diffs.ID:
        recommended = Recommendations(list(diffs.combined(offers, repositories)), [], [])
    wanted = repositories.spelled_out(wanted).casefold()
    advice = next((each for each in recommended.advice if each.id.casefold() == wanted), None)
    if advice is None:
        click.echo(printable(_why_not_needed(prescription.strip(), recommended, str(home.path))))
        return
    if not advice.applicable:
        steps = "".join(f"\n  {number}. {step}" for number, step in enumerate(advice.steps, 1))
        snippets = "".join(f"\n\n{each.path}\n{each.text}" for each in advice.snippets)
        raise ClinicError(f"{advice.id} is one to do by hand:{steps}{snippets}")
    if not (rewrites := plan(advice.edits)):
        click.echo("Nothing to change: the settings already say so.")
        return
    click.echo(printable(f"{advice.id}: {advice.title}\n{advice.effect or advice.rationale}"))
    for rewrite in rewrites:
        click.echo(f"\n{rewrite.diff}")
    click.echo(printable("\n".join(["", *advice.obstacles, f"Risk: {advice.risk}", advice.proof])))
    if not (yes or confirmed("Make this change?")):
        click.echo("Nothing was changed.")
        return
    change = Change(
        time=options.now,
        prescription=advice.id,
        indicator=advice.indicator,
        harness=advice.harness,
        home=str(home.path),
        title=advice.title,
        lines=diffs.written(advice, offers, repositories),
    )
    files.apply(rewrites, change)
    click.echo(f"Made change {change.id}. It holds from the next session on.")
    click.echo(f"To take it back: {program()} undo {change.id}")


def confirmed(question: str) -> bool:
    if not sys.stdin.isatty():
        raise ClinicError("There is no terminal to ask on, so nothing was changed. Add --yes.")
    return click.confirm(question)


def _why_not_needed(name: str, recommended: "Recommendations", home: str) -> str:
    """The message for a prescription that has been carried out; raises for any other."""
    from clinic.stores import journal

    for withdrawn in recommended.withdrawn:
        if withdrawn.id.casefold() == name.casefold():
            if withdrawn.already_done:
                return f"Nothing to change. {withdrawn.reason}"
            raise ClinicError(
                f"{withdrawn.id} is withdrawn, and nothing was changed. {withdrawn.reason}"
            )
    for change in reversed(journal.load()):
        is_in_force = change.home == home and not change.undone
        if is_in_force and change.prescription.casefold() == name.casefold():
            return f"Nothing to change. It was applied as change {change.id}."
    offered = ", ".join(each.id for each in recommended.advice)
    hint = f"They give {offered}." if offered else "Give the options that you gave to the report."
    raise ClinicError(f"These logs give no prescription {name!r}. {hint}")
