"""K4: correcting the lines that send the agent wrong."""

from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.indicators.knowledge.stale_instructions import StaleFacts
from clinic.prescriptions.base import Advice, Case, without_failures
from clinic.prescriptions.lines import Correction, Line, offer_lines, quoted_path
from clinic.provenance import as_path, own
from clinic.report import Withdrawn


def correct_instructions(case: Case[StaleFacts]) -> Iterator[Advice | Withdrawn]:
    lines = {signal.id: list(_corrections(signal)) for signal in case.signals}
    by_hand = [
        _(
            "Correct or remove {name} on line {line} of {file}.",
            name=s.subject,
            line=own(str(s.facts.first_line)),
            file=as_path(s.facts.file),
        )
        for s in case.signals
        if not lines[s.id]
    ]
    title = _("Correct the lines that send the agent wrong")
    fields = {
        "rationale": _("The agent trusts them, and tries what is not there."),
        "steps": by_hand,
        "risk": _("What it names may exist on another branch or machine."),
    }
    offered = [line for each in lines.values() for line in each]
    if not offered:
        yield case.advise("paths", title=title, **fields)  # type: ignore[arg-type]
    for advice in offer_lines(case, offered, name="paths", title=title, **fields):
        if isinstance(advice, Advice):
            advice.findings = list(lines)
        yield advice


def _corrections(signal: Signal[StaleFacts]) -> Iterator[Line]:
    facts = signal.facts
    forecast = without_failures(facts.places) if facts.places else None
    for number in facts.lines if signal.repo and quoted_path(facts.instead) else ():
        yield Line(
            repo=signal.repo,
            text=facts.instead,
            signals=[signal],
            forecast=forecast if number == facts.lines[0] else None,
            stops=facts.name,
            corrects=Correction(facts.file, number, facts.name),
        )
