"""Headless output: counting each of its sessions once, and saying what qualifies their cost."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from clinic.i18n import _
from clinic.pipeline.analysis import SessionAnalysis, SourceAnalysis
from clinic.pipeline.discover import Source
from clinic.records import LogFeature

_Name = tuple[str, str | None]  # a harness, and the id of a session


def regrouped(sources: Sequence[Source], analyses: Sequence[SourceAnalysis]) -> list[Source]:
    """The sources, with all the output of a session in one, less what a log tells more fully."""
    pairs = list(zip(sources, analyses, strict=True))
    logs = [s.summary for source, each in pairs if not source.is_headless for s in each.sessions]
    logged = {(log.harness, log.id) for log in logs}
    # Older output gives a subagent another id than its log does.
    with_subagents: set[_Name] = {(log.harness, log.parent) for log in logs if log.parent}

    joined = [source for source in sources if not source.is_headless]
    for group in _sharing_sessions([pair for pair in pairs if pair[0].is_headless]):
        sessions = [session.summary for _source, each in group for session in each.sessions]
        superseded = {
            s.id
            for s in sessions
            if (s.harness, s.id) in logged or (s.harness, s.parent) in with_subagents
        }
        files = sorted(file for source, _analysis in group for file in source.files)
        joined.append(replace(group[0][0], files=(*files,), superseded=(*sorted(superseded),)))
    return joined


def headless_notes(sessions: Sequence[SessionAnalysis], model: str) -> Iterator[str]:
    """`model` is the one that the user named."""
    summed = [
        s.summary for s in sessions if s.summary.tokens and LogFeature.USAGE not in s.provides
    ]
    if summed:
        yield _(
            "Only totals are logged for {count:session|sessions}, so each total counts as one "
            "request, and its cost cannot be traced to a cause.",
            count=len(summed),
        )
    if model and any(model in session.summary.models for session in sessions):
        yield _(
            "Tokens for which no model is logged are priced as {model}, which --model names.",
            model=model,
        )


def _sharing_sessions(
    outputs: Sequence[tuple[Source, SourceAnalysis]],
) -> list[list[tuple[Source, SourceAnalysis]]]:
    """The outputs in groups that have no session in common. One file may hold several."""
    groups: dict[int, list[int]] = {}
    group_of: dict[_Name, int] = {}
    names = [[(s.summary.harness, s.summary.id) for s in each.sessions] for _s, each in outputs]
    for index, own in enumerate(names):
        met = {group_of[name] for name in own if name in group_of}
        groups[index] = [index, *(member for other in met for member in groups.pop(other))]
        group_of |= {name: index for member in groups[index] for name in names[member]}
    return [[outputs[index] for index in group] for group in groups.values()]
