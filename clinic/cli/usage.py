from typing import TYPE_CHECKING

import click

from clinic.cli.output import anonymize_option, file_option
from clinic.cli.scope import scope

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.usage import Usage

_KEYS = ("day", "week", "month", "window", "repo", "branch", "model", "harness", "home")
_MOST_KEYS = 3
_FORMATS = {".txt": "text", ".json": "json", ".csv": "csv"}


def _keys(_ctx: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    keys = list(dict.fromkeys(",".join(given).lower().replace(",", " ").split())) or ["day"]
    if unknown := [key for key in keys if key not in _KEYS]:
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(_KEYS)}.")
    if len(keys) > _MOST_KEYS:
        raise click.BadParameter(f"give at most {_MOST_KEYS} keys.")
    return keys


@click.command(short_help="Add up tokens and cost by day, repository or model.")
@click.option(
    "--by",
    multiple=True,
    callback=_keys,
    metavar="KEYS",
    help=f"{', '.join(_KEYS)}; or several, as in repo,week. By default day.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(list(_FORMATS.values()), case_sensitive=False),
    help="By default from the ending of FILE, or else text.",
)
@file_option
@anonymize_option
@scope(zone="local")
def usage(
    options: "Options", by: list[str], format_: str | None, file: str | None, anonymize: bool
) -> None:
    """Add up tokens and cost, and show the limits that were reached and the quota that is used.

    Your own sessions still count after their logs are deleted, once clinic has seen them.

    \b
    clinic usage --since 14d                  each day of the last two weeks
    clinic usage --by window --since today    each five-hour window
    clinic usage --by repo,week -o cost.csv   for a spreadsheet
    """
    from clinic.cli.destination import destination, save
    from clinic.cli.progress import progress_bar
    from clinic.columns import MAX_WIDTH
    from clinic.invocation import forget_start
    from clinic.pipeline.usage import build_usage

    def build() -> "Usage":
        with progress_bar() as progress:
            return build_usage(options, by, progress)

    path, format_ = destination(file, format_, _FORMATS)
    if anonymize:
        from clinic.render.anonymize import anonymized

        forget_start()
        view = anonymized(build)
    else:
        view = build()
    if path:
        text = _as_text(view, format_, MAX_WIDTH)
        # Without this mark, Excel reads a file in the system's old encoding.
        save("\ufeff" + text if format_ == "csv" and not text.isascii() else text, path)
    else:
        _print(view, format_ or "text")
    if format_ == "csv":  # it has no room for these
        from clinic.render.usage import remarks

        for line in remarks(view):
            click.echo(line.text, err=True)


def _print(view: "Usage", format_: str) -> None:
    import sys

    from clinic.columns import terminal_width
    from clinic.render.usage import usage_lines

    width = terminal_width()
    if format_ == "text" and sys.stdout.isatty():
        from clinic.render.terminal import print_lines

        print_lines(usage_lines(view, width))
    else:
        click.echo(_as_text(view, format_, width), nl=False)


def _as_text(view: "Usage", format_: str | None, width: int) -> str:
    from clinic.render.lines import plain
    from clinic.render.usage import usage_csv, usage_json, usage_lines

    if format_ == "json":
        return usage_json(view)
    if format_ == "csv":
        return usage_csv(view)
    return plain(usage_lines(view, width))
