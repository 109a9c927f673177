from collections import Counter

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Environment,
    Indicator,
    Observed,
    Share,
    Signal,
    Verdict,
    by_harness,
    headcount,
)
from clinic.indicators.costs import severity_of
from clinic.indicators.wording import listing
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Request, Role
from clinic.report import Basis, Confidence, Cost, Evidence


class SubagentOverhead(Indicator[str], frozen=True):
    """Subagents use over `max_share` of all the tokens of an agent.

    Why: each one builds a context of its own from nothing, often on the most expensive model.

    Guards: warm-up agents and reviewers do not count as subagents. A single scripted run is
    not judged. The finding shows the models and the cost, and is at most medium.

    False alarms: delegation is often right, since it keeps the main context small.

    Remedy: give subagents a cheaper model.
    """

    id = "A4"
    title = N_("Subagent overhead")
    headline = N_("Subagents use a large share of your tokens")
    needs = frozenset({LogFeature.USAGE})
    roles = tuple(Role)
    is_rated = False
    target = "cost_per_prompt"

    max_share: Share = 0.4

    def observe(self, session: PricedSession) -> str:
        """The locator of the session's first request."""
        requests = session.own(Request)
        return requests[0].locator if requests else ""

    def conclude(self, seen: Observed[str], environment: Environment) -> Verdict:
        signals, shares = [], []
        for harness, sessions in by_harness(seen).items():
            total = sum(session.tokens for session, _locator in sessions)
            subagents = [
                (s, locator) for s, locator in sessions if s.role is Role.SUBAGENT and s.tokens
            ]
            mains = [s for s, _locator in sessions if s.role is Role.MAIN and s.tokens]
            # Subagents' logs read without their callers' say nothing of the proportion, and one
            # run of a script nothing of a habit.
            if len(mains) > 1 or (mains and not mains[0].scripted):
                shares.append(sum(session.tokens for session, _locator in subagents) / total)
                if shares[-1] > self.max_share:
                    signals.append(self._signal(environment.title(harness), subagents, total))
        if not shares and any(session.scripted and session.tokens for session, _locator in seen):
            return Verdict(
                judged=False,
                reason=_("These logs hold only 1 run of a script, and it takes 2 to show a habit."),
            )
        if not shares:
            reason = _(
                "The {sessions:session|sessions} read include no session of your own with "
                "token counts to compare with.",
                sessions=headcount(seen),
            )
            return Verdict(judged=False, reason=reason)
        reason = _(
            "Subagents did not use over {threshold:.0%} of any agent's tokens. The most was "
            "{share:.0%}.",
            share=max(shares),
            threshold=self.max_share,
        )
        auxiliary = sum(session.role is Role.AUXILIARY for session, _locator in seen)
        return Verdict(
            signals=signals, reason=reason, set_aside={_("warm-up agents and reviewers"): auxiliary}
        )

    def _signal(self, name: str, subagents: Observed[str], total: int) -> Signal:
        ranked = sorted(subagents, key=lambda pair: (-pair[0].cost_usd, -pair[0].tokens))
        sessions = [session for session, _locator in ranked]
        tokens = sum(session.tokens for session in sessions)
        models = Counter(model for session in sessions for model in session.models)
        cost = Cost(
            basis=Basis.MEASURED,
            method=_("all the requests of subagents"),
            usd=sum(session.cost_usd for session in sessions) or None,
            tokens=tokens,
        )
        return self.signal(
            sessions,
            key=sessions[0].harness,
            subject=name,
            severity=severity_of(cost),
            confidence=Confidence.MEDIUM,
            summary=_(
                "{count:subagent|subagents} used {share:.0%} of all {total} tokens. They ran "
                "on {models}.",
                count=len(sessions),
                share=tokens / total,
                total=total,
                models=listing(models),
            ),
            caveat=_(
                "Handing work to subagents is often right: it keeps the main conversation small."
            ),
            evidence=(
                Evidence(locator, _("a subagent that used {tokens} tokens", tokens=session.tokens))
                for session, locator in ranked
            ),
            cost=cost,
        )
