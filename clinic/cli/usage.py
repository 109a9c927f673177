from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.cli.views import Delivery, delivery_options

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.usage import Usage

_KEYS = ("day", "week", "month", "window", "repo", "branch", "model", "harness", "home")
_MOST_KEYS = 3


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
@delivery_options("text", "json", "csv")
@scope(zone="local")
def usage(options: "Options", delivery: Delivery, by: list[str]) -> None:
    """Add up tokens and cost, and show the limits that were reached and the quota that is used.

    Your own sessions still count after their logs are deleted, once clinic has seen them.

    \b
    clinic usage --since 14d                  each day of the last two weeks
    clinic usage --by window --since today    each five-hour window
    clinic usage --by repo,week -o cost.csv   for a spreadsheet
    """
    from clinic.cli.progress import progress_bar
    from clinic.pipeline.usage import build_usage
    from clinic.render.usage import remarks, usage_csv, usage_json, usage_lines

    def build() -> "Usage":
        with progress_bar() as progress:
            return build_usage(options, by, progress)

    view = delivery.built(build)
    delivery.write(view, usage_lines, {"json": usage_json, "csv": usage_csv})
    if delivery.format == "csv":  # it has no room for these
        for line in remarks(view):
            click.echo(line.text, err=True)
