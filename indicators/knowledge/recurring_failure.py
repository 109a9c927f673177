from msgspec import Struct
from msgspec.structs import replace

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    group_by,
)
from clinic.indicators.costs import carrying_cost
from clinic.indicators.failures import describe, went_wrong
from clinic.indicators.knowledge.shapes import Shape, shape_of, worked_next
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, ToolCall
from clinic.report import Evidence, SessionSummary, Severity


class Occurrence(Struct, array_like=True):
    shape: Shape
    locator: str
    time: float
    tokens: float
    usd: float
    fix: Evidence | None  # the call that worked next


class Failures(Struct, array_like=True):
    occurrences: list[Occurrence]
    shapeless: int


class RecurrenceFacts(Struct):
    shape: Shape
    worked_next: str


class RecurringFailure(Indicator[Failures | None, RecurrenceFacts], frozen=True):
    """One shape of failure (tool, program, and error with its numbers masked) occurs in at least
    `min_sessions` sessions.

    Why: each new session makes the same mistake and finds the same way round it. One line of
    instructions, or one installed program, ends that.

    Guards: only attributable failures count: no guards, refusals, malformed calls or red tests,
    though tests that lack a module do. The error must be specific enough for one fix, so what is
    missing from a repository counts only there: in its worktrees, and in other users' clones of the
    same name. A session and its subagents count as one. The call that worked next is shown.

    False alarms: a probe that is expected to fail, such as looking for an optional file.

    Remedy: fix the cause, or keep the way round it as a lesson.
    """

    id = "K3"
    title = N_("Recurring failure")
    needs = frozenset({LogFeature.CALLS})
    is_pooled = True
    takes_lessons = True

    min_sessions: Count = 3

    def observe(self, session: PricedSession) -> Failures | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        occurrences = []
        failures = [(index, call) for index, call in enumerate(calls) if went_wrong(call)]
        for index, call in failures:
            if shape := shape_of(call, session.project):
                worked = worked_next(calls, index, shape)
                fix = Evidence(worked.locator, describe(worked)) if worked else None
                tokens, usd = session.bill.tokens(call), session.bill.carried_usd(call)
                occurrences.append(Occurrence(shape, call.locator, call.time, tokens, usd, fix))
        return Failures(occurrences, len(failures) - len(occurrences))

    def conclude(
        self, seen: Observed[Failures | None], environment: Environment
    ) -> Verdict[RecurrenceFacts]:
        active = [(session, failures) for session, failures in seen if failures]
        sessions = _families(active)
        if sessions < self.min_sessions:
            reason = _(
                "It takes {needed} sessions with tool calls; {more} more needed.",
                needed=self.min_sessions,
                more=self.min_sessions - sessions,
            )
            return Verdict(judged=False, reason=reason)
        occurrences = [
            (session, replace(o, shape=o.shape.placed(session, environment.repositories)))
            for session, failures in active
            for o in failures.occurrences
        ]
        groups = group_by(occurrences, lambda pair: pair[1].shape).values()
        shapeless = sum(failures.shapeless for _session, failures in active)
        return Verdict(
            signals=[
                self._signal(g, sessions) for g in groups if _families(g) >= self.min_sessions
            ],
            reason=_(
                "Of {sessions:session|sessions}, at most {peak} share a failure (limit {limit}).",
                sessions=sessions,
                peak=max(map(_families, groups), default=0),
                limit=self.min_sessions,
            ),
            set_aside={
                _("guards, red tests, malformed calls and errors that say too little"): shapeless
            },
        )

    def _signal(
        self, group: list[tuple[SessionSummary, Occurrence]], sessions: int
    ) -> Signal[RecurrenceFacts]:
        occurrences = sorted((o for _session, o in group), key=lambda o: -o.usd)
        shape = occurrences[0].shape
        fixes = group_by((o.fix for o in occurrences if o.fix), lambda fix: fix.note)
        fix = max(fixes.values(), key=len)[0] if fixes else None
        evidence = [
            Evidence(occurrence.locator, str(occurrence.shape)) for occurrence in occurrences
        ]
        if fix:
            evidence.insert(1, Evidence(fix.locator, _("worked next: {call}", call=fix.note)))
        return self.signal(
            [session for session, _occurrence in group],
            key=shape.id,
            subject=str(shape),
            severity=Severity.MEDIUM,
            summary=_(
                "The same failure occurred {count} times, in {hit} of {sessions} sessions (limit "
                "{limit}).",
                count=len(group),
                hit=_families(group),
                sessions=sessions,
                limit=self.min_sessions,
            ),
            caveat=_("The call that worked next need not be the fix."),
            evidence=evidence,
            cost=carrying_cost(sum(o.tokens for o in occurrences), sum(o.usd for o in occurrences)),
            draws_on=(Part.TOOL_RESULTS,),
            facts=RecurrenceFacts(shape, fix.note if fix else ""),
        )


def _families(pairs: Observed[object]) -> int:
    return len({session.parent or session.id for session, _value in pairs})
