from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope, text_or_json
from clinic.i18n import _

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.prescriptions.diffs import RepositoryDiff
    from clinic.report import InstructionLine


@click.command(short_help="Show what to change in each repository's instruction file.")
@scope()
@text_or_json()
def instructions(options: "Options", format_: str) -> None:
    """Show a small diff of CLAUDE.md or AGENTS.md for each repository. Nothing is written.

    It corrects lines that send the agent wrong, and adds a line only where the logs say what it
    should be. `clinic apply` writes a diff, `clinic undo` takes it back, and `clinic compare` says
    whether each line stopped what it was meant to.
    """
    import msgspec

    from clinic.cli.progress import progress_bar
    from clinic.pipeline.config import chosen_ids
    from clinic.pipeline.prescribe import judge
    from clinic.prescriptions.diffs import diffs, proof_of
    from clinic.redact import printable
    from clinic.report import SCHEMA_VERSION

    with progress_bar() as progress:
        inputs, recommended = judge(options, chosen_ids(options), progress)
    found = list(diffs(recommended.advice, inputs.environment.repositories))
    if format_ == "json":
        view = {
            "schema_version": SCHEMA_VERSION,
            "repositories": found,
            "problems": inputs.problems,
        }
        click.echo(msgspec.json.encode(view))
        return
    for each in found:
        click.echo(printable("\n".join(_describe(each, options))))
    if found:
        click.echo(_("Savings hold if the agent follows the line."))
        click.echo(proof_of(recommended.advice))
    elif inputs.sessions:
        click.echo(_("These logs show no line to correct, and none that is worth adding."))
    else:
        click.echo(_("No sessions were found, so there is nothing to go by."))
    for problem in inputs.problems:
        unread = _("Could not read {path}: {reason}", path=problem.path, reason=problem.reason)
        click.echo(printable(unread), err=True)


def _describe(found: "RepositoryDiff", options: "Options") -> Iterator[str]:
    from clinic.commands import apply_command

    repository = found.repository
    yield from (f"{repository.name} ({repository.root or repository.key})", "", found.diff, "")
    told: dict[tuple[str, str, str], InstructionLine] = {}
    for line in found.lines:  # one name may be corrected on many lines
        told.setdefault((line.path, line.wrong, line.text), line)
    for number, line in enumerate(told.values(), 1):
        first, *rest = _explain(line)
        yield from (f"{number}. {first}", *(f"   {text}" for text in rest if text))
    yield ""
    if found.obstacle:
        yield found.obstacle
    if found.applicable:
        only = f" --only {','.join(options.only).upper()}" if options.only else ""
        yield _("To write it: {command}", command=apply_command(found.id, options.scope) + only)
    yield ""


def _explain(line: "InstructionLine") -> Iterator[str]:
    from clinic.report import Basis

    yield (
        _("{wrong} becomes {right}", wrong=line.wrong, right=line.text)
        if line.number
        else line.text
    )
    yield line.reason
    saving = _("What it saves cannot be priced.")
    if line.saving and line.saving.usd:
        saving = _("It would have saved about {usd:usd}.", usd=line.saving.usd)
        if line.saving.basis is Basis.BOUND:
            saving = _("It would have saved at most {usd:usd}.", usd=line.saving.usd)
    carrying = _(
        "It adds {tokens} tokens to every request: {usd:usd} in these logs.",
        tokens=line.tokens,
        usd=line.carrying_usd,
    )
    yield f"{saving} " + (carrying if line.tokens else _("It makes the file no longer."))
    yield from (_("Evidence: {locator}", locator=each.locator) for each in line.evidence)
