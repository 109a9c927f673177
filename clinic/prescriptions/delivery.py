"""Getting lessons to the agent: by the hook, or else by an instruction file."""

from collections.abc import Iterator
from pathlib import Path

from clinic.adapters.controls import Installation
from clinic.i18n import _
from clinic.indicators.base import group_by
from clinic.invocation import for_a_harness, program
from clinic.lessons.entries import Lesson
from clinic.prescriptions.base import Advice, Case
from clinic.provenance import named
from clinic.redact import mask_secrets
from clinic.report import Snippet, Withdrawn
from clinic.settings.assets import read_text
from clinic.settings.splice import snippet


def deliver_lessons(case: Case) -> Iterator[Advice | Withdrawn]:
    if hook := case.controls.install_hook(for_a_harness("hook")):
        yield _install_hook(case, hook)
    else:
        yield from _instruct(case)


def _install_hook(case: Case, hook: Installation) -> Advice | Withdrawn:
    risk = _(
        "It starts Python before every tool call, and must be installed again if clinic moves."
    )
    advice = case.advise(
        "hook",
        title=_("Install the hook that delivers your lessons"),
        rationale=_("Without it, the agent never sees a lesson."),
        steps=[case.controls.pasting_step(hook.edit.path), *hook.steps],
        snippets=[Snippet(hook.edit.path, snippet([hook.edit]))],
        risk=f"{risk} {hook.risk}".strip(),
        check=_("After a call that matches a lesson, the session's log holds `[clinic lesson`."),
        source=f"{program()} hook --help",
        proven_on=list(hook.proven_on),
        proof=_("Proven on {versions}.", versions=", ".join(hook.proven_on)),
    )
    if hook.obstacle:
        return advice.withdrawn(hook.obstacle)
    if hook.installed_in:
        reason = _("The hook is installed in {path}.", path=hook.installed_in)
        return advice.withdrawn(reason, is_done=True)
    if case.home:
        advice.edits, advice.applicable = [hook.edit], True
    return advice


def _instruct(case: Case) -> Iterator[Advice]:
    projects = {session.project for session in case.sessions}
    relevant = (x for x in case.lessons if x.anchors and any(map(x.holds_in, projects)))
    snippets = []
    for project, lessons in group_by(relevant, lambda lesson: lesson.project).items():
        path = Path(project, case.instructions)
        written = (read_text(path, []) if project else "") or ""
        if missing := [line for line in map(_line, lessons) if line not in written]:
            snippets.append(Snippet(str(path), "\n".join(map(named, missing))))
    if snippets:
        yield case.advise(
            "instructions",
            title=_("Put your lessons into {file}", file=case.instructions),
            rationale=_("This harness has no pre-tool hook that can hand them to the agent."),
            steps=[_("Add the lines to the file. Global lessons go into that of each project.")],
            snippets=snippets,
            risk=_("The line is sent with every request, and the agent may not follow it."),
        )


def _line(lesson: Lesson) -> str:
    return mask_secrets(" ".join(f"- {lesson.title.rstrip('.')}. {lesson.body}".split()))
