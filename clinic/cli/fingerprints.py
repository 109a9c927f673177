import click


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
        click.echo("Deleted all fingerprints.")
        return
    homes = store.census()
    click.echo(f"Store: {store.location()}")
    for home, prompts, sessions in homes:
        click.echo(printable(f"{home}: fingerprints {prompts:,}, sessions {sessions:,}"))
    if not homes:
        click.echo("No fingerprints are stored.")
