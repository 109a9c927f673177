"""The first screen's lines for a cause: what happens, the evidence and the fix."""

from collections.abc import Sequence
from typing import Any

from clinic.i18n import _
from clinic.indicators.base import Environment, Indicator
from clinic.paths import below
from clinic.provenance import as_path, own
from clinic.report import Finding, InstructionLine, Prescription


def headline(indicator: Indicator[Any] | type[Indicator[Any]], agent: str | None) -> str:
    """The indicator's headline. `agent` is the title of its findings' harness, if they have one."""
    return _(indicator.headline, agent=own(agent) if agent else _("The agent"))


def cause_of(prescription: Prescription, headline: str) -> tuple[str, ...]:
    """A key that is the same for one line in several repositories, which count as one cause."""
    return (headline, prescription.title) if prescription.lines else (prescription.id,)


def evidence(findings: Sequence[Finding]) -> str:
    """The first finding's summary, and how many more there are."""
    first = findings[0]
    if more := len(findings) - 1:
        return _(
            "{summary} The report has {more:more finding|more findings} like it.",
            summary=first.summary,
            more=more,
        )
    if first.subject in first.sessions:
        return _("{summary} That was in one session.", summary=first.summary)
    return first.summary


def fix(lines: Sequence[InstructionLine], environment: Environment) -> str:
    """What to do with these lines; empty unless it is one thing, in one file."""
    if len({line.path for line in lines}) != 1 or len({bool(line.number) for line in lines}) != 1:
        return ""
    file = _short_path(lines[0], environment)
    if lines[0].number:
        return _("Correct {count:line|lines} in {file}", count=len(lines), file=file)
    return _("Add {count:line|lines} to {file}", count=len(lines), file=file)


def _short_path(line: InstructionLine, environment: Environment) -> str:
    repository = environment.repositories.by_key.get(line.repo)
    inside = repository and repository.root and below(line.path, repository.root)
    return as_path(f"{repository.name}/{inside}" if repository and inside else line.path)
