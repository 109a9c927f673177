import click

from clinic.cli.scope import text_or_json


@click.command()
@click.option("--clear", is_flag=True, help="Delete it. Logs that still exist are added again.")
@text_or_json("JSON shows all that is stored.")
def history(clear: bool, format_: str) -> None:
    """Inspect or delete the stored summaries of your sessions.

    They let comparisons, A1 and A2 see past deleted logs, and hold no conversation text. To switch
    them off, set AGENT_CLINIC_NO_HISTORY=1.
    """
    from datetime import UTC, datetime

    import msgspec

    from clinic.indicators.base import group_by
    from clinic.redact import printable
    from clinic.stores import history as store

    if clear:
        store.clear()
        click.echo("Deleted the history.", err=format_ == "json")
        return
    entries = store.load()
    if format_ == "json":
        click.echo(
            msgspec.json.encode({"schema_version": store.FORMAT_VERSION, "sessions": entries})
        )
        return
    click.echo(printable(f"Store: {store.location()}"))
    for folder, group in group_by(entries, lambda entry: entry.folder).items():
        main = sum(entry.role == "main" for entry in group)
        first = datetime.fromtimestamp(min(entry.started for entry in group), UTC).date()
        last = datetime.fromtimestamp(max(entry.ended for entry in group), UTC).date()
        counts = f"sessions {main:,}, other agents {len(group) - main:,}"
        click.echo(printable(f"{folder}: {counts}, {first} to {last}"))
    if not entries:
        click.echo("No sessions are stored.")
