"""The options that say which logs to read, and how; and what commands' options share."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from clinic.adapters import TITLES
from clinic.i18n import current_language, either

if TYPE_CHECKING:
    from clinic.pipeline.options import Options

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

_PATH = click.Path(readable=False)  # checks nothing, but lets a shell complete it
_PLACES = (
    click.option(
        "--home",
        "homes",
        type=_PATH,
        multiple=True,
        metavar="DIR",
        help="Read this home folder, archive or URL instead of yours. Repeatable.",
    ),
    click.option(
        "--harness",
        "harnesses",
        multiple=True,
        metavar="NAME",
        help=f"Only {either(list(TITLES))}. Repeatable.",
    ),
)
_CHOICE = (
    click.option(
        "--repo",
        default="",
        metavar="NAME",
        help="Only this repository, worktrees included: its name, its remote or a folder in it.",
    ),
    click.option(
        "--since",
        metavar="WHEN",
        help="Only work from then on: a date, a time, today, yesterday, or an age such as 7d.",
    ),
    click.option(
        "--until", metavar="WHEN", help="Only work up to and including this date or time."
    ),
    click.option("--now", metavar="WHEN", help="Take this as the time now."),
)
_PARAMETERS = (
    click.option(
        "--only", multiple=True, metavar="IDS", help="Only these indicators, such as E1,C8."
    ),
    click.option(
        "--set",
        "thresholds",
        multiple=True,
        metavar="NAME=VALUE",
        help="Set a threshold, such as E3.min_count=8. Repeatable.",
    ),
    click.option(
        "--model",
        default="",
        metavar="NAME",
        help="The model to price headless output by, if it names none.",
    ),
    click.option("--no-cache", is_flag=True, help="Read every log again, and cache nothing."),
    click.option(
        "--jobs",
        type=click.IntRange(1, 60),
        metavar="N",
        help="Worker processes; by default one for each core.",
    ),
    click.option(
        "--scheduler",
        default="",
        metavar="ADDRESS",
        help="Read the logs on this Dask cluster. Needs the fleet extra.",
    ),
)


def scope(
    *,
    paths: bool = True,
    project: str = "Only sessions in this folder, or in one of this name.",
    zone: str = "UTC",
) -> Decorator:
    """Give a command these options, which reach it as one `options` argument.

    `project` is the help for `--project`, and `zone` the time zone if the user names none.
    """
    logs = [click.argument("paths", nargs=-1, type=_PATH, metavar="[PATH]...")] if paths else []
    project_option = click.option("--project", default="", metavar="DIR", help=project)
    zone_option = click.option(
        "--tz",
        metavar="ZONE",
        help=f"The time zone, such as Asia/Shanghai; by default the config's, or else {zone}.",
    )
    parameters = [*logs, *_PLACES, project_option, *_CHOICE, zone_option, *_PARAMETERS]
    return bundle("options", parameters, functools.partial(_take_options, zone))


def bundle(
    name: str, parameters: Sequence[Decorator], take: Callable[[dict[str, Any]], object]
) -> Decorator:
    """Give a command parameters whose values `take` turns into the one argument `name`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def bundled(**arguments: Any) -> None:
            arguments[name] = take(arguments)
            command(**arguments)

        decorated: Command = bundled
        for parameter in reversed(parameters):
            decorated = parameter(decorated)
        return decorated

    return decorate


def text_or_json(help_: str | None = None) -> Decorator:
    formats = click.Choice(["text", "json"], case_sensitive=False)
    return click.option("--format", "format_", type=formats, default="text", help=help_)


def _take_options(default_zone: str, arguments: dict[str, Any]) -> "Options":
    from clinic.moments import parse_period, parse_zone
    from clinic.pipeline.config import configured_zone
    from clinic.pipeline.discover import with_globbed_homes
    from clinic.pipeline.options import Options, names

    take = arguments.pop
    typed_zone = take("tz")
    zone = parse_zone(typed_zone) if typed_zone else configured_zone() or parse_zone(default_zone)
    options = Options(
        paths=take("paths", ()),
        homes=take("homes"),
        harnesses=names(take("harnesses")),
        project=take("project"),
        repo=take("repo"),
        **parse_period(take("since"), take("until"), take("now"), zone),
        zone_is_given=bool(typed_zone),
        only=names(take("only")),
        thresholds=dict(map(_assignment, take("thresholds"))),
        language=current_language(),
        model=take("model").strip(),
        cache=not take("no_cache"),
        jobs=take("jobs") or _cores(),
        scheduler=take("scheduler"),
    )
    return with_globbed_homes(options)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise click.BadParameter(
            f"{text!r} lacks a value; write it like E3.min_count=8.", param_hint="--set"
        )
    return name, value


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, 60)
