from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator
from clinic.indicators.costs import severity_of
from clinic.money.attribution import Part
from clinic.money.prices import output_usd
from clinic.records import Feed, Purpose, Request, Session
from clinic.report import Basis, Cost, Evidence


class HeavyContext(SessionIndicator, frozen=True):
    """At least `min_requests` requests of a session carry over `max_tokens` tokens of context.

    Why: each step then costs several times what it did at the start, and some models charge a
    higher rate as well.

    Guards: the cost is only that of the part above the limit, without the premium of cache
    rebuilds. It is a ceiling on the saving.

    False alarms: work that needs that much in view at once.

    Remedy: compact sooner, or start a new session for each task.
    """

    id = "C9"
    title = N_("Heavy context")
    needs = frozenset({Feed.USAGE})

    max_tokens: Count = 150_000
    min_requests: Count = 10

    def observe(self, session: Session) -> Check:
        requests = [r for r in session.own(Request) if r.purpose is Purpose.REPLY]
        heavy = [request for request in requests if request.context > self.max_tokens]
        if len(heavy) < self.min_requests:
            return Check(len(heavy))
        rates = [(r.usd - output_usd(r) - r.rebuild_usd) / r.context for r in heavy]
        excess = [request.context - self.max_tokens for request in heavy]
        cost = Cost(
            basis=Basis.BOUND,
            method=_("the part of the context above the limit; a ceiling on the saving"),
            usd=sum(rate * tokens for rate, tokens in zip(rates, excess, strict=True)) or None,
            tokens=sum(excess),
        )
        largest = max(heavy, key=lambda request: request.context)
        signal = self.signal(
            [session],
            key=session.id,
            subject=session.id,
            severity=severity_of(cost),
            summary=_(
                "{count} of {requests} requests (limit {limit}) carried over {tokens} tokens of "
                "context, up to {largest}; they took {share:.0%} of the session's input.",
                count=len(heavy),
                requests=len(requests),
                limit=self.min_requests,
                tokens=self.max_tokens,
                largest=largest.context,
                share=sum(r.context for r in heavy) / sum(r.context for r in requests),
            ),
            caveat=_(
                "Compacting sooner has a price too, and the work may have needed the history."
            ),
            evidence=(
                Evidence(locator, _("{tokens} tokens of context", tokens=tokens))
                for locator, tokens in {r.locator: r.context for r in (largest, heavy[0])}.items()
            ),
            cost=cost,
            draws_on=(Part.TOOL_RESULTS, Part.CONVERSATION),
            facts={
                "first_context": requests[0].context,
                "contexts": [request.context for request in heavy],
                "limit": self.max_tokens,
            },
        )
        return Check(len(heavy), [signal])

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "In any of {sessions:session|sessions}, at most {peak} requests carried over {tokens} "
            "tokens (limit {limit}).",
            sessions=sessions,
            peak=peak,
            tokens=self.max_tokens,
            limit=self.min_requests,
        )
