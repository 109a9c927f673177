from typing import TYPE_CHECKING, Any

import click

from clinic.cli.scope import scope, text_or_json
from clinic.errors import ClinicError
from clinic.i18n import _

if TYPE_CHECKING:
    from clinic.pipeline.options import Options

_FORCE = click.option("--force", is_flag=True, help="Accept anchors that match very many calls.")
_LOGS = click.option(
    "--logs",
    "paths",
    type=click.Path(readable=False),
    multiple=True,
    metavar="PATH",
    help="Read this log, or folder of logs, instead of yours. Repeatable.",
)


@click.group()
def lesson() -> None:
    """Keep lessons for your agents, and see whether they help."""


@lesson.command()
@click.argument("title", required=False)
@click.option("--body", help="What the agent should know or do.")
@click.option(
    "--anchor",
    "anchors",
    multiple=True,
    metavar="ANCHOR",
    help="Deliver it on calls that match path:FILE, tool:NAME or command:WORDS. Repeatable.",
)
@click.option("--tag", "tags", multiple=True, help="A word to find it by. Repeatable.")
@click.option("--evidence", multiple=True, metavar="LOCATOR", help="Its proof. Repeatable.")
@click.option("--from", "finding", metavar="FINDING", help="Start from this K3 finding's draft.")
@click.option("--global", "everywhere", is_flag=True, help="Let a draft hold in all projects.")
@click.option("--dry-run", is_flag=True, help="Show the lesson and its hits, and save nothing.")
@_FORCE
@_LOGS
@scope(paths=False, project="The folder in which the lesson holds.")
def add(
    options: "Options",
    finding: str | None,
    everywhere: bool,
    dry_run: bool,
    force: bool,
    **given: Any,
) -> None:
    """Save a lesson, after trying its anchors on your logs.

    It holds in all projects, or with --project in that folder and below. A draft holds in the
    repository of its finding, if there is just one.
    """
    from clinic.cli import lesson_text as text
    from clinic.lessons import document, editing
    from clinic.lessons.book import open_book
    from clinic.lessons.drafts import lesson_draft
    from clinic.lessons.entries import KEYS, read_entry
    from clinic.pipeline.lessons import folder_of, read_for_lessons, recurring_failure

    if everywhere and options.project:
        raise click.UsageError("Give --global or --project, not both.")
    book = open_book(document.location())
    project, entry, inputs = _folder(options.project), {}, None
    if finding:
        inputs = read_for_lessons(options)
        failure = recurring_failure(inputs, finding)
        project = "" if everywhere else project or folder_of(inputs, failure)
        entry = lesson_draft(failure)
    draft = entry.copy()
    entry |= {k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v}
    entry |= {"id": read_entry(entry, project).id, "written": options.now.isoformat("T", "seconds")}
    entry = {key: entry[key] for key in KEYS if entry.get(key)}
    offered = [document.Slot(project, 0, entry)]
    if not (new := editing.admit(book, offered)):
        click.echo(_("Lesson {id} is already saved.", id=entry["id"]))
        return
    text.show_lesson(new[0])
    if finding and not new[0].body:
        text.warn(_("The draft has no advice; --body says what the agent should do instead."))
    # The anchors of a draft with advice are those of the calls that need it, however many they are.
    is_as_drafted = bool(finding and draft.get("body")) and not given["anchors"]
    text.try_anchors(new, options, force=force or is_as_drafted, inputs=inputs)
    if not dry_run:
        editing.add(offered)
        click.echo(_("Saved lesson {id}.", id=entry["id"]))
        if new[0].anchors:
            click.echo(_("If the hook is not installed yet, run `clinic install hook`."))
            click.echo(_("For an agent without hooks, `clinic instructions` offers it as a line."))


@lesson.command("list")
@click.argument("search", default="")
@click.option("--project", default="", metavar="DIR", help="Only those that hold in this folder.")
def list_(search: str, project: str) -> None:
    """Show the lessons, or those that contain SEARCH, and any faults in their file."""
    from clinic.cli import lesson_text as text
    from clinic.lessons import document
    from clinic.lessons.book import open_book
    from clinic.lessons.editing import key_with_secret

    book = open_book(document.location())
    folder = _folder(project)
    found = [x for x in book.lessons if x.mentions(search) and (not folder or x.holds_in(folder))]
    text.say(
        _(
            "Lessons: {found} of {count} in {path}",
            found=len(found),
            count=len(book.lessons),
            path=book.path,
        )
    )
    for each in found:
        text.show_lesson(each)
        if key := key_with_secret(book.pages[each.id].slot.entry):
            text.warn(
                _('The "{key}" of lesson {id} holds what looks like a secret.', key=key, id=each.id)
            )
    text.show_problems(book.problems)


@lesson.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
def remove(ids: tuple[str, ...]) -> None:
    """Delete lessons."""
    from clinic.lessons import editing

    editing.remove(ids)
    click.echo(_("Removed {ids}.", ids=", ".join(ids)))


@lesson.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False))
def export(file: str | None) -> None:
    """Write all lessons as JSON, to FILE or to standard output."""
    from pathlib import Path

    from clinic.lessons.editing import export_to, exported

    if file:
        export_to(Path(file))
    else:
        click.echo(exported(), nl=False)


@lesson.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False))
@_FORCE
@_LOGS
@scope(paths=False, project="The folder in which all the lessons hold.")
def import_(options: "Options", file: str, force: bool) -> None:
    """Add the lessons in FILE: all of them or, if one is refused, none.

    Each keeps its scope, unless --project names the folder that all are to hold in.
    """
    from pathlib import Path

    from clinic.cli import lesson_text as text
    from clinic.lessons import document, editing
    from clinic.lessons.book import open_book

    offered = editing.importable(Path(file), _folder(options.project))
    new = editing.admit(open_book(document.location()), offered)
    text.try_anchors(new, options, force=force)
    added = len(editing.add(offered))
    click.echo(
        _("Imported {added}; already saved: {known}.", added=added, known=len(offered) - added)
    )


@lesson.command()
@scope()
@text_or_json()
def ledger(options: "Options", format_: str) -> None:
    """Say of each recurring failure whether a lesson has stopped it."""
    import msgspec

    from clinic.cli import lesson_text as text
    from clinic.cli.progress import progress_bar
    from clinic.pipeline.lessons import prevention, read_for_lessons, why_no_failures
    from clinic.report import SCHEMA_VERSION

    with progress_bar() as progress:
        inputs = read_for_lessons(options, progress)
    rows = prevention(inputs)
    if format_ == "json":
        click.echo(msgspec.json.encode({"schema_version": SCHEMA_VERSION, "prevention": rows}))
    elif rows:
        text.show_ledger(rows)
    else:
        text.say(why_no_failures(inputs))
    text.show_problems(inputs.problems)


def _folder(project: str) -> str:
    """The project's full path. One given in full need not exist: it may be another machine's."""
    import os

    path = os.path.expanduser(project)
    if project and not (os.path.isabs(path) or os.path.isdir(path)):
        raise ClinicError(_("There is no folder {path}. Give the project's path.", path=project))
    return os.path.abspath(path) if project else ""
