from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    by_harness,
    headcount,
)
from clinic.indicators.costs import ContextFacts, severity_of
from clinic.money.bill import PricedSession
from clinic.provenance import own
from clinic.records import LogFeature, Purpose, Request
from clinic.report import Basis, Cost, Evidence


class HeavyRequests(Struct, array_like=True):
    """A session's requests above the threshold."""

    contexts: list[int]
    largest: str  # its locator
    usd: float
    excess_usd: float


class HeavyContext(Indicator[HeavyRequests | None, ContextFacts], frozen=True):
    """At least `min_requests` requests of a session send over `max_tokens` tokens of context.

    Why: each step then costs several times what it did at the start, and some models charge a
    higher rate as well.

    Guards: it is a habit with one remedy, so an agent's sessions make one finding. The cost is
    only that of the part above the threshold, without what lost caches cost. It is not what
    compacting saves: a summary drops more than that, and has a price of its own.

    False alarms: work that needs that much in view at once.

    Remedy: compact sooner, or start a new session for each task.
    """

    id = "C9"
    title = N_("Heavy context")
    headline = N_("Long conversations make every request expensive")
    needs = frozenset({LogFeature.USAGE})
    target = "cost_per_request"
    none_is_clear = True

    max_tokens: Count = 150_000
    min_requests: Count = 10

    def observe(self, session: PricedSession) -> HeavyRequests | None:
        requests = [r for r in session.own(Request) if r.purpose is Purpose.REPLY]
        heavy = [request for request in requests if request.context > self.max_tokens]
        if not heavy:
            return None
        return HeavyRequests(
            contexts=[request.context for request in heavy],
            largest=max(heavy, key=lambda request: request.context).locator,
            usd=sum(charge.usd for charge in session.bill.charges(heavy)),
            excess_usd=sum(
                (r.usd - r.output_usd - r.rebuild_usd) * (1 - self.max_tokens / r.context)
                for r in session.bill.charges(heavy)
            ),
        )

    def conclude(
        self, seen: Observed[HeavyRequests | None], environment: Environment
    ) -> Verdict[ContextFacts]:
        signals = []
        for harness, sessions in by_harness(seen).items():
            loaded = ((session, load) for session, load in sessions if load)
            heavy = [pair for pair in loaded if len(pair[1].contexts) >= self.min_requests]
            if heavy:
                signals.append(self._signal(environment.title(harness), heavy, sessions))
        reason = _(
            "No session sent over {tokens} tokens in {threshold} requests or more. The most was "
            "{peak}, in {sessions:session|sessions} checked.",
            sessions=headcount(seen),
            peak=max((len(load.contexts) for _session, load in seen if load), default=0),
            tokens=self.max_tokens,
            threshold=self.min_requests,
        )
        return Verdict(signals=signals, reason=reason)

    def _signal(
        self, name: str, heavy: Observed[HeavyRequests], peers: Observed[HeavyRequests | None]
    ) -> Signal[ContextFacts]:
        heavy = sorted(heavy, key=lambda pair: (-pair[1].excess_usd, -len(pair[1].contexts)))
        loads = [load for _session, load in heavy]
        contexts = [context for load in loads for context in load.contexts]
        all_input = sum(session.tokens - session.output_tokens for session, _load in peers)
        cost = Cost(
            basis=Basis.ESTIMATED,
            method=_(
                "only the part of their context above {tokens} tokens; in all, those requests cost "
                "{whole:usd}",
                tokens=self.max_tokens,
                whole=sum(load.usd for load in loads),
            ),
            usd=sum(load.excess_usd for load in loads) or None,
            tokens=sum(contexts) - len(contexts) * self.max_tokens,
        )
        return self.signal(
            [session for session, _load in heavy],
            key=heavy[0][0].harness,
            subject=name,
            severity=severity_of(cost, of_total=sum(session.cost_usd for session, _load in peers)),
            summary=_(
                "Out of {sessions:session|sessions}, {count} kept a conversation of over {tokens} "
                "tokens for {least} requests or more, and each request sent all of it again. Those "
                "{requests} requests made up {share:.0%} of all the tokens that {agent} sent. The "
                "cost given is only for their part above that size.",
                least=self.min_requests,
                sessions=headcount(peers),
                count=len(loads),
                agent=own(name),
                tokens=self.max_tokens,
                requests=len(contexts),
                share=sum(contexts) / all_input,
            ),
            caveat=_(
                "Compacting sooner has a price too, and the work may have needed the history."
            ),
            evidence=(
                Evidence(
                    load.largest,
                    _(
                        "{tokens} tokens, the largest of {count:heavy request|heavy requests}",
                        tokens=max(load.contexts),
                        count=len(load.contexts),
                    ),
                )
                for load in loads
            ),
            cost=cost,
            facts=ContextFacts(self.max_tokens),
        )
