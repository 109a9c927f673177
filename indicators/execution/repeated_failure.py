from collections import Counter

from clinic.i18n import N_, _
from clinic.indicators.base import ALL_BUT_POLLS, Check, Count, SessionIndicator, Share
from clinic.indicators.detours import cost_of, detours_of
from clinic.indicators.failures import as_a_floor, describe, describe_failure, hedged, is_suspect
from clinic.indicators.wording import listing, worker
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Outcome, ToolCall
from clinic.report import Confidence, Evidence, Severity


class RepeatedFailure(SessionIndicator, frozen=True):
    """Over `max_share` of a session's calls fail, in a session of at least `min_calls` calls.

    Why: the agent is guessing, usually because it lacks one fact about the project or the machine.

    Guards: refused and cancelled calls are not the agent's failures, and are left out. Where an
    exit code is lost, output that ends in an error counts as a suspected failure.

    False alarms: a session that probes on purpose, or that works through failing tests.

    Remedy: put the missing fact into the instruction file.
    """

    id = "E2"
    title = N_("Repeated failure")
    headline = N_("Many of a session's tool calls fail")
    needs = frozenset({LogFeature.CALLS})
    needs_outcomes = ALL_BUT_POLLS
    precedence = 1

    max_share: Share = 0.3
    min_calls: Count = 10

    def observe(self, session: PricedSession) -> Check | None:
        everything = session.own(ToolCall)
        calls = [c for c in everything if c.outcome not in (Outcome.REFUSED, Outcome.CANCELLED)]
        if len(calls) < self.min_calls:
            return None
        detours = detours_of(session)
        failures = detours.failures
        share = len(failures) / len(calls)
        set_aside = {_("refused or cancelled calls"): len(everything) - len(calls)}
        if share <= self.max_share:
            return Check(share, set_aside=set_aside)
        suspected = sum(map(is_suspect, failures))
        proven = (len(failures) - suspected) / len(calls)
        summary = _(
            "{count} of {worker}'s {calls} tool calls failed, which is {share:.0%} (the "
            "threshold is {threshold:.0%}): {which}.",
            count=len(failures),
            calls=len(calls),
            worker=worker(session),
            share=share,
            threshold=self.max_share,
            which=listing(Counter(map(describe, failures))),
        )
        signal = self.signal(
            [session],
            severity=Severity.HIGH if proven > 2 * self.max_share else Severity.MEDIUM,
            confidence=Confidence.HIGH if proven > self.max_share else Confidence.MEDIUM,
            summary=hedged(as_a_floor(summary, session.own(ToolCall)), suspected, len(failures)),
            caveat=_(
                "Calls also fail when the agent tries things out or works through failing tests."
            ),
            evidence=(Evidence(call.locator, describe_failure(call)) for call in failures),
            cost=cost_of([detours.waste(session.bill, failures)]),
            calls=[call.locator for call in failures],
        )
        return Check(share, [signal], set_aside)

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "At worst, {peak:.0%} of a session's tool calls failed ({sessions:session|sessions} "
            "checked; the threshold is {threshold:.0%}).",
            sessions=sessions,
            peak=peak,
            threshold=self.max_share,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "It takes a session with {needed} tool calls to tell, and the "
            "{sessions:session|sessions} read had fewer.",
            sessions=sessions,
            needed=self.min_calls,
        )
