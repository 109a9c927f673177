from collections.abc import Iterator

from clinic.i18n import N_, _
from clinic.indicators.base import ALL_BUT_POLLS, Check, Count, SessionIndicator, Signal
from clinic.indicators.costs import carrying, severity_of
from clinic.indicators.effects import drives_a_screen
from clinic.indicators.execution.repeats import excused, is_polling, repeated, stretches
from clinic.indicators.failures import describe, is_suspect, went_wrong
from clinic.indicators.wording import worker
from clinic.money.bill import PricedSession
from clinic.records import Kind, LogFeature, Outcome, ToolCall
from clinic.report import Evidence
from clinic.shell import intent

_CALLED_FOR_EFFECT = (Kind.EDIT, Kind.PLAN, Kind.ASK, Kind.DELEGATE)


class RedundantCalls(SessionIndicator, frozen=True):
    """The same tool and arguments succeed at least `min_count` times with the same result.

    Why: the answer was already in the context, and now it is there several times.

    Guards: a stub that says "unchanged" counts as the same result. An edit, a command or server
    tool that may have changed something, a new turn or a compaction restarts the count. Polling
    does not count, nor does driving a browser, nor do results without text. Any error among the
    repeats leaves them to E1.

    False alarms: a call that is repeated for its effect, such as a request that tests a rate limit.

    Remedy: tell the agent to reuse results.
    """

    id = "E5"
    title = N_("Redundant calls")
    headline = N_("{agent} repeats calls whose answer it already has")
    needs = frozenset({LogFeature.CALLS})
    needs_outcomes = ALL_BUT_POLLS

    min_count: Count = 3

    def observe(self, session: PricedSession) -> Check | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        answered = [
            c for c in calls if c.outcome is Outcome.OK and c.kind not in _CALLED_FOR_EFFECT
        ]
        keys = repeated(answered, min(2, self.min_count))
        runs = [
            run
            for stretch in stretches(session, keys, end_at_compaction=True)
            if not any(went_wrong(call) or is_suspect(call) for call in stretch)
            for run in _same_results(stretch)
            if len(run) == 1 or not (is_polling(run[0]) or drives_a_screen(run[0]))
        ]
        redundant = [run for run in runs if len(run) >= self.min_count]
        reason = _("repeats that were polling, gave another result or followed a change")
        return Check(
            max(map(len, runs), default=int(bool(answered))),
            [self._signal(session, run) for run in redundant],
            {reason: excused(keys, redundant, self.min_count)},
        )

    def _signal(self, session: PricedSession, run: list[ToolCall]) -> Signal:
        first = run[0]
        cost = carrying(session.bill, run[1:])
        return self.signal(
            [session],
            key=(session.id, first.arguments_hash, first.time or first.line),
            subject=describe(first),
            severity=severity_of(cost),
            summary=_(
                "The agent made the same call ({call}) {count} times, changing nothing in between, "
                "and got the same result each time. The threshold is {threshold} times. In all, "
                "{worker} made {calls:call|calls}.",
                worker=worker(session),
                call=describe(first),
                count=len(run),
                threshold=self.min_count,
                calls=len(session.own(ToolCall)),
            ),
            caveat=_("The agent may have expected something outside the session to change."),
            evidence=(Evidence(call.locator, describe(call)) for call in run),
            cost=cost,
        )

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No call gave the same result {threshold} times in a row. The most was {peak}, in "
            "{sessions:session|sessions} checked.",
            sessions=sessions,
            peak=round(peak),
            threshold=self.min_count,
        )


def _same_results(stretch: list[ToolCall]) -> Iterator[list[ToolCall]]:
    run: list[ToolCall] = []
    for call in stretch:
        has_text = call.result_hash and (call.chars or call.nested)
        # Silence answers `git diff`, but a silent `open` or `pkill` is run for its effect.
        if call.outcome is not Outcome.OK or not (has_text or intent.only_looks(call)):
            continue
        if run and not call.unchanged and call.result_hash != run[0].result_hash:
            yield run
            run = []
        run.append(call)
    if run:
        yield run
