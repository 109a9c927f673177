"""A whole comparison, at a moment or at an applied change."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from msgspec import Struct

from clinic.followup import measures
from clinic.followup.circumstances import also_changed
from clinic.followup.measures import Measure
from clinic.followup.sessions import Split, split
from clinic.followup.verdicts import judge_all, judge_targets
from clinic.indicators.base import Indicator
from clinic.records import Problem
from clinic.report import FollowUp, Metric
from clinic.repositories import shown_id
from clinic.stores.history import Entry
from clinic.stores.journal import Change, WrittenLine

SCHEMA_VERSION = 1


class Counts(Struct, frozen=True):
    before: int
    after: int
    straddling: int
    incomplete: int


class Comparison(Struct, kw_only=True):
    """The sessions before a moment against those after it. Its JSON form is a contract."""

    schema_version: int = SCHEMA_VERSION
    at: datetime
    change: str | None = None
    target: str | None = None
    """The name of the metric that the change was meant to move."""
    targets: list[str] = []
    """All of them, as each line of an instruction file has its own."""
    undone: datetime | None = None
    sessions: Counts
    metrics: list[Metric]
    also_changed: list[str]
    problems: list[Problem] = []


class SessionSet(Struct, frozen=True, kw_only=True):
    """All that is known of one set of sessions."""

    sessions: Sequence[Entry]
    """The sessions, each with the work of its subagents added."""
    indicators: Sequence[Indicator[Any]]
    titles: Mapping[str, str]
    changes: Sequence[Change] = ()


def compare_at(known: SessionSet, at: datetime) -> Comparison:
    sides = split(known.sessions, at.timestamp())
    return Comparison(
        at=at,
        sessions=_counts(sides),
        metrics=judge_all(sides, measures.main_measures(), measures.rates(known.indicators)),
        also_changed=list(also_changed(sides, known.titles, known.changes)),
    )


def compare_change(known: SessionSet, change: Change) -> Comparison:
    sides, targets = _sides(known, change), _targets(known, change)
    main, rates = measures.main_measures(), measures.rates(known.indicators)
    return Comparison(
        at=change.time,
        change=str(change.id),
        target=targets[0].name,
        targets=[target.name for target in targets],
        undone=change.undone,
        sessions=_counts(sides),
        metrics=judge_all(sides, main, rates, *targets),
        also_changed=_besides(known, sides, change),
    )


def follow_up(known: SessionSet, change: Change) -> list[FollowUp]:
    """A verdict on the change, or on each of its lines."""
    sides = _sides(known, change)
    metrics = judge_targets(sides, _targets(known, change))
    parts: Sequence[Change | WrittenLine] = change.lines or [change]
    return [
        FollowUp(
            change=str(change.id),
            prescription=shown_id(change.prescription, (line.repo for line in change.lines)),
            indicator=part.indicator,
            harness=part.harness,
            applied=change.time,
            metric=metric,
            also_changed=_besides(known, sides, change),
        )
        for part, metric in zip(parts, metrics, strict=True)
    ]


def _sides(known: SessionSet, change: Change) -> Split:
    """The sessions of the change's harness: before it, and for as long as it was in force."""
    affected = (
        session
        for session in known.sessions
        if change.harness in ("", session.harness)
        and (
            not change.lines
            or any(x.reaches(session.harness, session.repo, session.project) for x in change.lines)
        )
        and (not change.undone or session.ended < change.undone.timestamp())
    )
    return split(affected, change.time.timestamp())


def _targets(known: SessionSet, change: Change) -> list[Measure]:
    main = measures.main_measures()
    by_name = {measure.name: measure for measure in (*main, *measures.rates(known.indicators))}

    def usual(indicator: str) -> Measure:
        return by_name.get(measures.target(indicator), main[0])

    # A line is meant to stop what its indicator finds, whatever that does to the cost.
    return [
        measures.of_a_line(line, number, by_name.get(line.indicator) or usual(line.indicator))
        for number, line in enumerate(change.lines, 1)
    ] or [usual(change.indicator)]


def _counts(sides: Split) -> Counts:
    return Counts(len(sides.before), len(sides.after), sides.straddling, sides.incomplete)


def _besides(known: SessionSet, sides: Split, change: Change) -> list[str]:
    others = [other for other in known.changes if other != change]
    return list(also_changed(sides, known.titles, others))
