"""Getting lessons to the agent: by the hook, or else by an instruction file."""

from collections.abc import Iterator
from typing import Any

from clinic.adapters.controls import Installation
from clinic.i18n import _
from clinic.indicators.knowledge.recurring_failure import RecurrenceFacts
from clinic.invocation import for_a_harness, program
from clinic.lessons.entries import Lesson
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.lines import Line, offer_lines
from clinic.provenance import named
from clinic.redact import mask_secrets
from clinic.report import Snippet, Withdrawn
from clinic.settings.edits import Edit, Write
from clinic.settings.splice import snippet


def deliver_lessons(case: Case[Any]) -> Iterator[Advice | Withdrawn]:
    if hook := case.controls.install_hook(for_a_harness("hook")):
        yield _install_hook(case, hook)
    else:
        yield from _instruct(case)


def _install_hook(case: Case, hook: Installation) -> Advice | Withdrawn:
    risk = _("It starts Python for every tool call, and must be installed again if clinic moves.")
    advice = case.advise(
        "hook",
        title=_("Install the hook that delivers your lessons"),
        rationale=_("Without it, the agent never sees a lesson."),
        steps=[*(_step(case, edit) for edit in hook.edits), *hook.steps],
        snippets=[Snippet(edit.path, snippet([edit])) for edit in hook.edits],
        risk=f"{risk} {hook.risk}".strip(),
        check=_("After a call that matches a lesson, the session's log holds `[clinic lesson`."),
        source=f"{program()} hook --help",
        proven_on=list(hook.proven_on),
        proof=_("Seen to take effect on {versions}.", versions=", ".join(hook.proven_on)),
    )
    if hook.obstacle:
        return advice.withdrawn(hook.obstacle)
    if hook.installed_in:
        reason = _("The hook is installed in {path}.", path=hook.installed_in)
        return advice.withdrawn(reason, is_done=True)
    if case.home:
        advice.edits, advice.applicable = list(hook.edits), True
    return advice


def _step(case: Case[Any], edit: Edit) -> str:
    if isinstance(edit, Write):
        return _("Save the first snippet as {path}.", path=edit.path)
    return case.controls.pasting_step(edit.path)


def _instruct(case: Case[RecurrenceFacts]) -> Iterator[Advice | Withdrawn]:
    in_main = case.environment.repositories.in_main_checkout
    places = sorted({(session.repo, session.project) for session in case.sessions})
    lines = {
        (repo, lesson.id): Line(
            repo=repo,
            text=named(text),
            signals=[signal for signal in case.signals if signal.id in lesson.findings],
            stops=next((s.facts.shape.id for s in case.signals if s.id in lesson.findings), ""),
            reason=_("This is your lesson {id}.", id=named(lesson.id)),
        )
        for lesson in case.lessons
        if lesson.anchors and (text := _sentence(lesson))
        for repo, folder in places
        if lesson.holds_in(folder, in_main)
    }
    yield from offer_lines(
        case,
        lines.values(),
        name="instructions",
        title=_("Put your lessons into {file}", file=case.instructions),
        rationale=_("This agent has no hook that can hand them over before a tool call."),
    )


def _sentence(lesson: Lesson) -> str:
    """A lesson as a line. A draft's title is left out, as it quotes an error from a log."""
    title = "" if lesson.findings else f"{lesson.title.rstrip('.')}."
    return mask_secrets(" ".join(f"{title} {lesson.body}".split()))
