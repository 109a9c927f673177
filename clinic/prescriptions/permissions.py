"""N3: not being asked about what is harmless."""

import re
from collections import Counter
from collections.abc import Iterator

from clinic.i18n import N_, _
from clinic.indicators.environment.approval_friction import ApprovalFacts
from clinic.indicators.wording import listing
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.tuning import tune
from clinic.records import Answer
from clinic.report import Confidence, Withdrawn

# Only these words reach a rule. Commands that only look, such as `git diff`, are left out: they
# run unasked anyway, so a rule would add just their forms that write, such as `--output`.
_HARMLESS = re.compile(
    r"mkdir|pytest|mypy|tsc|ruff check|make (?:test|lint)|go (?:test|build|vet)|git add"
    r"|cargo (?:test|check|build|clippy)|(?:npm|pnpm|yarn) (?:test|run (?:test|lint|build))"
)
_FEWEST_APPROVALS = 3


def ask_less(case: Case[ApprovalFacts]) -> Iterator[Advice | Withdrawn]:
    approvals = [approval for signal in case.signals for approval in signal.facts.questions]
    title = _("Allow the harmless commands that you always approve")
    controls = case.controls
    refused = sum(approval.answer is Answer.REFUSED for approval in approvals)
    if refused * 2 >= len(approvals):
        reason = _(
            "You said no to {refused} of these {count} requests. That is steering the agent, and "
            "no reason to allow it more.",
            refused=refused,
            count=len(approvals),
        )
        yield case.withdraw("allow", title, reason)
        return
    most_asked = _(
        N_("Apart from what you refused, it asked {count:time|times}, about {subjects}.")
        if refused
        else N_("It asked {count:time|times}, about {subjects}."),
        subjects=listing(Counter(a.label for a in approvals if a.answer is not Answer.REFUSED)),
        count=len(approvals) - refused,
    )
    if seconds := sum(signal.cost.seconds or 0 for signal in case.signals if signal.cost):
        most_asked = _(
            "The agent waited about {wait:roughly} for your answers. {questions}",
            wait=seconds,
            questions=most_asked,
        )
    if controls.sandbox_step:
        reason = _("In this agent, an allow rule would also let them run outside the sandbox.")
        yield case.withdraw("allow", title, reason)
        yield case.advise(
            "workspace",
            title=_("Keep the work inside the sandbox"),
            rationale=_("A command needs approval only when it must leave the sandbox."),
            effect=most_asked,
            steps=[
                _(controls.sandbox_step),
                _(
                    "If you would always allow one of these commands outside the sandbox, choose "
                    "not to be asked again when it next comes up."
                ),
            ],
            risk=_("The agent can then write there unasked."),
        )
        return
    doubted = {a.label for a in approvals if a.is_risky or a.answer != Answer.ALLOWED}
    simple = Counter(a.label for a in approvals if a.is_simple)
    harmless = sorted(
        label
        for label, count in simple.items()
        if count >= _FEWEST_APPROVALS and label not in doubted and _HARMLESS.fullmatch(label)
    )
    if rules := controls.allow(harmless):
        advice = case.advise(
            "allow",
            (s for s in case.signals if any(a.label in rules for a in s.facts.questions)),
            title=title,
            rationale=_("They run without a question. Everything else still asks."),
            effect=_(
                "This would have spared you {spared} of {count} questions, those about {commands}.",
                spared=sum(simple[label] for label in rules),
                count=len(approvals),
                commands=", ".join(rules),
            ),
            risk=_("The rules hold in every project, and tests and builds run a project's code."),
            confidence=Confidence.HIGH,
        )
        yield tune(case, advice, *rules.values())
        return
    reason = _(
        "No command was both known to be harmless and approved {count} times without a refusal.",
        count=_FEWEST_APPROVALS,
    )
    if rules is not None:
        yield case.withdraw("allow", title, reason)
    edits = [approval for approval in approvals if approval.is_edit]
    allowed_edits = sum(edit.answer is Answer.ALLOWED for edit in edits)
    steps = [_(controls.allow_step)] if len(edits) < len(approvals) else []
    if controls.accept_edits_step and allowed_edits * 2 > len(edits):
        steps.insert(0 if len(edits) * 2 > len(approvals) else 1, _(controls.accept_edits_step))
    yield case.advise(
        "review",
        title=_("Allow in advance what you keep approving"),
        rationale=_("The agent stands still until you answer."),
        effect=most_asked,
        steps=steps or [_(controls.allow_step)],
        risk=_("Never allow a command that deletes, downloads or runs arbitrary code."),
    )
