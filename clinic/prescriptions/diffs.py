"""All the lines that remedies offer for one repository, as one diff and one change."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from clinic.changes.plan import plan
from clinic.errors import ClinicError
from clinic.i18n import _
from clinic.indicators.base import group_by
from clinic.prescriptions.base import Advice
from clinic.prescriptions.lines import RISK, UNPROVEN, edit_of
from clinic.report import Confidence, InstructionLine, Repository
from clinic.repositories import Repositories, name_in_ids
from clinic.stores.journal import WrittenLine

ID = "instructions"


class RepositoryDiff(Struct, kw_only=True):
    id: str
    """What `clinic apply` takes."""
    repository: Repository
    lines: list[InstructionLine]
    diff: str
    applicable: bool
    obstacle: str
    """Why all of it, or a part, cannot be applied."""


def diffs(advice: Sequence[Advice], repositories: Repositories) -> Iterator[RepositoryDiff]:
    for key, lines in _by_repository(advice).items():
        repository = repositories.by_key[key]
        writable = [line for line in lines if line.applicable]
        try:
            parts, obstacle = [each.diff for each in plan(list(map(edit_of, writable)))], ""
        except ClinicError as error:
            parts, obstacle, writable = [], str(error), []
        if rest := [line for line in lines if line not in writable]:
            parts += _sketches(rest)
            obstacle = obstacle or _why_not(repository)
        yield RepositoryDiff(
            id=_id(repository),
            repository=repository,
            lines=lines,
            diff="\n".join(parts),
            applicable=bool(writable),
            obstacle=obstacle,
        )


def combined(advice: Sequence[Advice], repositories: Repositories) -> Iterator[Advice]:
    """For each repository, the advice that writes all its lines."""
    for key, lines in _by_repository(advice).items():
        repository = repositories.by_key[key]
        edits = [edit_of(line) for line in lines if line.applicable]
        yield Advice(
            id=_id(repository),
            indicator="",
            harness="",
            title=_("Update the instructions of {name}", name=repository.name),
            findings=[finding for line in lines for finding in line.findings],
            rationale="\n".join(dict.fromkeys(line.reason for line in lines)),
            steps=[] if edits else [_why_not(repository)],
            lines=lines,
            risk=_(RISK),
            confidence=Confidence.MEDIUM,
            check="",
            source="",
            proof=proof_of(advice),
            edits=edits,
            applicable=bool(edits),
        )


def proof_of(advice: Sequence[Advice]) -> str:
    """What is and is not proven of the lines, for each harness that they are for."""
    proofs = sorted({each.proof for each in advice if each.lines and each.proven_on})
    return "\n".join(proofs) or _(UNPROVEN)


def written(
    advice: Advice, offers: Sequence[Advice], repositories: Repositories
) -> list[WrittenLine]:
    """What the journal keeps of the advice's lines. `offers` hold the remedies they came from."""
    kept = (
        WrittenLine(
            indicator=offer.indicator,
            harness=offer.harness,
            repo=line.repo,
            root=repositories.by_key[line.repo].root,
            text=line.text,
            wrong=line.wrong,
            stops=line.stops,
            findings=tuple(line.findings),
        )
        for offer in offers
        for line in offer.lines
        if offer.indicator and line.applicable and line in advice.lines
    )
    return list(dict.fromkeys(kept))


def _by_repository(advice: Sequence[Advice]) -> dict[str, list[InstructionLine]]:
    """The lines, corrections first, each once though several harnesses may need it."""
    lines = {(x.path, x.repo, x.number, x.text): x for each in advice for x in each.lines}.values()
    return group_by(sorted(lines, key=lambda x: (x.repo, not x.number)), lambda line: line.repo)


def _id(repository: Repository) -> str:
    return f"{ID}-{name_in_ids(repository)}"


def _why_not(repository: Repository) -> str:
    if not repository.is_here:
        return _("The repository is not on this machine, so make this change by hand.")
    return _(
        "clinic writes only Markdown files inside the repository, and only when it reads one home. "
        "Make the rest of this change by hand."
    )


def _sketches(lines: Sequence[InstructionLine]) -> Iterator[str]:
    """The diff of files that cannot be read, which therefore has no context."""
    for path, own in group_by(lines, lambda line: line.path).items():
        yield f"--- {path}\n+++ {path}"
        for line in own:
            if line.number:
                yield f"@@ -{line.number} +{line.number} @@\n-… {line.wrong} …\n+… {line.text} …"
        if added := [f"+- {line.text}" for line in own if not line.number]:
            yield "\n".join([_("@@ at the end @@"), *added])
