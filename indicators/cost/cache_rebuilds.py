from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Count,
    Environment,
    Factor,
    Indicator,
    Observed,
    Share,
    Signal,
    Verdict,
    add_counts,
    by_harness,
    group_by,
    headcount,
)
from clinic.indicators.cost.cache_causes import (
    ANYTHING,
    PROMPT,
    SKILL,
    Caching,
    Cause,
    Rebuild,
    caching_of,
)
from clinic.indicators.costs import severity_of
from clinic.indicators.wording import listing
from clinic.money.bill import PricedSession
from clinic.records import LogFeature, Request, Role
from clinic.report import Basis, Confidence, Cost, Evidence, SessionSummary, Severity

_LABELS = {
    Cause.IDLE: N_("idle past the cache's lifetime"),
    Cause.APPROVAL: N_("waiting for approval past the cache's lifetime"),
    Cause.MODEL_SWITCH: N_("model switch"),
    Cause.EFFORT_CHANGE: N_("change of effort or speed"),
    Cause.LIFETIME_CHANGE: N_("change of the cache's lifetime"),
    Cause.TOOL_CHANGE: N_("tool change"),
    Cause.SYSTEM_CHANGE: N_("change to the system prompt"),
    Cause.HISTORY_CHANGE: N_("change to earlier messages"),
    Cause.COMPACTION: N_("compaction"),
    Cause.UNKNOWN: N_("no cause in the log"),
}
_EXPLANATIONS = {
    Cause.IDLE: N_("Each came after a pause that was longer than the cache lasts."),
    Cause.APPROVAL: N_(
        "Each came after a wait for your approval that was longer than the cache lasts."
    ),
    Cause.MODEL_SWITCH: N_("Each came after a switch of model."),
    Cause.EFFORT_CHANGE: N_("Each came after a change of reasoning effort or speed."),
    Cause.LIFETIME_CHANGE: N_("Each came with a change in how long the cache is kept."),
    Cause.TOOL_CHANGE: N_("Each came after the list of tools changed."),
    Cause.SYSTEM_CHANGE: N_("Each came after the system prompt changed."),
    Cause.HISTORY_CHANGE: N_("Each came after earlier messages changed."),
    Cause.COMPACTION: N_(
        "Each came after the conversation was compacted. The new summary is not counted."
    ),
    Cause.UNKNOWN: N_("The log does not show why."),
}
_CAVEATS = {
    Cause.IDLE: N_(
        "Pauses are part of work: you take a break, or the agent waits for you or for a subagent."
    ),
    Cause.APPROVAL: N_("The wait may be an estimate, and the call may have deserved a look."),
    Cause.MODEL_SWITCH: N_("The other model may have been worth it."),
    Cause.EFFORT_CHANGE: N_("The other setting may have been worth it."),
    Cause.LIFETIME_CHANGE: N_(
        "The agent can change it by itself, as when your plan's quota runs out."
    ),
    Cause.TOOL_CHANGE: N_("The new tools may have been needed."),
    Cause.SYSTEM_CHANGE: N_("The provider says that it changed, but not who changed it."),
    Cause.HISTORY_CHANGE: N_("The provider says that it changed, but not who changed it."),
    Cause.COMPACTION: N_("Compacting makes every later request cheaper."),
    Cause.SUSPECTED: N_("This is a pattern, and no proof of the cause."),
    Cause.UNKNOWN: N_(
        "The agent may have rewritten earlier messages, or the provider dropped the cache; no "
        "setting prevents either."
    ),
}
_EVENTS = {PROMPT: N_("a new prompt"), SKILL: N_("loading a skill")}

Found = list[tuple[SessionSummary, Rebuild]]


class _Suspect(Struct):
    """An event that unexplained rebuilds follow unusually often."""

    event: str
    hits: int
    chances: int
    other_hits: int
    other_chances: int

    @property
    def rate(self) -> float:
        return self.hits / self.chances

    @property
    def usual_rate(self) -> float:
        return self.other_hits / self.other_chances

    @property
    def label(self) -> str:
        if self.event in _EVENTS:
            return _(_EVENTS[self.event])
        return _("a call to {tool}", tool=self.event)


