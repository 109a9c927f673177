"""Lines for a repository's instruction file. Any remedy can offer them, and `apply` writes them.

A line is sent with every request, so it is offered only where the evidence gives its content, and
only if it saves more than carrying it costs. Text from a log enters it only through
`quoted_path` and `quoted_command`.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

from msgspec import Struct

from clinic.adapters import ADAPTERS
from clinic.i18n import N_, _
from clinic.indicators.base import Signal, group_by, trace_of
from clinic.locators import split_locator
from clinic.money.changes import ShrinkStartup
from clinic.paths import below, resolve
from clinic.prescriptions.base import Advice, Case, Forecast
from clinic.provenance import unmarked
from clinic.records import CHARS_PER_TOKEN
from clinic.redact import label
from clinic.report import Basis, InstructionLine, Repository, SessionSummary, Snippet, Withdrawn
from clinic.repositories import name_in_ids
from clinic.settings.assets import read_text
from clinic.settings.edits import AddLine, CorrectLine, Edit

RISK = N_("A line is sent with every request, and the agent may not follow it.")
UNPROVEN = N_("That the model obeys such a line is not proven.")

_MOST_EVIDENCE = 3
_PATH = re.compile(r"[\w./@+:~\[\]-]{1,120}")
_OUTLINE = re.compile(r"[\w./@+:=~-]{1,40}(?: [\w./@+:=~-]{1,40}){0,4}", re.ASCII)


class Correction(Struct, frozen=True):
    """The wrong name on one line of an instruction file."""

    path: str
    line: int
    wrong: str


class Line(Struct, kw_only=True):
    repo: str
    """The key of its repository."""
    text: str
    """One sentence to add or, with `corrects`, the right name."""
    signals: Sequence[Signal] = ()
    """The findings that it answers. Their evidence is the line's."""
    reason: str = ""
    """Why it is needed, if the first finding's summary does not say."""
    forecast: Forecast | None = None
    """What it saves if the agent follows it. The cost of carrying it is taken off later."""
    stops: str = ""
    """What it is to stop, as `Indicator.met` names it. If empty, the whole indicator judges it."""
    corrects: Correction | None = None


def quoted_path(path: str) -> str:
    """A path in backticks; empty if it has spaces, and so could be prose, or may hold a secret."""
    return f"`{path}`" if _PATH.fullmatch(path) and label(path) == path else ""


def quoted_command(outline: str) -> str:
    """A command's outline in backticks; empty unless it is a program and a few plain words."""
    return f"`{outline}`" if _OUTLINE.fullmatch(outline) and label(outline) == outline else ""


def offer_lines(
    case: Case, lines: Iterable[Line], *, title: str, name: str = "", **fields: Any
) -> Iterator[Advice | Withdrawn]:
    """A prescription for each repository's lines, such as `C10-codex-kiln`.

    With a `name`, it is one for all repositories, whose id ends in that. The other `fields` are
    those of `Case.advise`, and `rationale` is needed.
    """
    known = case.environment.repositories.by_key
    placed = (line for line in lines if line.repo and line.repo in known)
    for ending, own in group_by(placed, lambda x: name or name_in_ids(known[x.repo])).items():
        weighed = [_Weighed(case, line, known[line.repo]) for line in own]
        if worthwhile := [each for each in weighed if each.written and each.pays]:
            yield _advice(case, ending, worthwhile, title=title, **fields)
        elif any(each.written for each in weighed):
            reason = _("Sending the line with every request would cost more than it saves.")
            yield case.withdraw(ending, title, reason)
        else:
            reason = _("The instruction file already says so.")
            yield case.withdraw(ending, title, reason, is_done=True)


def id_ending(case: Case, signal: Signal) -> str:
    """The name of a signal's repository, as the ids of prescriptions spell it."""
    repository = case.environment.repositories.by_key.get(signal.repo)
    return name_in_ids(repository) if repository else "elsewhere"


def edit_of(line: InstructionLine) -> Edit:
    if line.number:
        return CorrectLine(line.path, (line.number, line.wrong), line.text)
    return AddLine(line.path, (), line.text)


def describe(line: InstructionLine) -> str:
    """What is to be done with a line, as a step."""
    if not line.number:
        return _('Add to {file}: "{line}"', file=line.path, line=line.text)
    return _(
        "On line {number} of {file}, change `{wrong}` to `{right}`.",
        number=str(line.number),
        file=line.path,
        wrong=line.wrong,
        right=line.text,
    )


