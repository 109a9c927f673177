"""The prevention ledger: for each recurring failure, what its lessons and lines have done."""

from collections.abc import Iterable, Sequence
from itertools import count
from math import inf
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from clinic.commands import lesson_command
from clinic.i18n import N_, _
from clinic.indicators.base import Indicator, Observed, group_by, trace_of
from clinic.indicators.knowledge.recurrences import advice_from
from clinic.indicators.knowledge.recurring_failure import RecurringFailure
from clinic.indicators.knowledge.shapes import Shape
from clinic.lessons.drafts import makes_a_lesson
from clinic.lessons.entries import Lesson
from clinic.lessons.occurrences import DeliveredLesson, Failure, Occurrences
from clinic.provenance import named
from clinic.report import Evidence, Incidence, Prevention, PreventionStatus, Scope
from clinic.repositories import Repositories
from clinic.stores.journal import Change, WrittenLine

CHANCE = 0.05
"""The likelihood of luck at or below which a quiet spell counts."""

_MAX_EVIDENCE = 5
_LABELS = {  # in the order of the ledger: what needs attention comes first
    PreventionStatus.RECURRED: N_("delivered and recurred"),
    PreventionStatus.NO_LESSON: N_("no lesson"),
    PreventionStatus.NEVER_DELIVERED: N_("lesson never delivered"),
    PreventionStatus.TOO_LITTLE_DATA: N_("too little data"),
    PreventionStatus.NOT_SEEN_SINCE: N_("delivered and not seen since"),
}

_Written = list[tuple[Change, WrittenLine]]


class _Family(Struct):
    """A session with its subagents, which K3 too counts as one."""

    project: str
    repo: str
    harness: str
    started: float
    ended: float
    failures: dict[Shape, list[Failure]]
    deliveries: list[DeliveredLesson]


def prevention_ledger(
    sessions: Observed[Occurrences],
    lessons: Sequence[Lesson],
    indicator: Indicator[Any],
    scope: Scope,
    repositories: Repositories,
    changes: Sequence[Change] = (),
) -> list[Prevention]:
    assert isinstance(indicator, RecurringFailure)
    families = _families(
        [pair for pair in sessions if pair[0].role in indicator.roles], repositories
    )
    hits = group_by(((s, f) for f in families for s in f.failures), lambda pair: pair[0])
    rows = []
    for shape, pairs in hits.items():
        failed = [family for _shape, family in pairs]
        finding = indicator.finding_id(shape.id)
        former = {each.alone.id for family in failed for each in family.failures[shape]}
        ids = {finding, *map(indicator.finding_id, former)}
        named = {lesson.id for lesson in lessons if not ids.isdisjoint(lesson.findings)}
        written = _lines_against(shape, ids, changes)
        if len(failed) < indicator.min_sessions and not (named or written):
            continue
        matched = {
            lesson.id
            for family in failed
            for failure in family.failures[shape]
            for lesson in lessons
            if lesson.id in failure.matches
            and lesson.holds_in(family.project, repositories.in_main_checkout)
        }
        tied = [x for x in lessons if x.id in named or (x.id in matched and not x.findings)]
        row = _row(shape, finding, tied, _exposed(families, failed, tied, repositories), scope)
        rows.append(_by_lines(row, shape, written, families) if written else row)
    order = list(_LABELS)
    return sorted(rows, key=lambda row: (order.index(row.status), -row.before.failed, row.subject))


def quiet_sessions_needed(before: Incidence) -> int:
    """How many sessions without the failure it takes, by Fisher's exact test, one-sided."""
    luck = 1.0
    for quiet in count(1):
        total = before.sessions + quiet
        luck *= (total - before.failed) / total
        if luck <= CHANCE + 1e-12:
            break
    return quiet