class RebuildFacts(Struct):
    cause: Cause
    rebuilds: list[Rebuild]
    latest_lifetime: int


class CacheRebuilds(Indicator[Caching | None, RebuildFacts], frozen=True):
    """A request pays again for at least `min_tokens` tokens that the one before it had cached, and
    that happens at least `min_count` times in all.

    Why: writing to the cache costs over ten times as much as reading from it, and a rebuild writes
    the whole context again.

    Guards: only sessions in which the provider caches at all are judged. The cost is the extra
    over a cache read, not the whole request, and after a summary only the start-up context counts.
    There is a finding for each cause: the one that the provider states, a break or a wait for
    approval past that provider's own lifetime, a change of model, effort, lifetime or tools,
    compaction, or unknown. Another event, such as loading a skill, is a suspected cause only if at
    least `min_occasions` rebuilds follow it, at `min_lift` times the rate of other requests. A
    cause with less than `min_share` of the rebuilt tokens is only counted.

    False alarms: most causes are inferred from what came just before. Where the provider reports
    no cache writes, only what the previous request read is known to be cached.

    Remedy: for idleness, a longer cache lifetime if it pays, or a new session after a break. Change
    models, effort and tools between sessions rather than within one.
    """

    id = "C8"
    title = N_("Cache rebuilds")
    headline = N_("The cache is lost, and the conversation is paid for again")
    needs = frozenset({LogFeature.USAGE})
    target = "cache_rebuild_share"
    later_thresholds = ("min_occasions", "min_lift")

    min_tokens: Count = 10_000
    min_count: Count = 3
    min_share: Share = 0.05
    min_occasions: Count = 10
    min_lift: Factor = 5

    def observe(self, session: PricedSession) -> Caching | None:
        if not any(request.cache_read or request.cache_write for request in session.own(Request)):
            return None
        return caching_of(session, self.min_tokens)

    def conclude(
        self, seen: Observed[Caching | None], environment: Environment
    ) -> Verdict[RebuildFacts]:
        cached = [(session, caching) for session, caching in seen if caching]
        if not cached:
            reason = _(
                "No cache was used in the {sessions:session|sessions} read.",
                sessions=headcount(seen),
            )
            return Verdict(judged=False, reason=reason)
        rebuilds = [
            (session, rebuild) for session, caching in cached for rebuild in caching.rebuilds
        ]
        reason = _(
            "In {sessions:session|sessions}, {count:request|requests} lost the cache and paid "
            "again for {tokens} tokens or more. The threshold is {threshold} requests.",
            count=len(rebuilds),
            sessions=headcount(cached),
            tokens=self.min_tokens,
            threshold=self.min_count,
        )
        if len(rebuilds) < self.min_count:
            return Verdict(reason=reason)
        signals, minor = [], 0
        for peers in by_harness(cached).values():
            found = [(session, r) for session, caching in peers for r in caching.rebuilds]
            least = self.min_share * sum(rebuild.tokens for _session, rebuild in found)
            for cause, suspect, group in self._by_cause(found, peers):
                if sum(rebuild.tokens for _session, rebuild in group) < least:
                    minor += len(group)
                elif group:
                    signals.append(self._signal(cause, suspect, group, peers, environment))
        return Verdict(
            signals=signals,
            reason=reason,
            set_aside={_("lost caches whose cause cost little"): minor},
        )

    def _by_cause(
        self, found: Found, peers: Observed[Caching]
    ) -> Iterator[tuple[Cause, _Suspect | None, Found]]:
        for cause, group in group_by(found, lambda pair: pair[1].cause).items():
            if cause is Cause.UNKNOWN and (suspect := self._suspect(group, peers)):
                follows = group_by(group, lambda pair: suspect.event in pair[1].follows)
                yield Cause.SUSPECTED, suspect, follows[True]
                yield cause, None, follows.get(False, [])
            else:
                yield cause, None, group

    def _suspect(self, unexplained: Found, peers: Observed[Caching]) -> _Suspect | None:
        chances = add_counts(caching.chances for _session, caching in peers)
        hits = Counter(event for _session, rebuild in unexplained for event in rebuild.follows)
        suspects = [
            _Suspect(event, count, chances[event], hits[ANYTHING] - count, others)
            for event, count in sorted(hits.items())
            if count >= self.min_occasions and (others := chances[ANYTHING] - chances[event])
        ]
        likely = (each for each in suspects if each.rate >= self.min_lift * each.usual_rate)
        return max(likely, key=lambda each: each.rate, default=None)

    def _signal(
        self,
        cause: Cause,
        suspect: _Suspect | None,
        group: Found,
        peers: Observed[Caching],
        environment: Environment,
    ) -> Signal[RebuildFacts]:
        group = sorted(group, key=lambda pair: (-pair[1].usd, -pair[1].tokens))
        rebuilds = [rebuild for _session, rebuild in group]
        cost = Cost(
            # The log does not size all that is new after a compaction.
            basis=Basis.BOUND if cause is Cause.COMPACTION else Basis.MEASURED,
            method=_("what those tokens cost beyond their price from the cache"),
            usd=sum(rebuild.usd for rebuild in rebuilds) or None,
            tokens=sum(rebuild.tokens for rebuild in rebuilds),
        )
        label = _("suspected: {event}", event=suspect.label) if suspect else _(_LABELS[cause])
        if suspect:
            explanation = _(
                "Each came after {event}. Counting only requests with that much in the cache and "
                "no other reason to lose it, such as a pause, it was lost in {hits} of the "
                "{chances} after {event}, and in {other_hits} of the {other_chances} others. The "
                "agent's versions: {versions}.",
                event=suspect.label,
                hits=suspect.hits,
                chances=suspect.chances,
                other_hits=suspect.other_hits,
                other_chances=suspect.other_chances,
                versions=listing(Counter(session.version or "?" for session, _rebuild in group)),
            )
        else:
            explanation = _(_EXPLANATIONS[cause])
        total = sum(len(caching.rebuilds) for _session, caching in peers)
        summary = _(
            N_(
                "{total} of {requests} {harness} requests lost the cache and paid again for "
                "{tokens} tokens or more. This finding covers {count} of them. {cause}"
            )
            if total > len(rebuilds)
            else N_(
                "{total} of {requests} {harness} requests lost the cache and paid again for "
                "{tokens} tokens or more. {cause}"
            ),
            total=total,
            harness=environment.title(group[0][0].harness),
            count=len(rebuilds),
            requests=sum(session.requests for session, _caching in peers),
            tokens=self.min_tokens,
            cause=explanation,
        )
        if not any(caching.lifetime for _session, caching in peers):
            summary = _(
                "{summary} There may be more: the log does not show what was written to the cache, "
                "so only tokens that the request before had read from it count.",
                summary=summary,
            )
        severity = severity_of(cost, of_total=sum(session.cost_usd for session, _c in peers))
        is_soft = cause in (Cause.SUSPECTED, Cause.UNKNOWN)
        return self.signal(
            [session for session, _rebuild in group],
            key=(group[0][0].harness, cause.value),
            subject=label,
            severity=Severity.MEDIUM if suspect and severity is Severity.HIGH else severity,
            confidence=Confidence.MEDIUM if is_soft else Confidence.HIGH,
            summary=summary,
            caveat=_(_CAVEATS[cause]),
            evidence=map(_evidence, rebuilds),
            cost=cost,
            facts=RebuildFacts(cause, rebuilds, _latest_lifetime(peers)),
        )


def _evidence(rebuild: Rebuild) -> Evidence:
    is_bound = rebuild.cause is Cause.COMPACTION
    message = (
        N_("up to {tokens} tokens paid for again")
        if is_bound
        else N_("{tokens} tokens paid for again")
    )
    note = _(message, tokens=rebuild.tokens)
    if not rebuild.follows_a_copy:
        note = _("{note}, {pause:duration} after the last request", note=note, pause=rebuild.pause)
    return Evidence(rebuild.locator, note)


def _latest_lifetime(peers: Observed[Caching]) -> int:
    """The latest session's cache lifetime, which a subscription or an update can lengthen."""
    dated = [
        (s.ended, c.lifetime) for s, c in peers if s.role is Role.MAIN and s.ended and c.lifetime
    ]
    return max(dated)[1] if dated else 0
