from collections import Counter

from clinic.i18n import N_, _
from clinic.indicators.base import Check, Count, SessionIndicator, Share, listing
from clinic.indicators.costs import carrying, dearest_first
from clinic.indicators.failures import describe, describe_failure, went_wrong
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Outcome, ToolCall
from clinic.report import Severity


class RepeatedFailure(SessionIndicator, frozen=True):
    """Over `max_share` of a session's calls fail, in a session of at least `min_calls` calls.

    Why: the agent is guessing, usually because it lacks one fact about the project or the machine.

    Guards: refused and cancelled calls are not the agent's failures, and are left out. A call whose
    outcome is not logged never counts as a failure, and a session is judged only if most of its
    outcomes are logged.

    False alarms: a session that probes on purpose, or that works through failing tests.

    Remedy: put the missing fact into the instruction file.
    """

    id = "E2"
    title = N_("Repeated failure")
    needs = frozenset({LogFeature.CALLS})

    max_share: Share = 0.3
    min_calls: Count = 10

    def observe(self, session: PricedSession) -> Check | None:
        everything = session.own(ToolCall)
        calls = [c for c in everything if c.outcome not in (Outcome.REFUSED, Outcome.CANCELLED)]
        unknown = sum(call.outcome is Outcome.UNKNOWN for call in calls)
        if len(calls) < self.min_calls:
            return None
        failures = list(filter(went_wrong, calls))
        share = len(failures) / len(calls)
        set_aside = {
            _("refused or cancelled calls"): len(everything) - len(calls),
            _("calls whose outcome is not logged"): unknown,
        }
        if share <= self.max_share:
            return None if 2 * unknown > len(calls) else Check(share, set_aside=set_aside)
        signal = self.signal(
            [session],
            severity=Severity.HIGH if share > 2 * self.max_share else Severity.MEDIUM,
            summary=_(
                "{count} of {calls} calls failed, {share:.0%} (limit {limit:.0%}): {which}.",
                count=len(failures),
                calls=len(calls),
                share=share,
                limit=self.max_share,
                which=listing(Counter(map(describe, failures))),
            ),
            caveat=_("Probing, and working through failing tests, fail on purpose."),
            evidence=dearest_first(session.bill, failures, describe_failure),
            cost=carrying(session.bill, failures),
            draws_on=(Part.TOOL_RESULTS,),
        )
        return Check(share, [signal], set_aside)

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "The highest failure rate in {sessions:session|sessions} is {peak:.0%} (limit "
            "{limit:.0%}).",
            sessions=sessions,
            peak=peak,
            limit=self.max_share,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _(
            "None of {sessions:session|sessions} has the {needed} calls, most with a logged "
            "outcome, that it takes to judge.",
            sessions=sessions,
            needed=self.min_calls,
        )
