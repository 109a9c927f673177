import click

from clinic.i18n import LANGUAGES


@click.command(short_help="Print the status line of a running session.")
@click.option(
    "--lang",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help="The language; by default the locale's.",
)
def statusline(lang: str | None) -> None:
    """Print one line: the context's size, the cost, the quotas, and at most one warning.

    The harness runs this, with the session's state as JSON on standard input. `clinic install
    statusline` sets that up.
    """
    from clinic.statusline.command import run

    run([lang] if lang else [])
