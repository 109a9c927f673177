from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator
from clinic.records import Kind, LogFeature, Plan, Session, ToolCall
from clinic.report import Confidence, Evidence, Severity


class AbandonedPlan(SessionIndicator, frozen=True):
    """A session's last plan has items, none of them done, and at least `min_calls` calls follow it.

    Why: the plan no longer says what is left, so steps get dropped unnoticed.

    Guards: a plan that cannot be read is not judged. Calls that plan or wait do not count.

    False alarms: the work was done but not ticked off, or the session is still running.

    Remedy: check the open items, and tell the agent to keep its plan current.
    """

    id = "E4"
    title = N_("Abandoned plan")
    headline = N_("{agent} makes a plan, then leaves it")
    needs = frozenset({LogFeature.PLANS})

    min_calls: Count = 5

    def observe(self, session: Session) -> Check | None:
        plans = session.own(Plan)
        if not plans or plans[-1].items is None:
            return None
        plan = plans[-1]
        if plan.done or not plan.items:
            return Check(0)
        calls = 0
        for event in reversed(session.own_events):
            if event is plan:
                break
            calls += type(event) is ToolCall and event.kind not in (Kind.PLAN, Kind.POLL)
        if calls < self.min_calls:
            return Check(calls)
        signal = self.signal(
            [session],
            severity=Severity.LOW,
            confidence=Confidence.MEDIUM,
            summary=_(
                "The agent may have left its plan unfinished: it has {items:item|items}, none "
                "marked as done, and {calls} tool calls followed without an update (the threshold "
                "is {threshold}).",
                items=plan.items,
                calls=calls,
                threshold=self.min_calls,
            ),
            caveat=_("The work may be done but not ticked off, or still under way."),
            evidence=[Evidence(plan.locator, _("the last state of the plan"))],
        )
        return Check(calls, [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No session went on for {threshold} tool calls or more after a plan with nothing "
            "marked as done. The most was {peak}, in {sessions:session|sessions} with a plan.",
            sessions=sessions,
            peak=peak,
            threshold=self.min_calls,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "No plan could be read in the {sessions:session|sessions} checked.", sessions=sessions
        )
