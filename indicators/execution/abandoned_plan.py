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
                "Suspected: the last plan has {items:item|items}, none done, and {calls} calls "
                "followed without an update (the threshold is {limit}).",
                items=plan.items,
                calls=calls,
                limit=self.min_calls,
            ),
            caveat=_("The work may be done but not ticked off, or still under way."),
            evidence=[Evidence(plan.locator, _("the last state of the plan"))],
        )
        return Check(calls, [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "In {sessions:session|sessions} with a plan, at most {peak} calls follow a last plan "
            "with nothing done (the threshold is {limit}).",
            sessions=sessions,
            peak=peak,
            limit=self.min_calls,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "None of {sessions:session|sessions} has a plan that can be read.", sessions=sessions
        )
