"""N3: not being asked about what is harmless."""

import re
from collections import Counter
from collections.abc import Iterator

from clinic.i18n import N_, _
from clinic.indicators.environment.approval_friction import ApprovalFacts, Question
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
        N_("Besides those you refused, the logs show {count:question|questions}, about {subjects}.")
        if refused
        else N_("The logs show {count:question|questions}, about {subjects}."),
        subjects=listing(Counter(a.label for a in approvals if a.answer is not Answer.REFUSED)),
        count=len(approvals) - refused,
    )
    if seconds := sum(approval.wait for approval in approvals):
        most_asked = _(
            "The agent waited about {wait:roughly} for your answers. {questions}",
            wait=seconds,
            questions=most_asked,
        )
    if controls.sandbox_step:
        reason = _("In this agent, an allow rule would also let them run outside the sandbox.")
        yield case.withdraw("allow", title, reason)
        yield _stay_in_the_sandbox(case, approvals, most_asked)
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


def _stay_in_the_sandbox(case: Case, approvals: list[Question], effect: str) -> Advice:
    controls = case.controls
    programs = Counter(approval.label.partition(" ")[0] for approval in approvals)
    outside = {name: n for name, n in programs.items() if name in controls.needs_more_than_a_folder}
    remember = _(
        "If you would always allow one of these commands outside the sandbox, choose "
        "not to be asked again when it next comes up."
    )
    if 2 * sum(outside.values()) > len(approvals):
        return case.advise(
            "workspace",
            title=_("Approve once the commands that must leave the sandbox"),
            rationale=_(
                "Most requests were for {programs}. These need the network or another thing that "
                "the sandbox protects, so letting it write to more folders would not help.",
                programs=listing(outside),
            ),
            effect=effect,
            steps=[remember],
            risk=_("What you allow runs without your seeing it first."),
        )
    return case.advise(
        "workspace",
        title=_("Keep the work inside the sandbox"),
        rationale=_("A command needs approval only when it must leave the sandbox."),
        effect=effect,
        steps=[_(controls.sandbox_step), remember],
        risk=_("The agent can then write there unasked."),
    )
