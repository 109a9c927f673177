from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import Count, Environment, Indicator, Observed, Signal, Verdict, listing
from clinic.indicators.costs import carrying
from clinic.indicators.failures import (
    RECOVERY_CALLS,
    describe,
    is_attributable,
    recovery,
    went_wrong,
)
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.records import Guard, LogFeature, Outcome, ToolCall
from clinic.report import Evidence, Severity

_LABELS = {
    Guard.UNREAD: N_("file not read first"),
    Guard.STALE: N_("file changed since it was read"),
    Guard.NO_MATCH: N_("text did not match"),
}


class Friction(Struct, array_like=True):
    guarded: int
    failures: int
    attributable: int
    unrecovered: int
    signal: Signal | None


class GuardFriction(Indicator[Friction | None], frozen=True):
    """At least `min_count` calls in a session are stopped by a tool's own guard: an unread file, a
    stale file, or text that does not match.

    Why: each costs a request or two, and many of one kind have one cause, such as a formatter that
    rewrites files behind the agent's back.

    Guards: always low, since the guard did its job. The report also splits all failures into the
    self-explaining and the attributable, and counts those that the agent did not recover from.

    False alarms: a long session collects a few by chance.

    Remedy: tell the agent to read a file again after anything else has changed it.
    """

    id = "E6"
    title = N_("Guard friction")
    needs = frozenset({LogFeature.CALLS})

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
                "{count} of {calls} calls (limit {limit}) were stopped by a tool's own guard: "
                "{kinds}.",
                count=len(guarded),
                calls=len(session.own(ToolCall)),
                limit=self.min_count,
                kinds=listing(Counter(_(_LABELS[kind]) for kind in kinds)),
            ),
            caveat=_("The guards did their job, and the agent usually recovers at once."),
            evidence=(
                Evidence(call.locator, f"{describe(call)}: {_(_LABELS[kind])}")
                for call, kind in zip(guarded, kinds, strict=True)
            ),
            cost=carrying(session.bill, guarded),
            draws_on=(Part.TOOL_RESULTS,),
        )

    def conclude(self, seen: Observed[Friction | None], environment: Environment) -> Verdict:
        sessions = [friction for _session, friction in seen if friction]
        if not sessions:
            reason = _("None of {sessions:session|sessions} made a tool call.", sessions=len(seen))
            return Verdict(judged=False, reason=reason)
        failures = sum(friction.failures for friction in sessions)
        attributable = sum(friction.attributable for friction in sessions)
        note = _(
            "Of {failures:failure|failures} in all, {plain} explained themselves (guards, red "
            "tests, malformed calls) and {attributable} lie with the project or the machine. "
            "In {unrecovered} cases the tool had no success in the next {calls} calls.",
            failures=failures,
            plain=failures - attributable,
            attributable=attributable,
            unrecovered=sum(friction.unrecovered for friction in sessions),
            calls=RECOVERY_CALLS,
        )
        return Verdict(
            signals=[friction.signal for friction in sessions if friction.signal],
            reason=_(
                "In any of {sessions:session|sessions}, at most {peak} calls were stopped by a "
                "guard (limit {limit}).",
                sessions=len(sessions),
                peak=max(friction.guarded for friction in sessions),
                limit=self.min_count,
            ),
            notes=[note] if failures else [],
        )