class _Weighed:
    """A line with its costs, in each file that lacks it."""

    def __init__(self, case: Case, line: Line, repository: Repository) -> None:
        self.line = line
        hit = {id_ for signal in line.signals for id_ in signal.sessions}
        sessions = [session for session in case.sessions if session.repo == line.repo]
        harnesses = {s.harness for s in sessions if s.id in hit} or {s.harness for s in sessions}
        readers = [session for session in sessions if session.harness in harnesses]
        text = " ".join(line.text.split())
        in_file = unmarked(text)
        tokens = 0 if line.corrects else ceil(len(f"- {in_file}\n") / CHARS_PER_TOKEN)
        self.carrying = ShrinkStartup({session.id: -tokens for session in readers if tokens})
        carrying_usd = max(0, -case.replay(self.carrying).usd)
        saving = line.forecast.saving(case.replay) if line.forecast else None
        self.pays = not (saving and saving.usd) or saving.usd > carrying_usd
        elsewhere = {session.log for session in case.sessions if session.repo != line.repo}
        evidence = [
            each
            for signal in line.signals
            for each in signal.evidence
            if split_locator(each.locator)[0] not in elsewhere
        ]
        wrong, wordings = line.corrects, [in_file, *_earlier_wordings(case, line)]
        self.written = [
            InstructionLine(
                repo=line.repo,
                path=path,
                number=wrong.line if wrong else 0,
                wrong=wrong.wrong if wrong else "",
                text=text,
                reason=line.reason or next((signal.summary for signal in line.signals), ""),
                findings=[signal.id for signal in line.signals],
                evidence=evidence[:_MOST_EVIDENCE],
                saving=saving,
                tokens=tokens,
                carrying_usd=carrying_usd,
                stops=line.stops and trace_of(line.stops),
                applicable=bool(case.home) and _is_writable(path, repository),
            )
            for path in (
                [wrong.path] if wrong else _files_lacking(wordings, case, repository, readers)
            )
        ]


def _advice(case: Case, name: str, weighed: Sequence[_Weighed], **fields: Any) -> Advice:
    lines = [line for each in weighed for line in each.written]
    forecasts = [each.line.forecast for each in weighed if each.line.forecast]
    forecast = None
    if forecasts:
        changes = [change for each in forecasts for change in each.changes]
        is_bound = any(each.basis is Basis.BOUND for each in forecasts)
        forecast = Forecast(
            Basis.BOUND if is_bound else Basis.ESTIMATED,
            forecasts[0].method,
            (*changes, *(each.carrying for each in weighed)),
        )
    added = group_by((line for line in lines if not line.number), lambda line: line.path)
    edits = [edit_of(line) for line in lines if line.applicable]
    fields["steps"] = [*map(describe, lines), *fields.get("steps", ())]
    fields.setdefault("risk", _(RISK))
    return case.advise(
        name,
        {signal.id: signal for each in weighed for signal in each.line.signals}.values(),
        forecast=forecast,
        lines=lines,
        snippets=[Snippet(p, "\n".join(f"- {x.text}" for x in own)) for p, own in added.items()],
        edits=edits,
        applicable=bool(edits),
        obstacles=[
            _("{file} is left out, as it is not in a repository on this machine.", file=path)
            for path in dict.fromkeys(line.path for line in lines if not line.applicable)
        ],
        **_proof(case),
        **fields,
    )


def _proof(case: Case) -> dict[str, Any]:
    versions = list(case.controls.instructions_proven_on)
    reaches = _(
        "On {harness} {versions}, such a line was seen to reach the model. That the model obeys "
        "it is not proven.",
        harness=case.environment.titles.get(case.harness, ""),
        versions=", ".join(versions),
    )
    return {"proven_on": versions, "proof": reaches if versions else _(UNPROVEN)}


def _earlier_wordings(case: Case, line: Line) -> Iterator[str]:
    """What `apply` wrote for the same cause. The logs from before it still show that cause."""
    findings = {signal.id for signal in line.signals}
    for written in case.written:
        is_corrected = written.wrong and f"`{written.wrong}`" in unmarked(line.text)
        if written.repo == line.repo and (is_corrected or findings.intersection(written.findings)):
            yield written.text


def _files_lacking(
    wordings: Sequence[str], case: Case, repository: Repository, readers: Sequence[SessionSummary]
) -> list[str]:
    """The fewest files at the repository's root by which every reader gets the line."""
    loaded = {name: _loaded(case, name, repository) for name in {s.harness for s in readers}}
    chosen: list[str] = []
    for harness, files in sorted(loaded.items()):
        said = " ".join(
            word for file in files for word in (read_text(Path(file), []) or "").split()
        )
        if any(wording in said for wording in wordings):
            continue
        shared = [file for file in files if _is_for_the_whole_team(file, repository.root)]
        usual = resolve(repository.root, ADAPTERS[harness].load_controls().instruction_file)
        best = max(shared, key=lambda f: sum(f in own for own in loaded.values()), default=usual)
        if {best, *files}.isdisjoint(chosen):
            chosen.append(best)
    return chosen


def _loaded(case: Case, harness: str, repository: Repository) -> list[str]:
    """The files that a harness loads for the whole repository, imports included."""
    return [
        resolve(file.path)
        for setup in case.environment.setups
        if setup.harness == harness
        for file in setup.instructions
        if repository.root and below(file.project, repository.root) == ""
    ]


def _is_for_the_whole_team(file: str, root: str) -> bool:
    """Whether it is a main file, rather than one person's or a rule for some paths."""
    inside = below(file, root) or ""
    return re.fullmatch(r"(?:\.\w+/)?[A-Z]+(?:\.override)?\.md", inside) is not None


def _is_writable(path: str, repository: Repository) -> bool:
    # A clone can hold a link that leads to any file of the user's.
    target, root = os.path.realpath(path), os.path.realpath(repository.root)
    return repository.is_here and bool(below(target, root)) and target.lower().endswith(".md")
