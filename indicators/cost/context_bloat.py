from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, Factor, SessionIndicator, Share
from clinic.indicators.costs import ContextFacts, severity_of
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Purpose, Request
from clinic.report import Basis, Cost, Evidence


class ContextBloat(SessionIndicator[ContextFacts], frozen=True):
    """In a session of at least `min_requests` requests, the last one's context is over `min_growth`
    times the first one's, and less than `max_cache_share` of the input came from the cache.

    Why: a growing context that is not cached is paid for in full at every request.

    Guards: context is all that a request sends, cached or not. Compaction requests and failed
    attempts are left out.

    False alarms: a provider or gateway that caches but does not report it.

    Remedy: find out why the cache is not used, and compact sooner.
    """

    id = "C2"
    title = N_("Context bloat")
    headline = N_("Conversations grow large, and are hardly cached")
    needs = frozenset({LogFeature.USAGE})

    min_growth: Factor = 10
    max_cache_share: Share = 0.3
    min_requests: Count = 8

    def observe(self, session: PricedSession) -> Check[ContextFacts] | None:
        requests = [r for r in session.own(Request) if r.purpose is Purpose.REPLY and r.context]
        if len(requests) < self.min_requests:
            return None
        first, last = requests[0], requests[-1]
        growth = last.context / first.context
        total = sum(request.context for request in requests)
        cached = sum(request.cache_read for request in requests)
        if growth <= self.min_growth or cached / total >= self.max_cache_share:
            return Check(growth)
        charges = session.bill.charges(requests)
        cost = Cost(
            basis=Basis.MEASURED,
            method=_("all input that was not read from the cache"),
            usd=sum(charge.fresh_usd for charge in charges) or None,
            tokens=total - cached,
        )
        signal = self.signal(
            [session],
            severity=severity_of(cost),
            summary=_(
                "The conversation grew to {growth:.1f}× its first size over {requests} "
                "requests. The cache held {share:.0%} of what was sent, and the rest was paid for "
                "in full.",
                growth=growth,
                requests=len(requests),
                share=cached / total,
            ),
            caveat=_("The provider may not cache, or may not report that it does."),
            evidence=[
                Evidence(last.locator, _("last request: {tokens} tokens", tokens=last.context)),
                Evidence(first.locator, _("first request: {tokens} tokens", tokens=first.context)),
            ],
            cost=cost,
            facts=ContextFacts(first.context * self.min_growth),
        )
        return Check(growth, [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No conversation both grew to over {threshold}× its first size and got under "
            "{share:.0%} of it from the cache. The most growth was {peak:.1f}×, in "
            "{sessions:session|sessions} checked.",
            sessions=sessions,
            threshold=self.min_growth,
            share=self.max_cache_share,
            peak=peak,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "The {sessions:session|sessions} read had too few requests to judge; it takes"
            " {needed} in one session.",
            sessions=sessions,
            needed=self.min_requests,
        )
