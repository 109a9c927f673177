from enum import StrEnum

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
    group_by,
)
from clinic.indicators.costs import severity_of
from clinic.money.attribution import Part
from clinic.money.bill import Place, PricedSession
from clinic.records import (
    Compaction,
    Injection,
    LogFeature,
    Prompt,
    Purpose,
    Request,
    Role,
    ToolCall,
    ToolSurface,
)
from clinic.report import Basis, Confidence, Cost, Evidence, SessionSummary

SHORT_LIFETIME = 300
LONG_LIFETIME = 3600


class Cause(StrEnum):
    IDLE = "idle"
    MODEL_SWITCH = "model_switch"
    COMPACTION = "compaction"
    TOOL_CHANGE = "tool_change"
    UNKNOWN = "unknown"


_LABELS = {
    Cause.IDLE: N_("idle past the cache's lifetime"),
    Cause.MODEL_SWITCH: N_("model switch"),
    Cause.COMPACTION: N_("compaction"),
    Cause.TOOL_CHANGE: N_("tool change"),
    Cause.UNKNOWN: N_("no cause in the log"),
}
_CAVEATS = {
    Cause.IDLE: N_(
        "Breaks are part of work, and a longer lifetime makes every cache write dearer."
    ),
    Cause.MODEL_SWITCH: N_("The other model may have been worth it."),
    Cause.COMPACTION: N_("Compacting makes every later request cheaper."),
    Cause.TOOL_CHANGE: N_("The new tools may have been needed."),
    Cause.UNKNOWN: N_(
        "The harness may have rewritten earlier messages, or the provider dropped the cache; no "
        "setting prevents either."
    ),
}


class Rebuild(Struct, array_like=True):
    locator: str
    cause: Cause
    place: Place
    usd: float
    pause: float  # seconds between the sending of the previous request and of this one
    between_turns: bool

    @property
    def tokens(self) -> int:
        return self.place.tokens


class Caching(Struct, array_like=True):
    rebuilds: list[Rebuild]
    lifetime: int  # of its last write; 0 if it made none


class RebuildFacts(Struct):
    cause: Cause
    rebuilds: list[Rebuild]
    latest_lifetime: int


