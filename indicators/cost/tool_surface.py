from statistics import median, median_low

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
from clinic.indicators.costs import severity_of
from clinic.money.bill import PricedSession
from clinic.money.prices import Charge
from clinic.records import CHARS_PER_TOKEN, LogFeature, Purpose, Request, ToolCall, ToolSurface
from clinic.report import Basis, Confidence, Cost, Evidence


class ToolList(Struct, array_like=True):
    """The tool list that a session's median request was sent."""

    locator: str
    chars: int
    removable: dict[str, int]
    fixed: list[str]
    called: list[str]
    requests: int
    usd_per_token: float  # at the head of the context, over the whole session


class ToolFacts(Struct):
    called: set[str]
    chars_by_tool: dict[str, int]  # of the tools that are uncalled and can be removed
    offered: dict[str, dict[str, int]]  # by session: the characters of each removable tool


class LargeToolSurface(Indicator[ToolList | None, ToolFacts], frozen=True):
    """An agent's median tool list is at least `min_chars` characters long, and at least
    `min_uncalled` of its tools were not seen called in any session.

    Why: the definition of every tool is sent with every request.

    Guards: a fresh install reaches the size, so severity follows what the uncalled tools that a
    setting can remove would cost. Deferred tools cost only their names. Tokens are estimated at
    four characters each.

    False alarms: a tool that was never called may still be needed one day.

    Remedy: switch off the tools and servers that go unused.
    """

    id = "C6"
    title = N_("Unused tools")
    headline = N_("Every request describes tools that are never called")
    needs = frozenset({LogFeature.TOOL_SURFACE})
    is_rated = False
    target = "cost_per_request"

    min_chars: Count = 20_000
    min_uncalled: Count = 5

    def observe(self, session: PricedSession) -> ToolList | None:
        sent: list[tuple[int, int]] = []
        surfaces: list[ToolSurface] = []
        chars, usd_per_token = 0, 0.0
        for event in session.events:
            if type(event) is ToolSurface:
                surfaces.append(event)
                chars = sum(tool.chars for tool in event.tools)
            elif (
                type(event) is Request
                and surfaces
                and not event.inherited
                and event.purpose is Purpose.REPLY
            ):
                sent.append((chars, len(surfaces) - 1))
                usd_per_token += _head_rate(session.bill.charge(event), session.bill.startup_tokens)
        if not sent:
            return None
        chars, index = median_low(sent)
        tools = surfaces[index].tools
        return ToolList(
            locator=surfaces[index].locator,
            chars=chars,
            removable={tool.name: tool.chars for tool in tools if tool.removable},
            fixed=[tool.name for tool in tools if not (tool.removable or tool.is_cell)],
            called=sorted({call.name for call in session.own(ToolCall)}),
            requests=len(sent),
            usd_per_token=usd_per_token,
        )

    def conclude(
        self, seen: Observed[ToolList | None], environment: Environment
    ) -> Verdict[ToolFacts]:
        offers = [(session, offer) for session, offer in seen if offer]
        if not offers:
            reason = _(
                "No request was sent in the {sessions:session|sessions} read.",
                sessions=headcount(seen),
            )
            return Verdict(judged=False, reason=reason)
        signals, largest = [], (0, 0)
        for harness, group in by_harness(offers).items():
            size = round(median(offer.chars for _session, offer in group))
            offered = {name for _session, o in group for name in (*o.removable, *o.fixed)}
            uncalled = offered.difference(*(offer.called for _session, offer in group))
            largest = max(largest, (size, len(uncalled)))
            if size >= self.min_chars and len(uncalled) >= self.min_uncalled:
                name = environment.title(harness)
                signals.append(self._signal(name, group, size, uncalled, len(offered)))
        reason = _(
            "The tool definitions sent with a request usually take {size} characters, and "
            "{uncalled} of the tools were never called. The threshold is {threshold} characters "
            "and {uncalled_threshold} tools.",
            size=largest[0],
            threshold=self.min_chars,
            uncalled=largest[1],
            uncalled_threshold=self.min_uncalled,
        )
        return Verdict(signals=signals, reason=reason)

    def _signal(
        self, name: str, group: Observed[ToolList], size: int, uncalled: set[str], offered: int
    ) -> Signal[ToolFacts]:
        sizes: dict[str, int] = {}
        tokens = usd = 0.0
        for _session, offer in group:
            for tool in sorted(uncalled & offer.removable.keys()):
                sizes[tool] = offer.removable[tool]
                usd += sizes[tool] / CHARS_PER_TOKEN * offer.usd_per_token
                tokens += sizes[tool] / CHARS_PER_TOKEN * offer.requests
        cost = Cost(
            basis=Basis.ESTIMATED,
            method=_(
                "the definitions of unused tools that can be switched off, at four characters"
                " a token"
            ),
            usd=usd or None,
            tokens=round(tokens),
        )
        costliest = sorted(
            (offer for _session, offer in group), key=lambda o: -o.chars * o.requests
        )
        return self.signal(
            [session for session, _offer in group],
            key=group[0][0].harness,
            subject=name,
            severity=severity_of(cost),
            confidence=Confidence.MEDIUM,
            summary=_(
                "A typical request describes its tools to the model in {size} characters. "
                "{uncalled} of {offered} tools were never called in "
                "{sessions:session|sessions}, and {removable} of those ({chars} characters) "
                "can be switched off.",
                size=size,
                uncalled=len(uncalled),
                offered=offered,
                sessions=headcount(group),
                removable=len(sizes),
                chars=sum(sizes.values()),
            ),
            caveat=_("A tool that was never called may still be needed one day."),
            evidence=(
                Evidence(
                    offer.locator, _("{chars} characters of tool definitions", chars=offer.chars)
                )
                for offer in costliest[:3]
            ),
            cost=cost,
            facts=ToolFacts(
                {tool for _session, offer in group for tool in offer.called},
                sizes,
                {session.id: offer.removable for session, offer in group},
            ),
        )


def _head_rate(request: Charge, startup: float) -> float:
    """The price of a token of the start-up context, of which a cache may hold only a part."""
    if request.rates is None or not request.context:
        return 0
    cached = min(1, request.cache_read / startup) if startup else 0
    return cached * request.rates.cache_read + (1 - cached) * request.fresh_rate
