import click

from clinic.i18n import _


@click.command()
@click.option("--clear", is_flag=True, help="Delete them all, with their salt and the cache.")
def fingerprints(clear: bool) -> None:
    """Inspect or delete the stored fingerprints of prompts.

    They let K1 and K2 notice a prompt that is typed again; the text is never stored. To switch them
    off, set AGENT_CLINIC_NO_FINGERPRINT_STORE=1.
    """
    from clinic.redact import printable
    from clinic.stores import cache
    from clinic.stores import fingerprints as store

    if clear:
        store.clear()
        cache.clear()  # it holds fingerprints too
        click.echo(_("Deleted all fingerprints."))
        return
    homes = store.census()
    click.echo(_("Store: {path}", path=store.location()))
    for home, prompts, sessions in homes:
        counts = _(
            "fingerprints {prompts}, sessions {sessions}", prompts=prompts, sessions=sessions
        )
        click.echo(printable(f"{home}: {counts}"))
    if not homes:
        click.echo(_("No fingerprints are stored."))