class CacheRebuilds(Indicator[Caching | None, RebuildFacts], frozen=True):
    """A request pays again for at least `min_tokens` tokens that the one before it had cached, and
    that happens at least `min_count` times in all.

    Why: writing to the cache costs over ten times as much as reading from it, and a rebuild writes
    the whole context again.

    Guards: only sessions in which the provider caches at all are judged. The cost is the premium
    over a cache read, not the whole request, and after a summary only the start-up context counts.
    There is a finding for each cause: idle past the lifetime, model switch, compaction, tool
    change, or unknown. A cause with less than `min_share` of the rebuilt tokens is only counted.

    False alarms: the cause is inferred from what came just before; the provider does not state it.
    Where it reports no cache writes, only what the previous request read is known to be cached.

    Remedy: for idleness, a longer cache lifetime if it pays, or a new session after a break. Change
    models and tools between sessions rather than within one.
    """

    id = "C8"
    title = N_("Cache rebuilds")
    needs = frozenset({LogFeature.USAGE})
    target = "cache_rebuild_share"

    min_tokens: Count = 10_000
    min_count: Count = 3
    min_share: Share = 0.05

    def observe(self, session: PricedSession) -> Caching | None:
        requests = session.own(Request)
        if not any(request.cache_read or request.cache_write for request in requests):
            return None
        charges = session.bill.charges(requests)
        rebuilt = any(charge.rebuilt_tokens >= self.min_tokens for charge in charges)
        lifetime = next((_lifetime(r) for r in reversed(requests) if r.cache_write), 0)
        return Caching(self._rebuilds(session) if rebuilt else [], lifetime)

    def _rebuilds(self, session: PricedSession) -> list[Rebuild]:
        rebuilds = []
        prompted = working = False
        previous: Request | None = None
        surface: ToolSurface | None = None
        change: Cause | None = None
        lifetime = SHORT_LIFETIME
        # A lifetime runs from when a request is sent, which is when its last input is ready.
        ready = sent_before = 0.0
        for event in session.events:
            if type(event) is ToolCall:
                ready = max(ready, event.ended)
                working = True
            elif type(event) in (Prompt, Injection):
                ready = max(ready, event.time)
                prompted |= type(event) is Prompt
            elif type(event) is Compaction:
                change = Cause.COMPACTION
            elif type(event) is ToolSurface:
                if surface and surface.tools != event.tools:
                    change = change or Cause.TOOL_CHANGE
                surface = event
            elif type(event) is Request and event.purpose is Purpose.REPLY and event.context:
                sent = min(ready or event.time, event.time)
                charge = session.bill.charge(event)
                if previous and not event.inherited and charge.rebuilt_tokens >= self.min_tokens:
                    pause = max(0, sent - sent_before) if sent_before else 0
                    expired = Cause.IDLE if pause > lifetime else Cause.UNKNOWN
                    cause = (
                        Cause.MODEL_SWITCH if event.model != previous.model else change or expired
                    )
                    place, usd = session.bill.place(event), charge.rebuild_usd
                    between = prompted and not working
                    rebuilds.append(Rebuild(event.locator, cause, place, usd, pause, between))
                if event.cache_write:
                    lifetime = _lifetime(event)
                previous, change, sent_before, ready = event, None, sent, 0
                prompted = working = False
        return rebuilds

    def conclude(
        self, seen: Observed[Caching | None], environment: Environment
    ) -> Verdict[RebuildFacts]:
        cached = [(session, caching) for session, caching in seen if caching]
        if not cached:
            reason = _("None of {sessions:session|sessions} used a cache.", sessions=len(seen))
            return Verdict(judged=False, reason=reason)
        rebuilds = [
            (session, rebuild) for session, caching in cached for rebuild in caching.rebuilds
        ]
        groups = group_by(rebuilds, lambda pair: (pair[0].harness, pair[1].cause))
        reason = _(
            "{count:request|requests} in {sessions:session|sessions} paid again for {tokens} or "
            "more cached tokens (limit {limit}).",
            count=len(rebuilds),
            sessions=len(cached),
            tokens=self.min_tokens,
            limit=self.min_count,
        )
        if len(rebuilds) < self.min_count:
            return Verdict(reason=reason)
        signals, minor = [], 0
        for (harness, cause), group in groups.items():
            peers = by_harness(cached)[harness]
            everything = sum(r.tokens for _session, caching in peers for r in caching.rebuilds)
            if sum(rebuild.tokens for _session, rebuild in group) < self.min_share * everything:
                minor += len(group)
            else:
                signals.append(self._signal(cause, group, peers))
        return Verdict(
            signals=signals, reason=reason, set_aside={_("rebuilds with a minor cause"): minor}
        )

    def _signal(
        self, cause: Cause, group: list[tuple[SessionSummary, Rebuild]], peers: Observed[Caching]
    ) -> Signal[RebuildFacts]:
        group = sorted(group, key=lambda pair: (-pair[1].usd, -pair[1].tokens))
        rebuilds = [rebuild for _session, rebuild in group]
        cost = Cost(
            basis=Basis.MEASURED,
            method=_("the premium over reading the same tokens from the cache"),
            usd=sum(rebuild.usd for rebuild in rebuilds) or None,
            tokens=sum(rebuild.tokens for rebuild in rebuilds),
        )
        return self.signal(
            [session for session, _rebuild in group],
            key=(group[0][0].harness, cause.value),
            subject=_(_LABELS[cause]),
            severity=severity_of(cost, of_total=sum(session.cost_usd for session, _c in peers)),
            confidence=Confidence.MEDIUM if cause is Cause.UNKNOWN else Confidence.HIGH,
            summary=_(
                "{count} of {requests} requests paid again for {limit} or more cached tokens: "
                "{cause}.",
                count=len(rebuilds),
                requests=sum(session.requests for session, _caching in peers),
                limit=self.min_tokens,
                cause=_(_LABELS[cause]),
            ),
            caveat=_(_CAVEATS[cause]),
            evidence=(
                Evidence(
                    rebuild.locator,
                    _(
                        "{tokens} tokens again, {pause:duration} after the previous request",
                        tokens=rebuild.tokens,
                        pause=rebuild.pause,
                    ),
                )
                for rebuild in rebuilds
            ),
            cost=cost,
            draws_on=(Part.CACHE_REBUILDS,),
            facts=RebuildFacts(cause, rebuilds, _latest_lifetime(peers)),
        )


def _lifetime(write: Request) -> int:
    return LONG_LIFETIME if write.cache_write_1h else SHORT_LIFETIME


def _latest_lifetime(peers: Observed[Caching]) -> int:
    """The latest session's cache lifetime, which a subscription or an update can lengthen."""
    dated = [
        (s.ended, c.lifetime) for s, c in peers if s.role is Role.MAIN and s.ended and c.lifetime
    ]
    return max(dated)[1] if dated else 0
