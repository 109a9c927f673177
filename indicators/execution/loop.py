from itertools import groupby

from clinic.i18n import N_, _
from clinic.indicators.base import ALL_BUT_POLLS, Check, Count, SessionIndicator, Signal, group_by
from clinic.indicators.detours import Detours, cost_of, detours_of
from clinic.indicators.execution.repeats import excused, is_polling, repeated, stretches
from clinic.indicators.failures import describe, describe_failure, hedged, is_suspect
from clinic.indicators.wording import worker
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Outcome, ToolCall
from clinic.report import Confidence, Evidence, Severity

_STOPPED = (Outcome.REFUSED, Outcome.CANCELLED)


class Loop(SessionIndicator, frozen=True):
    """The same tool and arguments fail at least `min_count` times with the same error.

    Why: the agent is not reading the error, and each round costs a request.

    Guards: arguments are compared as values, without free-text descriptions. A new turn, a
    successful edit, or a command or server tool that may have changed something restarts the count.
    Refusals, cancellations and polling do not count. Where an exit code is lost, output that ends
    in an error counts as a suspected failure.

    False alarms: retrying something flaky on purpose.

    Remedy: fix what the error names, or tell the agent to stop after the second identical failure.
    """

    id = "E1"
    title = N_("Loop")
    headline = N_("{agent} repeats a call that keeps failing")
    needs = frozenset({LogFeature.CALLS})
    needs_outcomes = ALL_BUT_POLLS
    precedence = 4

    min_count: Count = 3

    def observe(self, session: PricedSession) -> Check | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        detours = detours_of(session)
        failed = set(map(id, detours.failures))
        errors = [c for c in calls if id(c) in failed or c.outcome in _STOPPED]
        keys = repeated(errors, min(2, self.min_count))
        runs = [
            run
            for stretch in stretches(session, keys, end_at_compaction=False)
            if not is_polling(stretch[0])
            for succeeded, part in groupby(
                stretch, lambda call: call.outcome is Outcome.OK and id(call) not in failed
            )
            if not succeeded
            for run in group_by((c for c in part if id(c) in failed), _result).values()
        ]
        loops = [run for run in runs if len(run) >= self.min_count]
        reason = _(
            "repeats that were refused, were polling, failed differently or followed a change"
        )
        return Check(
            max(map(len, runs), default=int(bool(failed))),
            [self._signal(session, run, detours) for run in loops],
            {reason: excused(keys, loops, self.min_count)},
        )

    def _signal(self, session: PricedSession, run: list[ToolCall], detours: Detours) -> Signal:
        first, suspected = run[0], sum(map(is_suspect, run))
        proven = len(run) - suspected
        summary = _(
            "The agent made the same call ({call}) {count} times, changing nothing in between, and "
            "got the same error each time. The threshold is {threshold} times. In all, {worker} "
            "made {calls:call|calls}.",
            worker=worker(session),
            call=describe(first),
            count=len(run),
            threshold=self.min_count,
            calls=len(session.own(ToolCall)),
        )
        return self.signal(
            [session],
            key=(session.id, first.arguments_hash, first.time or first.line),
            subject=describe(first),
            severity=Severity.HIGH if proven >= 2 * self.min_count else Severity.MEDIUM,
            confidence=Confidence.HIGH if proven >= self.min_count else Confidence.MEDIUM,
            summary=hedged(summary, suspected, len(run)),
            caveat=_("The agent may have been retrying something flaky on purpose."),
            evidence=(Evidence(call.locator, describe_failure(call)) for call in run),
            cost=cost_of([detours.waste(session.bill, run)]),
            calls=[call.locator for call in run],
        )

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No call failed the same way {threshold} times in a row. The most was {peak}, in "
            "{sessions:session|sessions} checked.",
            sessions=sessions,
            peak=round(peak),
            threshold=self.min_count,
        )


def _result(call: ToolCall) -> object:
    """What two calls that failed alike share. A suspect's output may differ in its timings."""
    return call.error if is_suspect(call) else call.result_hash
