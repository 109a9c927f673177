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
    add_counts,
    by_harness,
    headcount,
)
from clinic.indicators.costs import severity_of
from clinic.indicators.wording import listing
from clinic.money.bill import PricedSession
from clinic.records import AuxiliaryRequest, LogFeature, Purpose, Request, Role
from clinic.report import Basis, Cost, Evidence

_LABELS = {
    Purpose.TITLE: N_("titles"),
    Purpose.SEARCH: N_("searches"),
    Purpose.REVIEW: N_("reviews"),
}


class SideRequests(Struct, array_like=True):
    locator: str
    counts: dict[str, int]
    tokens: int
    usd: float
    unlogged: int
    max_output: int  # of those whose usage is not logged


class SideRequestFacts(Struct):
    counts: dict[str, int]  # by purpose


class AuxiliaryRequests(Indicator[SideRequests | None, SideRequestFacts], frozen=True):
    """An agent makes at least `min_count` requests of its own for titles, searches or reviews.

    Why: they are billed, yet appear in no conversation.

    Guards: where their usage is not logged, the finding gives the most output that they were
    allowed, calls it a bound, and leaves it out of the totals.

    False alarms: they are usually cheap, and reviews are a safeguard.

    Remedy: switch off title requests if the titles go unread.
    """

    id = "A5"
    title = N_("Background requests")
    headline = N_("{agent} makes many requests in the background")
    needs = frozenset({LogFeature.AUXILIARY})
    roles = tuple(Role)
    is_pooled = True
    none_is_clear = True

    min_count: Count = 20

    def observe(self, session: PricedSession) -> SideRequests | None:
        logged = [request for request in session.own(Request) if request.purpose in _LABELS]
        unlogged = [
            request for request in session.own(AuxiliaryRequest) if request.purpose in _LABELS
        ]
        requests: list[Request | AuxiliaryRequest] = [*logged, *unlogged]
        if not requests:
            return None
        return SideRequests(
            locator=requests[-1].locator,
            counts=Counter(request.purpose.value for request in requests),
            tokens=sum(request.context + request.output for request in logged),
            usd=sum(charge.usd for charge in session.bill.charges(logged)),
            unlogged=len(unlogged),
            max_output=sum(request.max_tokens or 0 for request in unlogged),
        )

    def conclude(
        self, seen: Observed[SideRequests | None], environment: Environment
    ) -> Verdict[SideRequestFacts]:
        signals, peak = [], 0
        for harness, group in by_harness([(s, side) for s, side in seen if side]).items():
            counts = add_counts(side.counts for _session, side in group)
            peak = max(peak, counts.total())
            if counts.total() >= self.min_count:
                sessions = headcount(pair for pair in seen if pair[0].harness == harness)
                signals.append(self._signal(environment.title(harness), group, sessions))
        reason = _(
            "No agent made {threshold} or more background requests for titles, searches or "
            "reviews. The most was {peak}, in {sessions:session|sessions} checked.",
            sessions=headcount(seen),
            peak=peak,
            threshold=self.min_count,
        )
        return Verdict(signals=signals, reason=reason)

    def _signal(
        self, name: str, group: Observed[SideRequests], sessions: int
    ) -> Signal[SideRequestFacts]:
        sides = sorted((side for _s, side in group), key=lambda side: (-side.usd, -side.max_output))
        counts = add_counts(side.counts for side in sides)
        cost = _cost(sides)
        summary = _(
            "The agent made {count} requests in the background in {sessions:session|sessions}, "
            "for {which}.",
            count=counts.total(),
            sessions=sessions,
            which=_listing(counts),
        )
        if unlogged := sum(side.unlogged for side in sides):
            summary = _(
                "{summary} The totals leave out {unlogged} of them, whose tokens are not logged.",
                summary=summary,
                unlogged=unlogged,
            )
        return self.signal(
            [session for session, _side in group],
            key=group[0][0].harness,
            subject=name,
            severity=severity_of(cost),
            summary=summary,
            caveat=_("They are usually cheap, and reviews are a safeguard."),
            evidence=(Evidence(side.locator, _listing(side.counts)) for side in sides),
            cost=cost,
            facts=SideRequestFacts(counts),
        )


def _listing(counts: dict[str, int]) -> str:
    return listing({_(_LABELS[Purpose(purpose)]): count for purpose, count in counts.items()})


def _cost(sides: list[SideRequests]) -> Cost | None:
    if tokens := sum(side.tokens for side in sides):
        usd = sum(side.usd for side in sides) or None
        return Cost(
            basis=Basis.MEASURED,
            method=_("only those whose tokens are logged"),
            usd=usd,
            tokens=tokens,
        )
    if bound := sum(side.max_output for side in sides):
        method = _("the most output that they were allowed; their input is not known")
        return Cost(basis=Basis.BOUND, method=method, tokens=bound)
    return None
