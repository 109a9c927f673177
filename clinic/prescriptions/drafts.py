"""K3 and A3: what was worked out afresh in each session, written down."""

import json
from collections.abc import Iterator

from clinic.commands import ledger_command, lesson_command
from clinic.i18n import _
from clinic.indicators.assets.manual_sequence import SequenceFacts
from clinic.indicators.knowledge.recurring_failure import RecurrenceFacts
from clinic.lessons.drafts import lesson_draft, skill_draft
from clinic.prescriptions.base import Advice, Case
from clinic.report import Snippet

_MOST_DRAFTS = 5


def keep_lessons(case: Case[RecurrenceFacts]) -> Iterator[Advice]:
    untaught = [signal for signal in case.signals if signal.id not in case.taught][:_MOST_DRAFTS]
    steps = [
        _(
            "Where you can, remove the cause, or write the way round it into {file}.",
            file=case.instructions,
        )
    ]
    steps += [
        _(
            "Keep the draft of a lesson on “{failure}”: `{command}`",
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
        rationale=_("Each new session runs into them, as none remembers the last."),
        steps=steps,
        snippets=[Snippet("lessons.json", text)] if drafts else [],
        risk=_("The call that worked next need not be the fix: read a draft before you keep it."),
        check=_("`{command}` says whether each has come back.", command=ledger_command(case.scope)),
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
