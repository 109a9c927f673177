from collections import Counter

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Share,
    Signal,
    Verdict,
    by_harness,
)
from clinic.indicators.costs import requests_cost, severity_of
from clinic.indicators.responses import responses
from clinic.money.bill import Place, PricedSession
from clinic.records import Kind, LogFeature, ToolCall
from clinic.report import Evidence, SessionSummary


class PlanRequest(Struct, array_like=True):
    locator: str  # of its first call
    tools: list[str]
    usd: float
    context: int
    place: Place


class Planning(Struct, array_like=True):
    requests: list[PlanRequest]
    in_a_team: int  # such requests of a session whose list hands out a team's work
    is_team: bool


class PlanningFacts(Struct):
    requests: list[PlanRequest]
    has_teams: bool


class PlanOnlyRequests(Indicator[Planning, PlanningFacts], frozen=True):
    """Requests whose only calls read or update the agent's to-do list cost at least `min_share` of
    all that is spent with that agent, and there are at least `min_requests` of them.

    Why: ticking off an item sends the whole conversation to the model, like any other request, and
    no work gets done.

    Guards: a request that also calls any other tool does not count. Nor do the sessions of a team
    of agents, where the list hands out the work. There is one finding for each agent.

    False alarms: you may like to watch the list, and on a long task it may keep the agent on track.

    Remedy: switch the to-do tools off, or have the agent update the list along with its next call.
    """

    id = "C11"
    title = N_("Plan-only requests")
    headline = N_("{agent} spends requests just updating its to-do list")
    needs = frozenset({LogFeature.CALLS, LogFeature.USAGE})
    is_rated = False
    target = "cost_per_prompt"

    min_share: Share = 0.02
    min_requests: Count = 10

    def observe(self, session: PricedSession) -> Planning:
        bill = session.bill
        plans = any(call.kind is Kind.PLAN for call in session.own(ToolCall))
        found = [
            PlanRequest(
                calls[0].locator,
                sorted({call.name for call in calls}),
                bill.charge(request).usd,
                request.context,
                bill.place(request),
            )
            for request, calls, _turn in (responses(session) if plans else ())
            if calls and all(call.kind is Kind.PLAN for call in calls)
        ]
        return Planning([], len(found), True) if session.teams else Planning(found, 0, False)

    def conclude(
        self, seen: Observed[Planning], environment: Environment
    ) -> Verdict[PlanningFacts]:
        total_usd = sum(session.cost_usd for session, _planning in seen)
        signals, peak = [], (0.0, 0)
        for own in by_harness(seen).values():
            requests = [request for _session, planning in own for request in planning.requests]
            spent = sum(session.cost_usd for session, _planning in own)
            share = sum(request.usd for request in requests) / spent if spent else 0
            peak = max(peak, (share, len(requests)))
            if share >= self.min_share and len(requests) >= self.min_requests:
                signals.append(self._signal(own, share, total_usd, environment))
        if peak[1] and not total_usd:
            reason = _(
                "The price of these models is not known, so neither is the share that the to-do "
                "list cost."
            )
            return Verdict(judged=False, reason=reason)
        in_teams = _("to-do list updates in teams of agents, where the list hands out the work")
        return Verdict(
            signals=signals,
            reason=_(
                "{count:request|requests} did nothing but update the to-do list, which is at most "
                "{share:.1%} of what an agent cost. The threshold is {needed} requests and "
                "{min_share:.0%}.",
                count=peak[1],
                share=peak[0],
                needed=self.min_requests,
                min_share=self.min_share,
            ),
            set_aside={in_teams: sum(planning.in_a_team for _session, planning in seen)},
        )

    def _signal(
        self,
        seen: list[tuple[SessionSummary, Planning]],
        share: float,
        total_usd: float,
        environment: Environment,
    ) -> Signal[PlanningFacts]:
        harness = environment.title(seen[0][0].harness)
        requests = [request for _session, planning in seen for request in planning.requests]
        requests.sort(key=lambda request: -request.usd)
        cost = requests_cost(sum(r.context for r in requests), sum(r.usd for r in requests))
        tools = Counter(tool for request in requests for tool in request.tools)
        return self.signal(
            [session for session, planning in seen if planning.requests],
            key=seen[0][0].harness,
            subject=harness,
            severity=severity_of(cost, of_total=total_usd),
            summary=_(
                "{count} of {total} requests called nothing but the tools that keep a plan or "
                "to-do list ({tools}). They make up {share:.1%} of what {harness} cost.",
                count=len(requests),
                total=sum(session.requests for session, _planning in seen),
                tools=", ".join(tool for tool, _count in tools.most_common()),
                share=share,
                harness=harness,
            ),
            caveat=_("The list shows you the agent's progress, and may keep it on track."),
            evidence=map(_evidence, requests),
            cost=cost,
            facts=PlanningFacts(requests, any(planning.is_team for _session, planning in seen)),
        )


def _evidence(request: PlanRequest) -> Evidence:
    note = _(
        "only {tools}, in a request of {tokens} tokens",
        tools=", ".join(request.tools),
        tokens=request.context,
    )
    return Evidence(request.locator, note)
