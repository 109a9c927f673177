from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    headcount,
)
from clinic.indicators.detours import cost_of, detours_of
from clinic.indicators.failures import (
    RECOVERY_CALLS,
    describe,
    is_attributable,
    recovery,
    went_wrong,
)
from clinic.indicators.wording import listing, no_tools_used, worker
from clinic.money.bill import PricedSession
from clinic.records import Guard, Kind, LogFeature, Outcome, ToolCall
from clinic.report import Evidence, Severity

_LABELS = {
    Guard.UNREAD: N_("file not read first"),
    Guard.STALE: N_("file changed since it was read"),
    Guard.NO_MATCH: N_("text to replace did not match"),
}


class Friction(Struct, array_like=True):
    guarded: int
    failures: int
    attributable: int
    unrecovered: int
    signal: Signal | None


class GuardFriction(Indicator[Friction | None], frozen=True):
    """At least `min_count` edits in a session are turned down by the edit tool: the file was
    not read first, it has changed since, or the text to replace is not in it.

    Why: each costs a request or two, and many of one kind have one cause, such as a formatter that
    rewrites files behind the agent's back.

    Guards: the severity is always low, since the tool did its job. The report also counts all
    failed calls: those of normal work, the others, and those that the agent did not recover from.

    False alarms: a long session collects a few by chance.

    Remedy: tell the agent to read a file again after anything else has changed it.
    """

    id = "E6"
    title = N_("Edits turned down")
    headline = N_("Edits are turned down because the file is not as expected")
    needs = frozenset({LogFeature.CALLS, LogFeature.REJECTED_EDITS})
    needs_outcomes = frozenset({Kind.EDIT})
    precedence = 2

    min_count: Count = 5

    def observe(self, session: PricedSession) -> Friction | None:
        calls = session.own(ToolCall)
        if not calls:
            return None
        failures = {index: call for index, call in enumerate(calls) if went_wrong(call)}
        guarded = [call for call in failures.values() if call.outcome is Outcome.GUARDED]
        return Friction(
            guarded=len(guarded),
            failures=len(failures),
            attributable=sum(map(is_attributable, failures.values())),
            unrecovered=sum(recovery(calls, index) is None for index in failures),
            signal=self._signal(session, guarded) if len(guarded) >= self.min_count else None,
        )

    def _signal(self, session: PricedSession, guarded: list[ToolCall]) -> Signal:
        kinds = [call.guard or Guard.NO_MATCH for call in guarded]
        return self.signal(
            [session],
            severity=Severity.LOW,
            summary=_(
                "{count} of {worker}'s {calls} tool calls were edits that the tool turned down "
                "(the threshold is {threshold}): {kinds}.",
                count=len(guarded),
                worker=worker(session),
                calls=len(session.own(ToolCall)),
                threshold=self.min_count,
                kinds=listing(Counter(_(_LABELS[kind]) for kind in kinds)),
            ),
            caveat=_("These checks prevent bad edits, and the agent usually recovers at once."),
            evidence=(
                Evidence(call.locator, f"{describe(call)}: {_(_LABELS[kind])}")
                for call, kind in zip(guarded, kinds, strict=True)
            ),
            cost=cost_of([detours_of(session).waste(session.bill, guarded)]),
            calls=[call.locator for call in guarded],
        )

    def conclude(self, seen: Observed[Friction | None], environment: Environment) -> Verdict:
        sessions = [friction for _session, friction in seen if friction]
        if not sessions:
            return Verdict(judged=False, reason=no_tools_used(headcount(seen)))
        failures = sum(friction.failures for friction in sessions)
        attributable = sum(friction.attributable for friction in sessions)
        note = _(
            "The logs show {failures:failed call|failed calls} in all: {plain} in the course of "
            "normal work (failed tests, edits turned down, mistyped calls) and {attributable} for "
            "other reasons. In {unrecovered} of all these cases, that tool had no success in the "
            "next {calls} calls.",
            failures=failures,
            plain=failures - attributable,
            attributable=attributable,
            unrecovered=sum(friction.unrecovered for friction in sessions),
            calls=RECOVERY_CALLS,
        )
        return Verdict(
            signals=[friction.signal for friction in sessions if friction.signal],
            reason=_(
                "No session had {threshold} or more edits turned down by the edit tool. The most "
                "was {peak}, in {sessions:session|sessions} checked.",
                sessions=headcount(pair for pair in seen if pair[1]),
                peak=max(friction.guarded for friction in sessions),
                threshold=self.min_count,
            ),
            notes=[note] if failures else [],
        )
