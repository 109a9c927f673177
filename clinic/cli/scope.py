"""The options that say which logs to read, and how."""

import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from clinic.adapters import TITLES
from clinic.i18n import either

if TYPE_CHECKING:
    from clinic.pipeline.options import Options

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
_PARAMETERS = (
    click.option(
        "--since", metavar="WHEN", help="Only work from this date, time or age (7d) on, in UTC."
    ),
    click.option(
        "--until", metavar="WHEN", help="Only work up to and including this date or time."
    ),
    click.option("--now", metavar="WHEN", help="Take this as the time now."),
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
    *, paths: bool = True, project: str = "Only sessions in this folder, or in one of this name."
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options, which reach it as one `options` argument.

    `project` is the help for `--project`.
    """
    project_option = click.option("--project", default="", metavar="DIR", help=project)

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            options = _take_options(arguments)
            command(options, **arguments)

        decorated: Callable[..., None] = with_options
        for parameter in reversed((*_PLACES, project_option, *_PARAMETERS)):
            decorated = parameter(decorated)
        return (
            click.argument("paths", nargs=-1, type=_PATH, metavar="[PATH]...")(decorated)
            if paths
            else decorated
        )

    return decorate


def _take_options(arguments: dict[str, Any]) -> "Options":
    from clinic.moments import parse_period
    from clinic.pipeline.options import Options, names

    take = arguments.pop
    return Options(
        paths=take("paths", ()),
        homes=take("homes"),
        harnesses=names(take("harnesses")),
        project=take("project"),
        **parse_period(take("since"), take("until"), take("now")),
        only=names(take("only")),
        thresholds=dict(map(_assignment, take("thresholds"))),
        cache=not take("no_cache"),
        jobs=take("jobs") or _cores(),
        scheduler=take("scheduler"),
    )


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
