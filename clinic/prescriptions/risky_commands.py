"""N2: permission rules that ask before risky commands, tried on the commands that were found."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from clinic.adapters.controls import Change, Controls
from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.indicators.environment.risks import Risk
from clinic.indicators.environment.risky_command import RiskFacts
from clinic.indicators.wording import listing
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.tuning import tune
from clinic.provenance import own
from clinic.report import Confidence, Withdrawn
from clinic.shell.spelling import ANY, Spelling

# How each is usually written, since the agent may not repeat the spelling that was found.
_USUAL = {
    Risk.DELETE: ("rm -rf", "rm -fr"),
    Risk.FORCED_PUSH: ("git push --force", "git push -f", "git push * --force", "git push * -f"),
    Risk.HARD_RESET: ("git reset --hard",),
    Risk.CLEAN: ("git clean",),
    Risk.DEVICE_WRITE: ("dd",),
    Risk.PIPED_DOWNLOAD: ("curl", "wget"),
    Risk.OPEN_PERMISSIONS: ("chmod -R",),
}
_USUAL_IN_POWERSHELL = _USUAL | {
    Risk.DELETE: ("Remove-Item -Recurse", "Remove-Item * -Recurse"),
    Risk.PIPED_DOWNLOAD: ("Invoke-WebRequest", "Invoke-RestMethod"),
}
# Where a rule has no wildcards, these are rare enough to be asked about whatever follows.
_NARROW_ENOUGH = ("git push", "git reset", "git clean")


def ask_first(case: Case[RiskFacts]) -> Iterator[Advice | Withdrawn]:
    controls = case.controls
    uses = [(signal, spelling) for signal in case.signals for spelling in signal.facts.spellings]
    caught = [(signal, spelling) for signal, spelling in uses if _pattern(controls, spelling)]
    missed = [(signal, spelling) for signal, spelling in uses if not _pattern(controls, spelling)]
    if caught:
        yield _add_rules(case, caught, [spelling for _signal, spelling in missed])
    if missed:
        yield _instruct(case, missed)


def _pattern(controls: Controls, spelling: Spelling) -> str:
    """How a command must start for a rule to match this one; empty if no rule can."""
    reach = controls.rule_reach
    if reach is None or spelling.is_nested or (spelling.powershell and not reach.powershell):
        return ""
    if not (spelling.in_plain_script or reach.any_script):
        return ""
    if reach.wildcards or ANY not in spelling.start:
        return spelling.start
    prefix = spelling.start.partition(ANY)[0].rstrip(" +")
    return prefix if prefix.endswith(_NARROW_ENOUGH) else ""


def _rules(controls: Controls, uses: list[tuple[Risk, Spelling]], powershell: bool) -> list[Change]:
    """The rules for one shell: none if the user's own rules already catch every use."""
    found = {_pattern(controls, s) for _risk, s in uses if s.powershell is powershell}
    if not (found and controls.ask_before(sorted(found), powershell)):
        return []
    usual = _USUAL_IN_POWERSHELL if powershell else _USUAL
    risks = {risk for risk, spelling in uses if spelling.powershell is powershell}
    wanted = found | {
        start
        for risk in risks
        for start in usual.get(risk, ())
        if _pattern(controls, Spelling(start)) == start
    }
    needed = [p for p in sorted(wanted) if not any(_covers(other, p) for other in wanted - {p})]
    return controls.ask_before(needed, powershell)


def _covers(pattern: str, other: str) -> bool:
    return fnmatchcase(f"{other} ", f"{pattern} *")


def _add_rules(
    case: Case[RiskFacts], caught: list[tuple[Signal[RiskFacts], Spelling]], missed: list[Spelling]
) -> Advice | Withdrawn:
    controls = case.controls
    uses = [(signal.facts.risk, spelling) for signal, spelling in caught]
    rules = [*_rules(controls, uses, powershell=False), *_rules(controls, uses, powershell=True)]
    spellings = [spelling for _signal, spelling in caught]
    new = [s for s in spellings if controls.ask_before([_pattern(controls, s)], s.powershell)]
    effect = _(
        "With a permission rule, the agent would have asked you before {uses}.",
        uses=listing(Counter(own(f"`{spelling}`") for spelling in new or spellings)),
    )
    misses = [_("No rule would catch these: {uses}.", uses=_listed(missed))] if missed else []
    advice = case.advise(
        "ask",
        {signal.id: signal for signal, _spelling in caught}.values(),
        title=_("Have the agent ask you before risky commands"),
        rationale=_("The command waits for your answer, even where the shell is allowed."),
        effect=" ".join([effect, *misses]),
        risk=_(
            "A rule matches words, so it also asks about harmless uses, and another spelling or a "
            "script gets past it. In an unattended run, or a mode that never asks, the command "
            "is refused instead."
        ),
        check=_("Ask the agent for such a command in a scratch folder: it must ask you first."),
        confidence=Confidence.HIGH,
    )
    if rules:
        return tune(case, advice, *rules)
    if missed:
        reason = _(
            "Your permission rules already catch {caught} of the {count} found.",
            caught=len(caught),
            count=len(caught) + len(missed),
        )
        return advice.withdrawn(" ".join([reason, *misses]))
    done = _(
        "Nothing to change: your permission rules already ask before these commands, or deny them."
    )
    return advice.withdrawn(done, is_done=True)


def _instruct(case: Case[RiskFacts], missed: list[tuple[Signal[RiskFacts], Spelling]]) -> Advice:
    risks = sorted({signal.subject for signal, _spelling in missed})
    line = _("Ask me before you run any of these: {risks}.", risks=own(", ".join(risks)))
    return case.advise(
        "instruct",
        {signal.id: signal for signal, _spelling in missed}.values(),
        title=_("Tell the agent to ask before risky commands"),
        rationale=_(
            "No permission rule is known to catch these as they were written: {uses}.",
            uses=_listed(spelling for _signal, spelling in missed),
        ),
        steps=[
            _("Open the evidence, and check that nothing was lost."),
            case.add_instruction(line),
        ],
        risk=_("An instruction is not enforced, so keep the sandbox on."),
    )


def _listed(spellings: Iterable[Spelling]) -> str:
    return listing(Counter(map(_described, spellings)))


def _described(spelling: Spelling) -> str:
    command = own(f"`{spelling}`")
    if spelling.is_nested:
        return _("{command} run through another program", command=command)
    if not spelling.in_plain_script:
        return _("{command} in a line with variables, wildcards or redirects", command=command)
    return command
