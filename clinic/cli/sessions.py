from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.errors import ClinicError

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.render.lines import Line
    from clinic.stories import SessionList, Story

_SCREENFUL = 15
_POLL_SECONDS = 1


@click.command(short_help="List sessions, with their titles and what they cost.")
@click.option("--sort", type=click.Choice(["date", "cost"], case_sensitive=False), default="date")
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"At most this many; 0 for all. By default {_SCREENFUL} in text, and else all.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "csv"], case_sensitive=False),
    default="text",
)
@scope(zone="local")
def sessions(options: "Options", sort: str, limit: int | None, format_: str) -> None:
    """List sessions. A cost includes the subagents', and the runs of a scripted job share a row."""
    from clinic.cli.progress import progress_bar
    from clinic.columns import terminal_width
    from clinic.pipeline.stories import Catalogue
    from clinic.render import stories

    if limit is None:
        limit = _SCREENFUL if format_ == "text" else 0
    with progress_bar() as progress:
        view = Catalogue(options, progress).listing(sort, limit)
    if format_ == "text":
        _print(stories.list_lines(view, terminal_width()))
    else:
        click.echo(stories.list_csv(view) if format_ == "csv" else stories.as_json(view), nl=False)
    _warn(view)


@click.command(short_help="Tell the story of one session, prompt by prompt.")
@click.argument("id_", metavar="ID")
@click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json", "html"], case_sensitive=False),
    default="text",
)
@click.option("--follow", is_flag=True, help="Redraw whenever the log changes, until Ctrl-C.")
@scope(zone="local")
def session(options: "Options", id_: str, format_: str, follow: bool) -> None:
    """Tell the story of one session. ID is `last`, or any unique start or end of an id."""
    from clinic.cli.progress import progress_bar
    from clinic.columns import terminal_width
    from clinic.pipeline.stories import Catalogue
    from clinic.render import stories

    if follow:
        if format_ != "text":
            raise ClinicError("--follow draws text, so it takes no other --format.")
        _follow(options, id_)
    with progress_bar() as progress:
        story = Catalogue(options, progress).story(id_)
    if format_ == "text":
        _print(stories.story_lines(story, terminal_width()))
    elif format_ == "html":
        from clinic.render.html import render_story

        click.echo(render_story(story), nl=False)
    else:
        click.echo(stories.as_json(story), nl=False)
    _warn(story)


def _follow(options: "Options", wanted: str) -> None:
    """Draw the story again whenever a log changes. In between, files are only listed."""
    import time
    from datetime import UTC, datetime

    from msgspec.structs import replace

    from clinic.columns import terminal_width
    from clinic.pipeline.discover import discover
    from clinic.pipeline.stories import Catalogue
    from clinic.render.stories import story_lines

    seen, has_drawn = None, False
    while True:
        began = time.process_time()
        pause: float = _POLL_SECONDS
        try:
            state = discover(options).sources, terminal_width()
            pause = max(pause, 50 * (time.process_time() - began))  # for homes with many logs
            if state != seen:
                seen = state
                now = options.now if options.now_is_given else datetime.now(UTC)
                story = Catalogue(replace(options, now=now)).story(wanted)
                click.clear()
                _print(story_lines(story, terminal_width()))
                has_drawn = True
        except ClinicError:  # a log that is being replaced is missing for a moment
            if not has_drawn:
                raise
        time.sleep(pause)


def _print(lines: "Iterable[Line]") -> None:
    from clinic.render.terminal import print_lines

    print_lines(lines)


def _warn(view: "SessionList | Story") -> None:
    from clinic.i18n import _

    if count := len(view.problems):
        click.echo(
            _("Problems in reading: {count}. `clinic scan` lists them.", count=count), err=True
        )
