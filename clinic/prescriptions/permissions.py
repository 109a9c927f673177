"""N2 and N3: asking before what is risky, and not before what is harmless."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from clinic.adapters.claude_code.effective import permission_rules
from clinic.adapters.codex.effective import is_guarded, rules_file
from clinic.i18n import _
from clinic.indicators.environment.approval_friction import ApprovalFacts
from clinic.indicators.environment.risks import Risk
from clinic.indicators.environment.risky_command import RiskFacts
from clinic.prescriptions import knobs
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.harnesses import CLAUDE_CODE, CODEX, DSH
from clinic.prescriptions.tuning import Wish, tune
from clinic.records import Answer
from clinic.report import Confidence, Withdrawn
from clinic.settings.documents import Slot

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
    matchable = [
        signal
        for signal in case.signals
        if case.harness in (CLAUDE_CODE, CODEX)
        and signal.facts.risk in _PREFIXES
        and not signal.facts.powershell
    ]
    if matchable:
        risks = sorted({signal.facts.risk for signal in matchable})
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
            source=case.manual,
        )
        yield _with_rules(case, advice, [prefix for risk in risks for prefix in _PREFIXES[risk]])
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
                _('Add to {file}: "{line}"', file=case.instructions, line=line),
            ],
            risk=_("An instruction is not enforced, so keep the sandbox on."),
        )


def _with_rules(case: Case, advice: Advice, prefixes: list[str]) -> Advice | Withdrawn:
    if case.harness == CODEX:
        slot = Slot(path="~/.codex/rules/default.rules", keys=())
        if case.home:
            file = rules_file(case.home)
            slot, prefixes = file.slot(()), [p for p in prefixes if not is_guarded(file, p)]
        rules = (
            f'prefix_rule(pattern={json.dumps(p.split())}, decision="prompt")' for p in prefixes
        )
        wishes = [Wish(knobs.CODEX_RULE, rule, [slot]) for rule in rules]
    else:
        open_ = (prefix for prefix in prefixes if not _is_ruled(case, prefix, "ask", "deny"))
        wishes = [Wish(knobs.CLAUDE_ASK, f"Bash({prefix}:*)") for prefix in open_]
    if wishes:
        return tune(case, advice, *wishes)
    reason = _("Already as good: your permission rules ask before these commands, or deny them.")
    return advice.withdrawn(reason, is_done=True)


def ask_less(case: Case[ApprovalFacts]) -> Iterator[Advice | Withdrawn]:
    approvals = [approval for signal in case.signals for approval in signal.facts.questions]
    title = _("Allow the harmless commands that you always approve")
    if case.harness != CLAUDE_CODE:
        yield case.withdraw("allow", title, _("Here that would run them outside the sandbox."))
        yield case.advise(
            "workspace",
            title=_("Keep the work inside the sandbox"),
            rationale=_("A command needs approval only when it must leave the sandbox."),
            steps=[
                _("Start DSH in a folder that holds all that these commands write to.")
                if case.harness == DSH
                else _(
                    "If the commands write to one folder, such as a build cache, add it to "
                    "`writable_roots` under `[sandbox_workspace_write]` in config.toml."
                ),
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
        if not _is_ruled(case, label, "ask", "deny")
    )
    if harmless:
        advice = case.advise(
            "allow",
            (s for s in case.signals if any(a.label in harmless for a in s.facts.questions)),
            title=title,
            rationale=_("They run without a question. Everything else still asks."),
            effect=_(
                "Would have spared you {spared} of {count} approvals, for {commands}.",
                spared=sum(simple[label] for label in harmless),
                count=len(approvals),
                commands=", ".join(harmless),
            ),
            risk=_("The rules hold in every project, and tests and builds run a project's code."),
            confidence=Confidence.HIGH,
            source=case.manual,
        )
        yield tune(case, advice, *(Wish(knobs.CLAUDE_ALLOW, f"Bash({c}:*)") for c in harmless))
        return
    reason = _(
        "No command was both known to be harmless and approved {count} times without a refusal.",
        count=_FEWEST_APPROVALS,
    )
    yield case.withdraw("allow", title, reason)
    steps = [_("Type `/permissions`, and allow only the exact commands that you trust.")]
    if any(approval.is_edit for approval in approvals):
        steps.append(_("For edits, press Shift+Tab to accept them for one session."))
    yield case.advise(
        "review",
        title=_("Decide once on what you are asked most"),
        rationale=_("A narrow rule ends one question, and keeps the others."),
        steps=steps,
        risk=_("Never allow a command that deletes, downloads or runs arbitrary code."),
    )


def _is_ruled(case: Case, command: str, *lists: str) -> bool:
    """Whether, in every project of the findings, one of Claude Code's rules matches the command."""
    if case.home is None:
        return False
    return all(
        any(_matches(rule, command) for rule in permission_rules(case.home, project, lists))
        for project in case.projects
    )


def _matches(rule: str, command: str) -> bool:
    prefix = re.fullmatch(r"Bash\((.*?)[: ]?\*\)", rule)
    return rule == "Bash" or bool(prefix and f"{command} ".startswith(f"{prefix[1]} ".lstrip()))