def _families(sessions: Observed[Occurrences], repositories: Repositories) -> list[_Family]:
    active = (
        (session, seen)
        for session, seen in sessions
        if seen.failures or session.tool_calls > session.tool_outcomes_unknown
    )
    families = []
    for members in group_by(active, lambda pair: pair[0].parent or pair[0].id).values():
        head = min((session for session, _seen in members), key=lambda s: bool(s.parent))
        times = [t.timestamp() for s, _seen in members for t in (s.started, s.ended) if t] or [0]
        failures = (failure for _session, seen in members for failure in seen.failures)
        placed = (replace(each, shape=each.shape.placed(head, repositories)) for each in failures)
        by_shape = group_by(placed, lambda failure: failure.shape)
        deliveries = [delivery for _session, seen in members for delivery in seen.deliveries]
        families.append(
            _Family(
                head.project, head.repo, head.harness, min(times), max(times), by_shape, deliveries
            )
        )
    return families


def _exposed(
    families: list[_Family],
    failed: list[_Family],
    lessons: list[Lesson],
    repositories: Repositories,
) -> list[_Family]:
    """The sessions that could have met the failure. Work elsewhere says nothing about it."""
    in_main = repositories.in_main_checkout
    covered = [f for f in failed if any(lesson.holds_in(f.project, in_main) for lesson in lessons)]
    places = {(family.repo, family.harness) for family in covered or failed}
    ids = {lesson.id for lesson in lessons}
    return [
        family
        for family in families
        if (family.repo, family.harness) in places
        or (ids and any(delivery.lesson in ids for delivery in family.deliveries))
    ]


def _row(
    shape: Shape, finding: str, lessons: list[Lesson], families: list[_Family], scope: Scope
) -> Prevention:
    ids = [lesson.id for lesson in lessons]
    deliveries = [(d, family) for family in families for d in family.deliveries if d.lesson in ids]
    deliveries.sort(key=lambda pair: pair[0].time)
    dates = [lesson.written for lesson in lessons if lesson.written]
    written = min(dates + [delivery.time for delivery, _family in deliveries], default=inf)
    failures = [failure for family in families for failure in family.failures.get(shape, ())]
    evidence = _evidence(failures)
    if deliveries:
        first, receiver = deliveries[0]
        status, reason, recurrences = _judge(shape, ids, first, receiver, families)
        note = _("lesson {id} delivered", id=named(first.lesson))
        evidence = [*_evidence(recurrences), Evidence(first.locator, note)]
    elif lessons:
        status, reason = PreventionStatus.NEVER_DELIVERED, _why_undelivered(lessons)
    elif makes_a_lesson(shape, advice_from(failure.fix for failure in failures)):
        status = PreventionStatus.NO_LESSON
        reason = _("To keep a draft, run `{command}`.", command=lesson_command(finding, scope))
    else:
        status = PreventionStatus.NO_LESSON
        reason = _("The logs do not give enough to draft one.")
    return Prevention(
        finding=finding,
        subject=str(shape),
        status=status,
        label=_(_LABELS[status]),
        reason=reason,
        lessons=ids,
        deliveries=len(deliveries),
        before=_incidence(shape, families, -inf, written),
        after=_incidence(shape, families, written, inf) if written < inf else None,
        evidence=evidence,
    )


def _lines_against(shape: Shape, findings: set[str], changes: Sequence[Change]) -> _Written:
    """The lines in force that answer a failure, or that corrected the name which it missed."""
    missed = {trace_of(shape.program), trace_of(shape.program.rpartition("/")[2])}
    return [
        (change, line)
        for change in changes
        if not (change.undone or change.unfinished)
        for line in change.lines
        if line.stops in missed or not findings.isdisjoint(line.findings)
    ]


