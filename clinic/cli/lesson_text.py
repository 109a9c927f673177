"""What the lesson commands print."""

from collections.abc import Sequence

import click

from clinic.cli.progress import progress_bar
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.lessons.entries import Lesson
from clinic.lessons.replay import MAX_HITS, MAX_SHARE, Reach, replay
from clinic.pipeline.inputs import Inputs
from clinic.pipeline.lessons import read_for_lessons, sessions_again
from clinic.pipeline.options import Options
from clinic.records import Problem
from clinic.redact import mask_secrets, printable
from clinic.report import Incidence, Prevention


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(mask_secrets(line)).replace("\n", "\\n"), err=err)


def warn(message: str) -> None:
    say(_("Warning: {message}", message=message), err=True)


def show_problems(problems: Sequence[Problem]) -> None:
    for problem in problems:
        warn(f"{problem.path}: {problem.reason}")


def show_lesson(lesson: Lesson) -> None:
    details = {
        _("scope"): lesson.project or _("global"),
        _("anchors"): ", ".join(map(str, lesson.anchors)) or _("none, so it is never delivered"),
        _("tags"): ", ".join(lesson.tags),
        _("answers"): ", ".join(lesson.findings),
    }
    say(f"{lesson.id}  {lesson.title}")
    say(*(f"  {line}" for line in mask_secrets(lesson.body).splitlines()))
    say(*(f"  {name}: {value}" for name, value in details.items() if value))
    say(*("  " + _("evidence: {locator}", locator=locator) for locator in lesson.evidence))


def try_anchors(
    lessons: Sequence[Lesson],
    options: Options,
    *,
    force: bool,
    inputs: Inputs | None = None,
) -> None:
    """Show what the anchors match in the logs, and refuse a broad one that matches too much."""
    if not any(lesson.anchors for lesson in lessons):
        return
    with progress_bar() as progress:
        inputs = inputs or read_for_lessons(options, progress)
    reaches = replay(lessons, sessions_again(inputs), inputs.environment.repositories)
    show_problems(inputs.problems)
    for reach in reaches:
        _show_reach(reach)
    wide = [str(each.anchor) for each in reaches if each.is_too_wide and each.anchor.is_broad]
    if wide and not force:
        raise ClinicError(
            _(
                "Nothing was saved: {anchors} would fire on over {share:.0%} of calls or {hits} "
                "times. Narrow it, or add --force.",
                anchors=", ".join(wide),
                share=MAX_SHARE,
                hits=MAX_HITS,
            )
        )


def _show_reach(reach: Reach) -> None:
    if reach.calls:
        hits = _(
            "{anchor} matches {hits} of {calls:call|calls} ({share:.1%}), in "
            "{sessions:session|sessions}",
            anchor=reach.anchor,
            hits=reach.hits,
            calls=reach.calls,
            share=reach.hits / reach.calls,
            sessions=reach.sessions,
        )
        say(hits, *(f"  {example.note}  {example.locator}" for example in reach.examples))
    else:
        warn(
            _(
                "{anchor} could not be tried: no log has a call in the lesson's scope.",
                anchor=reach.anchor,
            )
        )
    if reach.calls and not reach.hits:
        warn(
            _(
                "{anchor} matches no call in your logs, so the lesson may never be delivered.",
                anchor=reach.anchor,
            )
        )
    if reach.is_too_wide:
        warn(
            _(
                "{anchor} matches many calls, so the agent will be given the lesson often.",
                anchor=reach.anchor,
            )
        )
    if reach.anchor.is_bare_file_name:
        warn(
            _(
                "{anchor} is a bare file name, and matches that name in every folder.",
                anchor=reach.anchor,
            )
        )


def show_ledger(rows: Sequence[Prevention]) -> None:
    for row in rows:
        say(f"{row.finding}  {row.subject}", f"  {row.label}. {row.reason}")
        if row.lessons:
            say(
                "  "
                + _(
                    "lessons: {ids}; deliveries: {count}",
                    ids=", ".join(row.lessons),
                    count=row.deliveries,
                )
            )
        if row.after is None:
            say("  " + _("failed in {rate}", rate=_rate(row.before)))
        else:
            say(
                "  "
                + _(
                    "failed in {before} before the lesson, {after} after",
                    before=_rate(row.before),
                    after=_rate(row.after),
                )
            )
        say(*(f"  {evidence.locator}" for evidence in row.evidence[:1]))


def _rate(incidence: Incidence) -> str:
    failed, sessions = incidence.failed, incidence.sessions
    return _("{failed} of {sessions:session|sessions}", failed=failed, sessions=sessions)
