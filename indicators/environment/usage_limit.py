from collections.abc import Iterator
from datetime import datetime, tzinfo

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import Environment, Indicator, Observed, Signal, Verdict, headcount
from clinic.money.bill import PricedSession
from clinic.money.quotas import Hit, Limit, hits_of, limits_reached
from clinic.records import LogFeature, Request, Role, Window
from clinic.report import Basis, Cost, Evidence, SessionSummary, Severity

_NAMES = {
    Window.FIVE_HOUR: N_("five-hour limit"),
    Window.WEEKLY: N_("weekly limit"),
    Window.OTHER: N_("usage limit"),
}


class Spending(Struct, array_like=True):
    hits: list[Hit]
    requests: list[tuple[float, float]]  # the time and the cost of each


class WindowWork(Struct):
    """What one session did in a window."""

    session: SessionSummary
    requests: int
    usd: float


class LimitFacts(Struct):
    shares: list[WindowWork]  # the most costly first


class UsageLimit(Indicator[Spending, LimitFacts], frozen=True):
    """A plan's usage limit refused a prompt, or work went on after a limit was used up.

    Why: work stops until the limit is reset, or goes on at extra cost.

    Guards: a limit counts once until it is reset, however many prompts it refused. Ordinary
    throttling is left to N4. The finding says what ran in the limit's period, at list prices. It
    does not share out the quota among sessions, since cost predicts that poorly.

    False alarms: the quota may have gone to chats or machines whose logs are not here.

    Remedy: move scripted jobs off the plan, and start with what cost most in that period.
    """

    id = "N5"
    title = N_("Usage limit")
    headline = N_("You ran into your plan's usage limit")
    needs = frozenset({LogFeature.LIMITS})
    roles = tuple(Role)
    is_rated = False
    target = "cost_per_prompt"

    def observe(self, session: PricedSession) -> Spending:
        spent = [(each.time, session.bill.charge(each).usd) for each in session.own(Request)]
        return Spending(hits_of(session), spent)

    def conclude(self, seen: Observed[Spending], environment: Environment) -> Verdict[LimitFacts]:
        limits = limits_reached((session, spending.hits) for session, spending in seen)
        return Verdict(
            signals=[self._signal(limit, seen, environment) for limit in limits],
            reason=_(
                "No usage limit was reached in {sessions:session|sessions}.",
                sessions=headcount(seen),
            ),
        )

    def _signal(
        self, limit: Limit, seen: Observed[Spending], environment: Environment
    ) -> Signal[LimitFacts]:
        first, name = limit.first, _(_NAMES[limit.first.window])
        shares = sorted(_shares(limit, seen), key=lambda share: (-share.usd, -share.requests))
        harness = environment.title(limit.session.harness)
        sentences = [_what_happened(limit, harness, name, environment.zone)]
        if not limit.refusals and (usd := _usd_beyond(limit, seen)):
            sentences.append(_("That work was worth about {usd:usd} at list prices.", usd=usd))
        if not limit.refusals and sum(share.requests for share in shares) == 1:
            sentences.append(_("The quota was already gone when these logs first show it."))
        elif shares:
            sentences.append(_what_ran(shares))
        return self.signal(
            [session for session, _hit in limit.signs],
            key=(limit.session.harness, first.window.value, limit.session.id, first.time),
            subject=name,
            severity=Severity.MEDIUM,
            summary=" ".join(sentences),
            caveat=_("Chats and other machines use the same quota, and are not in these logs."),
            evidence=(
                Evidence(
                    hit.locator,
                    _("the quota is used up") if hit.requests_beyond else _("refused by the limit"),
                )
                for _session, hit in limit.signs
            ),
            cost=_wait(limit),
            facts=LimitFacts(shares),
        )


def _shares(limit: Limit, seen: Observed[Spending]) -> Iterator[WindowWork]:
    """The work from the start of the window until it was full; none if its start is not known."""
    first, own = limit.first, (limit.session.home, limit.session.harness)
    start = first.resets - first.window.seconds
    for session, spending in seen if first.resets and first.window.seconds else ():
        if (session.home, session.harness) == own and (
            costs := [usd for time, usd in spending.requests if start <= time <= first.time]
        ):
            yield WindowWork(session, len(costs), sum(costs))


def _usd_beyond(limit: Limit, seen: Observed[Spending]) -> float:
    """What the requests cost that were made with the window full."""
    spent = {session.id: spending.requests for session, spending in seen}
    return sum(
        sum([usd for time, usd in spent[session.id] if time > hit.time][: hit.requests_beyond])
        for session, hit in limit.signs
    )


def _what_happened(limit: Limit, harness: str, name: str, zone: tzinfo) -> str:
    day = datetime.fromtimestamp(limit.first.time, zone)
    when = _("{year:d}-{month:02d}-{day:02d}", year=day.year, month=day.month, day=day.day)
    if not limit.first.time:
        return _("{harness} reached its {limit}, and stopped.", harness=harness, limit=name)
    if limit.refusals:
        return _(
            "{harness} reached its {limit} on {date}, and refused {count:request|requests}.",
            harness=harness,
            limit=name,
            date=when,
            count=limit.refusals,
        )
    return _(
        "{harness} had used up its {limit} by {date}, and made at least "
        "{count:more request|more requests} past that limit, probably on paid credits.",
        harness=harness,
        limit=name,
        date=when,
        count=sum(hit.requests_beyond for _session, hit in limit.signs),
    )


def _what_ran(shares: list[WindowWork]) -> str:
    sessions = headcount(share.session for share in shares)
    requests = sum(share.requests for share in shares)
    if not (usd := sum(share.usd for share in shares)):
        return _(
            "In the period that the limit covers, these logs show {requests:request|requests} up "
            "to then, from {sessions:session|sessions}.",
            sessions=sessions,
            requests=requests,
        )
    return _(
        "In the period that the limit covers, these logs show {requests:request|requests} up to "
        "then, from {sessions:session|sessions}, worth {usd:usd} at list prices.",
        sessions=sessions,
        requests=requests,
        usd=usd,
    )


def _wait(limit: Limit) -> Cost | None:
    first = limit.first
    if not (limit.refusals and 0 < first.time < first.resets):
        return None
    method = _("the time until the limit was reset")
    return Cost(basis=Basis.BOUND, method=method, seconds=first.resets - first.time)
