from typing import TYPE_CHECKING

import click

from clinic.cli.scope import scope
from clinic.cli.views import Delivery, delivery_options
from clinic.errors import ClinicError

if TYPE_CHECKING:
    from clinic.pipeline.options import Options
    from clinic.pipeline.stories import Catalogue
    from clinic.stories import SessionList, Story

_SCREENFUL = 15
_POLL_SECONDS = 1


@click.command(short_help="List sessions, with their titles and what they cost.")
@click.option(
    "--sort",
    type=click.Choice(["date", "cost"], case_sensitive=False),
    default="date",
    help="The newest first, or the costliest. By default date.",
)
@click.option(
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"At most this many; 0 for all. By default {_SCREENFUL} in text, and else all.",
)
@click.option("--each-run", is_flag=True, help="Give each run of a scripted job its own row.")
@delivery_options("text", "json", "csv")
@scope(zone="local")
def sessions(
    options: "Options", delivery: Delivery, sort: str, limit: int | None, each_run: bool
) -> None:
    """List sessions. A cost includes the subagents', and the runs of a scripted job share a row.

    \b
    clinic sessions --since yesterday        the newest first
    clinic sessions --sort cost --since 7d   the costliest of the week
    clinic sessions --each-run -o all.csv    for a spreadsheet
    """
    from clinic.render.session_list import list_csv, list_lines
    from clinic.render.stories import as_json

    most = _SCREENFUL * (delivery.format == "text") if limit is None else limit
    titles = not delivery.anonymize
    view = delivery.built(
        lambda: _catalogue(options).listing(sort, most, folded=not each_run, titles=titles)
    )
    delivery.write(view, list_lines, {"json": as_json, "csv": list_csv})
    _warn(view)


@click.command(short_help="Tell the story of one session, prompt by prompt.")
@click.argument("id_", metavar="ID")
@click.option("--follow", is_flag=True, help="Keep the latest prompts on screen, until Ctrl-C.")
@delivery_options("text", "json", "html")
@scope(zone="local")
def session(options: "Options", delivery: Delivery, id_: str, follow: bool) -> None:
    """Tell the story of one session. ID is `last`, or any unique start or end of an id.

    \b
    clinic session last                     prompt by prompt
    clinic session cd58f907 -o story.html   a page with the context chart
    """
    from clinic.render.stories import as_json, story_lines

    if follow:
        if delivery != Delivery("text", None, anonymize=False):
            raise ClinicError(
                "--follow draws on the screen, so it takes no -o, --anonymize or other --format."
            )
        _follow(options, id_)
        return
    story = delivery.built(lambda: _catalogue(options).story(id_, titles=not delivery.anonymize))
    delivery.write(story, story_lines, {"json": as_json, "html": _page})
    _warn(story)


def _catalogue(options: "Options") -> "Catalogue":
    from clinic.cli.progress import progress_bar
    from clinic.pipeline.stories import Catalogue

    with progress_bar() as progress:
        catalogue = Catalogue(options, progress)
    catalogue.remember()
    return catalogue


def _page(story: "Story") -> str:
    from clinic.render.html import render_story

    return render_story(story)


def _follow(options: "Options", wanted: str) -> None:
    """Draw the story again whenever a log changes. In between, files are only listed."""
    import time
    from contextlib import suppress
    from datetime import UTC, datetime
    from shutil import get_terminal_size

    from msgspec.structs import replace

    from clinic.columns import terminal_width
    from clinic.pipeline.discover import discover
    from clinic.render.stories import latest_lines
    from clinic.render.terminal import fits_screen, print_lines

    seen, has_drawn = None, False
    with suppress(KeyboardInterrupt):
        while True:
            began = time.process_time()
            pause: float = _POLL_SECONDS
            try:
                state = discover(options).sources, get_terminal_size()
                pause = max(pause, 50 * (time.process_time() - began))  # for homes with many logs
                if state != seen:
                    seen = state
                    now = options.now if options.now_is_given else datetime.now(UTC)
                    story = _catalogue(replace(options, now=now)).story(wanted)
                    lines = latest_lines(story, terminal_width(), fits_screen)
                    click.clear()
                    print_lines(lines)
                    # With two sessions at work, `last` would flip between them.
                    wanted, has_drawn = story.id, True
            except ClinicError:  # a log that is being replaced is missing for a moment
                if not has_drawn:
                    raise
            time.sleep(pause)


def _warn(view: "SessionList | Story") -> None:
    from clinic.commands import scan_command
    from clinic.i18n import _

    if count := len(view.problems):
        warning = _(
            "Reading met {count:problem|problems}. This lists them: {command}",
            count=count,
            command=scan_command(view.scope),
        )
        click.echo(warning, err=True)