def _by_lines(
    row: Prevention, shape: Shape, written: _Written, families: list[_Family]
) -> Prevention:
    """The row of a failure that has a line, which every session that starts later reads."""
    before: list[_Family] = []
    after: list[_Family] = []
    for family in families:
        place = family.harness, family.repo, family.project
        if times := [change.time.timestamp() for change, line in written if line.reaches(*place)]:
            (after if family.started >= min(times) else before).append(family)
    earlier, later = (
        Incidence(sum(shape in f.failures for f in side), len(side)) for side in (before, after)
    )
    if not (earlier.failed or later.failed):  # it occurs only where no line was written
        return row
    reason = _(
        "Since change {change} wrote a line against it, it occurred in {failed} of "
        "{sessions:session|sessions}.",
        change=written[0][0].id,
        failed=later.failed,
        sessions=later.sessions,
    )
    if later.failed:
        status = PreventionStatus.RECURRED
    elif later.sessions < (needed := quiet_sessions_needed(earlier)):
        status = PreventionStatus.TOO_LITTLE_DATA
        reason += " " + _("It takes {needed} to rule out chance.", needed=needed)
    else:
        status = PreventionStatus.NOT_SEEN_SINCE
    again = _evidence(failure for family in after for failure in family.failures.get(shape, ()))
    return replace(
        row,
        status=status,
        label=_(_LABELS[status]),
        reason=reason,
        before=earlier,
        after=later,
        evidence=again or row.evidence,
    )


def _judge(
    shape: Shape, ids: list[str], first: DeliveredLesson, receiver: _Family, families: list[_Family]
) -> tuple[PreventionStatus, str, list[Failure]]:
    """The failure's status, counting from when a model could first have read the lesson."""
    failures = [(f, family) for family in families for f in family.failures.get(shape, ())]
    warned = [f for f, _family in failures if not set(ids).isdisjoint(f.known)]
    unwarned = [
        failure
        for failure, family in failures
        if family is not receiver and failure.time > first.time and failure not in warned
    ]
    if warned or unwarned:
        reason = _(
            "It failed again {warned:time|times} after the agent had read the lesson, and "
            "{unwarned:time|times} before it had. A lesson is read only with the result of the "
            "call that brings it: to prevent that call, anchor the lesson to an earlier one, or "
            "put it in an instruction file.",
            warned=len(warned),
            unwarned=len(unwarned),
        )
        return PreventionStatus.RECURRED, reason, warned + unwarned
    earlier = [family for family in families if family.started <= first.time]
    before = Incidence(sum(shape in family.failures for family in earlier), len(earlier))
    quiet = len(families) - len(earlier)
    if not before.failed:
        reason = _("No session that had this failure has a time, so there is no earlier rate.")
        return PreventionStatus.TOO_LITTLE_DATA, reason, []
    needed = quiet_sessions_needed(before)
    reason = _(
        "Not seen in {quiet:session|sessions} since the first delivery. At the earlier rate, "
        "{failed} in {sessions}, it takes {needed} to rule out chance.",
        quiet=quiet,
        failed=before.failed,
        sessions=before.sessions,
        needed=needed,
    )
    status = PreventionStatus.TOO_LITTLE_DATA if quiet < needed else PreventionStatus.NOT_SEEN_SINCE
    return status, reason, []


def _why_undelivered(lessons: list[Lesson]) -> str:
    if not any(lesson.anchors for lesson in lessons):
        return _("A lesson without anchors is never delivered.")
    return _(
        "No log shows a delivery: no call has matched its anchors yet, or the hook is not "
        "installed."
    )


def _incidence(shape: Shape, families: list[_Family], start: float, end: float) -> Incidence:
    """How many sessions in a span had the failure, counting only its failures in the span."""
    within = [family for family in families if family.started < end and family.ended >= start]
    failed = (any(start <= f.time < end for f in x.failures.get(shape, ())) for x in within)
    return Incidence(sum(failed), len(within))


def _evidence(failures: Iterable[Failure]) -> list[Evidence]:
    latest = sorted(failures, key=lambda failure: -failure.time)[:_MAX_EVIDENCE]
    return [Evidence(failure.locator, str(failure.shape)) for failure in latest]
