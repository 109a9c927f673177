from bisect import bisect_left
from statistics import median

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Factor,
    Indicator,
    Observed,
    Signal,
    Verdict,
    by_harness,
)
from clinic.indicators.costs import severity_of
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Purpose, Request, Role
from clinic.report import Basis, Confidence, Cost, Evidence, SessionSummary


class Output(Struct, array_like=True):
    tokens: int
    requests: int
    usd: float
    largest: list[tuple[str, int]]

    @property
    def per_request(self) -> float:
        return self.tokens / self.requests


class TokenBurn(Indicator[Output | None], frozen=True):
    """A session writes over `min_ratio` times as much per request as the median of the other main
    sessions of its agent, and at least `min_output_tokens` in all. It takes `min_sessions`
    sessions to tell.

    Why: output, reasoning included, is the most expensive kind of token.

    Guards: subagents and empty sessions are left out of the baseline; with too few main sessions
    the subagents are used too, and the finding says so. Sessions whose final output counts are
    mostly unlogged are neither judged nor part of the baseline.

    False alarms: a session whose job was to write a lot.

    Remedy: lower the reasoning effort, or use a smaller model, for work that does not need more.
    """

    id = "C1"
    title = N_("Fast token burn")
    headline = N_("Some sessions write far more than your usual ones")
    needs = frozenset({LogFeature.USAGE, LogFeature.FINAL_OUTPUT})

    min_ratio: Factor = 2
    min_output_tokens: Count = 20_000
    min_sessions: Count = 3

    def observe(self, session: PricedSession) -> Output | None:
        replies = [r for r in session.own(Request) if r.purpose is Purpose.REPLY]
        tokens = sum(request.output for request in replies)
        if not tokens:
            return None
        largest = sorted(replies, key=lambda request: -request.output)[:3]
        usd = sum(charge.output_usd for charge in session.bill.charges(replies))
        return Output(tokens, len(replies), usd, [(r.locator, r.output) for r in largest])

    def conclude(self, seen: Observed[Output | None], environment: Environment) -> Verdict:
        signals, ratios, most = [], [], 0
        needed = max(2, self.min_sessions)
        for sessions in by_harness(seen).values():
            everyone = [(session, output) for session, output in sessions if output]
            main = [pair for pair in everyone if pair[0].role is Role.MAIN]
            pool = main if len(main) >= needed else everyone
            most = max(most, len(pool))
            if len(pool) < needed:
                continue
            rates = sorted(output.per_request for _session, output in pool)
            for session, output in main:
                baseline = _median_without(rates, output.per_request)
                ratios.append(output.per_request / baseline)
                if ratios[-1] > self.min_ratio and output.tokens >= self.min_output_tokens:
                    signals.append(
                        self._signal(session, output, baseline, len(pool) - 1, pool is main)
                    )
        if not ratios:
            reason = _(
                "It takes {needed} sessions with one agent to know what is usual for you, which is "
                "{more} more than these logs have.",
                needed=needed,
                more=max(1, needed - most),
            )
            return Verdict(judged=False, reason=reason)
        reason = _(
            "In no session did the model write both over {threshold}× the usual per request and "
            "{tokens} tokens in all. The highest was {peak:.1f}×, in {sessions:session|sessions} "
            "checked.",
            sessions=len(ratios),
            threshold=self.min_ratio,
            tokens=self.min_output_tokens,
            peak=max(ratios),
        )
        return Verdict(signals=signals, reason=reason)

    def _signal(
        self, session: SessionSummary, output: Output, baseline: float, others: int, all_main: bool
    ) -> Signal:
        share_above = 1 - baseline / output.per_request
        cost = Cost(
            basis=Basis.BOUND,
            method=_("what the model wrote beyond its usual amount"),
            usd=output.usd * share_above or None,
            tokens=round(output.tokens * share_above),
        )
        return self.signal(
            [session],
            severity=severity_of(cost),
            confidence=Confidence.MEDIUM,
            summary=_(
                "The model wrote {rate} tokens per request over {requests:request|requests}. "
                "That is {ratio:.1f}× what is usual in {others:other session|other sessions}.",
                rate=round(output.per_request),
                requests=output.requests,
                ratio=output.per_request / baseline,
                others=others,
            ),
            caveat=_("Much output need not be waste: the task may have called for it.")
            if all_main
            else _(
                "Much output need not be waste. You have few sessions, so this one was "
                "compared with subagents too."
            ),
            evidence=(
                Evidence(locator, _("the model wrote {tokens} tokens here", tokens=tokens))
                for locator, tokens in output.largest
            ),
            cost=cost,
        )


def _median_without(ordered: list[float], value: float) -> float:
    """The median of a sorted list less one of its values, without copying it."""
    skipped, size = bisect_left(ordered, value), len(ordered) - 1
    return median(ordered[i + (i >= skipped)] for i in ((size - 1) // 2, size // 2))
