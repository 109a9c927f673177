"""K3 and A3: what was worked out afresh in each session, written down."""

import json
from collections.abc import Iterator

from clinic.commands import ledger_command, lesson_command
from clinic.i18n import _
from clinic.indicators.assets.manual_sequence import SequenceFacts
from clinic.indicators.base import Signal
from clinic.indicators.knowledge.recurring_failure import RecurrenceFacts
from clinic.lessons.drafts import advice_for, lesson_draft, makes_a_lesson, skill_draft
from clinic.prescriptions.base import Advice, Case, without_failures
from clinic.prescriptions.lines import Line, offer_lines, quoted_command, quoted_path
from clinic.report import Snippet, Withdrawn

_MOST_DRAFTS = 5


def keep_lessons(case: Case[RecurrenceFacts]) -> Iterator[Advice | Withdrawn]:
    yield from offer_lines(
        case,
        (line for signal in case.signals for line in _lines(case, signal)),
        title=_("Tell the agent the command or path that works"),
        rationale=_("Each new session tries the wrong one first, and then finds the right one."),
    )
    untaught = [
        signal
        for signal in case.signals
        if signal.id not in case.taught and makes_a_lesson(signal.facts.shape, signal.facts.swap)
    ][:_MOST_DRAFTS]
    steps = [_repair(case, signal) for signal in case.signals[:_MOST_DRAFTS]]
    steps += [
        _(
            "Or have the agent told only when it runs into “{failure}”: `{command}`",
            failure=signal.subject,
            command=lesson_command(signal.id, case.scope),
        )
        for signal in untaught
    ]
    drafts = [{k: v for k, v in lesson_draft(s).items() if v and k != "evidence"} for s in untaught]
    text = ",\n".join(json.dumps(draft, indent=2, ensure_ascii=False) for draft in drafts)
    yield case.advise(
        "fix",
        title=_("Fix the failures that keep coming back"),
        rationale=_("A new session does not know what the last one found out, so it fails anew."),
        # Where the logs show what works, the line that says so has the saving.
        forecast=without_failures(
            r for s in case.signals if not s.facts.swap for r in s.facts.requests
        ),
        steps=steps,
        snippets=[Snippet("lessons.json", text)] if drafts else [],
        risk=_("What the agent did next need not be the best fix: check it before you keep it."),
        check=_("`{command}` says whether each has come back.", command=ledger_command(case.scope)),
    )


def _repair(case: Case[RecurrenceFacts], signal: Signal[RecurrenceFacts]) -> str:
    if signal.facts.shape.is_a_missing_program:
        return _(
            "Install `{program}` where the agent's shell finds it, or say in {file} what to run "
            "instead.",
            program=signal.facts.shape.program,
            file=case.instructions,
        )
    return _(
        "Remove the cause of “{failure}”, or say in {file} what to do instead.",
        failure=signal.subject,
        file=case.instructions,
    )


def _lines(case: Case[RecurrenceFacts], signal: Signal[RecurrenceFacts]) -> Iterator[Line]:
    """The line for each repository that had the failure, if the logs show what works instead."""
    facts = signal.facts
    if not (swap := facts.swap):
        return
    if not all(map(quoted_path if swap.is_path else quoted_command, (swap.wrong, swap.right))):
        return
    hit = set(signal.sessions)
    repo_of = {session.id: session.repo for session in case.sessions if session.id in hit}
    for repo in sorted(set(repo_of.values()) - facts.other_ways):
        yield Line(
            repo=repo,
            text=advice_for(swap),
            signals=[signal],
            forecast=without_failures(r for r in facts.requests if repo_of.get(r.session) == repo),
            stops=facts.shape.id,
        )


def write_skills(case: Case[SequenceFacts]) -> Iterator[Advice]:
    folder = case.controls.skill_folder
    drafts = dict(skill_draft(signal.facts.tools) for signal in case.signals[:_MOST_DRAFTS])
    yield case.advise(
        "skill",
        title=_("Turn a repeated sequence into a skill"),
        rationale=_("The agent then follows the steps instead of working them out."),
        steps=[_("Save the draft, adding when to use it and what each step takes from the last.")],
        snippets=[Snippet(f"{folder}/{name}/SKILL.md", text) for name, text in drafts.items()],
        risk=_("What you write down must be kept current."),
    )
