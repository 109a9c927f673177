import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.invocation import program

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.pipeline.prescribe import Recommendations


@click.command(short_help="Carry out a prescription, after showing the diff.")
@click.argument("prescription", metavar="[ID]", required=False)
@scope(paths=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def apply(options: "Options", prescription: str | None, yes: bool) -> None:
    """Carry out a prescription: show the change, ask, back up and write.

    Give the options that you gave to `clinic report`. `clinic undo` takes the change back.
    Without an ID, list what can be applied.
    """
    from clinic.changes import files
    from clinic.changes.plan import plan
    from clinic.pipeline.config import chosen_ids, indicator_id
    from clinic.pipeline.prescribe import Recommendations, judge
    from clinic.prescriptions import diffs
    from clinic.redact import printable
    from clinic.stores.journal import Change

    if (home := options.sole_home()) is None:
        raise ClinicError(_("Settings are changed in one home at a time; give --home once."))
    if prescription is None:
        if yes:
            raise click.UsageError("Give the ID of the prescription to apply.")
        click.echo(printable("\n".join(_what_can_be_applied(options))))
        return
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
        raise ClinicError(_("{id} is one to do by hand:", id=advice.id) + steps + snippets)
    if not (rewrites := plan(advice.edits)):
        click.echo(_("Nothing to change: the settings already say so."))
        return
    click.echo(printable(f"{advice.id}: {advice.title}\n{advice.effect or advice.rationale}"))
    for rewrite in rewrites:
        click.echo(f"\n{rewrite.diff}")
    risk = _("Risk: {risk}", risk=advice.risk)
    click.echo(printable("\n".join(["", *advice.obstacles, risk, advice.proof])))
    if not (yes or confirmed(_("Make this change?"))):
        click.echo(_("Nothing was changed."))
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
    click.echo(_("Made change {id}. It holds from the next session on.", id=str(change.id)))
    click.echo(_("To take it back: {command}", command=f"{program()} undo {change.id}"))


def _what_can_be_applied(options: "Options") -> Iterator[str]:
    """The prescriptions that clinic can carry out, with the report's top actions first."""
    from clinic.cli.progress import progress_bar
    from clinic.commands import apply_command, verbose_command
    from clinic.pipeline.config import chosen_ids
    from clinic.pipeline.prescribe import judge
    from clinic.render.wording import joined, saving

    with progress_bar() as progress:
        inputs, recommended = judge(options, chosen_ids(options), progress)
    titles, repositories = inputs.environment.titles, inputs.environment.repositories.by_key
    ranks = {action.prescription: rank for rank, action in enumerate(recommended.top_actions)}
    applicable = [each.published() for each in recommended.advice if each.applicable]
    applicable.sort(
        key=lambda each: (ranks.get(each.id, len(ranks)), -((each.saving and each.saving.usd) or 0))
    )
    for each in applicable:
        repository = repositories.get(each.lines[0].repo) if each.lines else None
        where = repository.name if repository else titles.get(each.harness, "")
        yield joined(each.title, where, saving(each.saving))
        yield from (f"  {apply_command(each.id, options.scope)}", "")
    if applicable:
        yield _("Each shows its change and asks before it writes. Their savings can overlap.")
    else:
        yield _("These logs give no prescription that clinic can apply.")
    if by_hand := len(recommended.advice) - len(applicable):
        yield _(
            "To do by hand: {count:prescription|prescriptions}, in {command}",
            count=by_hand,
            command=verbose_command(options.scope),
        )


def confirmed(question: str) -> bool:
    if not sys.stdin.isatty():
        raise ClinicError(_("There is no terminal to ask on, so nothing was changed. Add --yes."))
    return click.confirm(question)


def _why_not_needed(name: str, recommended: "Recommendations", home: str) -> str:
    """The message for a prescription that has been carried out; raises for any other."""
    from clinic.stores import journal

    for withdrawn in recommended.withdrawn:
        if withdrawn.id.casefold() == name.casefold():
            if withdrawn.already_done:
                return _("Nothing to change. {reason}", reason=withdrawn.reason)
            raise ClinicError(
                _(
                    "{id} is withdrawn, and nothing was changed. {reason}",
                    id=withdrawn.id,
                    reason=withdrawn.reason,
                )
            )
    for change in reversed(journal.load()):
        is_in_force = change.home == home and not change.undone
        if is_in_force and change.prescription.casefold() == name.casefold():
            return _("Nothing to change. It was applied as change {id}.", id=str(change.id))
    offered = ", ".join(each.id for each in recommended.advice)
    hint = _("Give the options that you gave to the report.")
    if offered:
        hint = _("They give {ids}.", ids=offered)
    raise ClinicError(_("These logs give no prescription {name!r}. {hint}", name=name, hint=hint))
