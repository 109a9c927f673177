from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope, text_or_json

if TYPE_CHECKING:
    from clinic.pipeline.options import Options


@click.command(short_help="Tell whether a change made things better.")
@click.argument("subjects", nargs=-1, metavar="[CHANGE | PATH...]")
@click.option("--at", metavar="WHEN", help="Split the sessions at this date, time or age (14d).")
@scope(paths=False)
@text_or_json()
def compare(options: "Options", subjects: tuple[str, ...], at: str | None, format_: str) -> None:
    """Tell whether sessions got better or worse after a change or a date.

    \b
    clinic compare 3                  after change 3 of `clinic apply`
    clinic compare --at 2026-03-01    after a date; any PATH is a log or a folder of logs
    """
    import msgspec

    from clinic.followup.table import lines
    from clinic.moments import parse_moment
    from clinic.pipeline.discover import with_globbed_homes
    from clinic.pipeline.follow_up import compare_at, compare_change
    from clinic.redact import printable

    if at is not None:
        moment = parse_moment(at, options.now, options.zone)
        comparison = compare_at(
            with_globbed_homes(msgspec.structs.replace(options, paths=subjects)), moment
        )
    elif len(subjects) == 1:
        comparison = compare_change(options, subjects[0])
    else:
        raise click.UsageError("Give either --at WHEN or the id of one applied change.")
    if format_ == "json":
        click.echo(msgspec.json.encode(comparison))
    else:
        text = lines(comparison, options.zone)
        click.echo("\n".join(printable(line).replace("\n", "\\n") for line in text))
