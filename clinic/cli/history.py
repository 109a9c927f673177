import click

from clinic.cli.scope import text_or_json
from clinic.i18n import Headcount, _, days


@click.command()
@click.option(
    "--clear",
    is_flag=True,
    help="Delete it and the kept quota readings. Logs that still exist are added again.",
)
@text_or_json("JSON shows all that is stored.")
def history(clear: bool, format_: str) -> None:
    """Inspect or delete the stored summaries of your sessions.

    They let `clinic usage`, comparisons, A1 and A2 see past deleted logs, and hold no conversation
    text. To switch them off, set AGENT_CLINIC_NO_HISTORY=1.
    """
    from collections import Counter
    from datetime import UTC, datetime

    import msgspec

    from clinic.indicators.base import group_by
    from clinic.redact import printable
    from clinic.stores import history as store
    from clinic.stores import readings

    if clear:
        store.clear()
        readings.clear()
        click.echo(_("Deleted the history."), err=format_ == "json")
        return
    entries = store.load()
    if format_ == "json":
        click.echo(
            msgspec.json.encode({"schema_version": store.FORMAT_VERSION, "sessions": entries})
        )
        return
    click.echo(printable(_("Store: {path}", path=store.location())))
    for folder, group in group_by(entries, lambda entry: entry.folder).items():
        roles = Counter(entry.role for entry in group)
        counts = _("{count:session|sessions}", count=Headcount(roles["main"], roles["subagent"]))
        period = days(
            datetime.fromtimestamp(min(entry.started for entry in group), UTC),
            datetime.fromtimestamp(max(entry.ended for entry in group), UTC),
        )
        click.echo(printable(f"{folder}: " + _("{first}, {second}", first=counts, second=period)))
    if not entries:
        click.echo(_("No sessions are stored."))
