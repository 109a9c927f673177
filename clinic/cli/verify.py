import click

from clinic.cli.streams import reader_may_leave


@click.command(short_help="Prove every indicator on synthetic logs.")
@click.option(
    "--out",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Keep the synthetic logs in this new or empty folder.",
)
def verify(out: str | None) -> None:
    """Check on synthetic logs that each indicator finds what is there, and nothing else.

    Needs no logs, network or harness. Exits with 1 on any miss, false alarm or skipped check.
    """
    from contextlib import nullcontext
    from pathlib import Path
    from tempfile import TemporaryDirectory

    from clinic.errors import ClinicError
    from clinic.verify import table, trials

    if out and Path(out).exists() and any(Path(out).iterdir()):
        raise ClinicError(f"{out} is not empty. Name a new or empty folder.")
    with nullcontext(out) if out else TemporaryDirectory(prefix="clinic-") as folder:
        verification = trials.verify(Path(folder).resolve())
    with reader_may_leave():
        click.echo("\n".join(table.lines(verification)))
    if not verification.passed:
        raise click.exceptions.Exit(1)
