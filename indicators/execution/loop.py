from itertools import groupby

from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator, Signal, group_by
from clinic.indicators.costs import carrying
from clinic.indicators.execution.repeats import excused, is_polling, repeated, stretches
from clinic.indicators.failures import describe, describe_failure, went_wrong
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Outcome, ToolCall
from clinic.report import Evidence, Severity


class Loop(SessionIndicator, frozen=True):
    """The same tool and arguments fail at least `min_count` times with the same error.

    Why: the agent is not reading the error, and each round costs a request.

    Guards: arguments are compared as values, without free-text descriptions. A new turn, a
    successful edit, or a command or server tool that may have changed something restarts the count.
    Refusals, cancellations and polling do not count.

    False alarms: retrying something flaky on purpose.

    Remedy: fix what the error names, or tell the agent to stop after the second identical failure.
    """

    id = "E1"
    title = N_("Loop")
    needs = frozenset({LogFeature.CALLS})

    min_count: Count = 3

    def observe(self, session: PricedSession) -> Check | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        errors = [call for call in calls if call.outcome not in (Outcome.OK, Outcome.UNKNOWN)]
        keys = repeated(errors, min(2, self.min_count))
        runs = [
            run
            for stretch in stretches(session, keys, end_at_compaction=False)
            if not is_polling(stretch[0])
            for succeeded, part in groupby(stretch, lambda call: call.outcome is Outcome.OK)
            if not succeeded
            for run in group_by(filter(went_wrong, part), lambda call: call.result_hash).values()
        ]
        loops = [run for run in runs if len(run) >= self.min_count]
        reason = _(
            "repeats that were refused, were polling, failed differently or followed a change"
        )
        return Check(
            max(map(len, runs), default=int(any(map(went_wrong, errors)))),
            [self._signal(session, run) for run in loops],
            {reason: excused(keys, loops, self.min_count)},
        )

    def _signal(self, session: PricedSession, run: list[ToolCall]) -> Signal:
        first = run[0]
        return self.signal(
            [session],
            key=(session.id, first.arguments_hash, first.time or first.line),
            subject=describe(first),
            severity=Severity.HIGH if len(run) >= 2 * self.min_count else Severity.MEDIUM,
            summary=_(
                "The same call failed the same way {count} times (limit {limit}) with no change in "
                "between, of {calls:call|calls} in the session.",
                count=len(run),
                limit=self.min_count,
                calls=len(session.own(ToolCall)),
            ),
            caveat=_("The agent may have been retrying something flaky on purpose."),
            evidence=(Evidence(call.locator, describe_failure(call)) for call in run),
            cost=carrying(session.bill, run[1:]),
            draws_on=(Part.TOOL_RESULTS,),
        )

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "In {sessions:session|sessions}, the longest run of one failure is {peak} (limit "
            "{limit}).",
            sessions=sessions,
            peak=peak,
            limit=self.min_count,
        )
