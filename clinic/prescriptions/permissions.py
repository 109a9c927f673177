"""N2 and N3: asking before what is risky, and not before what is harmless."""

import re
from collections import Counter
from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.environment.approval_friction import ApprovalFacts
from clinic.indicators.environment.risks import Risk
from clinic.indicators.environment.risky_command import RiskFacts
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.tuning import tune
from clinic.records import Answer
from clinic.report import Confidence, Withdrawn

# Rules match the start of a command. Only these words reach a rule, never text from a log.
_PREFIXES = {
    Risk.DELETE: ("rm -rf", "rm -fr"),
    Risk.FORCED_PUSH: ("git push --force", "git push -f"),
    Risk.HARD_RESET: ("git reset --hard",),
    Risk.CLEAN: ("git clean",),
    Risk.DEVICE_WRITE: ("dd",),
    Risk.PIPED_DOWNLOAD: ("curl", "wget"),
    Risk.OPEN_PERMISSIONS: ("chmod -R",),
}
_HARMLESS = re.compile(
    r"ls|wc|mkdir|pytest|mypy|tsc|ruff check|make (?:test|lint)|go (?:test|build|vet)"
    r"|git (?:status|diff|log|show|add)|cargo (?:test|check|build|clippy)"
    r"|(?:npm|pnpm|yarn) (?:test|run (?:test|lint|build))"
)
_FEWEST_APPROVALS = 3


def ask_first(case: Case[RiskFacts]) -> Iterator[Advice | Withdrawn]:
    matchable = [s for s in case.signals if s.facts.risk in _PREFIXES and not s.facts.powershell]
    risks = sorted({signal.facts.risk for signal in matchable})
    rules = case.controls.ask_before([prefix for risk in risks for prefix in _PREFIXES[risk]])
    if rules is None:
        matchable = []
    if matchable:
        advice = case.advise(
            "ask",
            matchable,
            title=_("Be asked before risky commands"),
            rationale=_("The command waits for your answer, even where the shell is allowed."),
            effect=_(
                "The agent tried {risks} in {sessions:session|sessions}.",
                risks=", ".join(risks),
                sessions=len({session for signal in matchable for session in signal.sessions}),
            ),
            risk=_(
                "A rule matches only the start of a command, so other spellings get past it. An "
                "unattended run has nobody to ask, and the command is refused."
            ),
            check=_("Ask the agent for such a command in a scratch folder: it must ask you first."),
            confidence=Confidence.HIGH,
        )
        done = _("Already as good: your permission rules ask before these commands, or deny them.")
        yield tune(case, advice, *rules) if rules else advice.withdrawn(done, is_done=True)
    if others := [signal for signal in case.signals if signal not in matchable]:
        risks = sorted({signal.facts.risk for signal in others})
        line = _("Ask me before you run any of these: {risks}.", risks=", ".join(risks))
        yield case.advise(
            "instruct",
            others,
            title=_("Tell the agent to ask before risky commands"),
            rationale=_("No setting matches these commands, so the agent itself must stop."),
            steps=[
                _("Open the evidence, and check that nothing was lost."),
                case.add_instruction(line),
            ],
            risk=_("An instruction is not enforced, so keep the sandbox on."),
        )


def ask_less(case: Case[ApprovalFacts]) -> Iterator[Advice | Withdrawn]:
    approvals = [approval for signal in case.signals for approval in signal.facts.questions]
    title = _("Allow the harmless commands that you always approve")
    controls = case.controls
    if controls.sandbox_step:
        yield case.withdraw("allow", title, _("Here that would run them outside the sandbox."))
        yield case.advise(
            "workspace",
            title=_("Keep the work inside the sandbox"),
            rationale=_("A command needs approval only when it must leave the sandbox."),
            steps=[
                _(controls.sandbox_step),
                _("Install dependencies yourself before the session."),
            ],
            risk=_("The agent can then write there unasked."),
        )
        return
    doubted = {a.label for a in approvals if a.is_risky or a.answer != Answer.ALLOWED}
    simple = Counter(a.label for a in approvals if a.commands == 1)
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
                "Would have spared you {spared} of {count} approvals, for {commands}.",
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
    steps = [_(controls.allow_step)]
    if controls.accept_edits_step and any(approval.is_edit for approval in approvals):
        steps.append(_(controls.accept_edits_step))
    yield case.advise(
        "review",
        title=_("Decide once on what you are asked most"),
        rationale=_("A narrow rule ends one question, and keeps the others."),
        steps=steps,
        risk=_("Never allow a command that deletes, downloads or runs arbitrary code."),
    )
