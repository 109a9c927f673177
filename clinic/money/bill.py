"""What a session cost, kept apart from its records."""

from collections.abc import Iterable

from msgspec import Struct

from clinic.money.attribution import Attribution, Part
from clinic.money.prices import Charge, Prices
from clinic.records import Content, Request, Session


class Place(Struct, frozen=True, array_like=True, gc=False):
    """A request, or tokens that entered the context with it. It can be cached, and replayed."""

    session: str
    request: int  # its position among the session's own
    tokens: int
    line: int  # tells apart the things that one request brought

    def part(self, share: float) -> "Place":
        return Place(self.session, self.request, round(self.tokens * share), self.line)


class Bill(Struct, frozen=True):
    """One session's costs. Events are looked up by identity, so it holds for those very records."""

    parts: dict[Part, float]
    startup_tokens: float
    """What the first request held besides the prompt."""
    _session: str
    _positions: dict[int, int]
    _rebuilt_usd: dict[int, float]
    _charges: dict[int, Charge]
    _tokens: dict[int, float]
    _carried_usd: dict[int, float]

    def charge(self, request: Request) -> Charge:
        return self._charges[id(request)]

    def charges(self, requests: Iterable[Request]) -> list[Charge]:
        return [self._charges[id(request)] for request in requests]

    def tokens(self, item: Content) -> float:
        """The item's estimated share of the context; 0 if no request is known to have held it."""
        return self._tokens.get(id(item), 0)

    def place(self, event: Request | Content) -> Place:
        """The event for a replay: content with its tokens, a request with those that it rebuilt."""
        if isinstance(event, Request):
            tokens = self.charge(event).rebuilt_tokens
        else:
            tokens = int(self.tokens(event))
        return Place(self._session, self._positions.get(id(event), 0), tokens, event.line)

    def carried_usd(self, item: Content) -> float:
        """What all the requests that held the item paid for it."""
        return self.booked_usd(item) + self._rebuilt_usd.get(id(item), 0)

    def booked_usd(self, item: Content) -> float:
        """The same without what it added to cache rebuilds, which the ledger books apart."""
        return self._carried_usd.get(id(item), 0)


class PricedSession(Session, kw_only=True):
    bill: Bill


def price(session: Session, prices: Prices) -> PricedSession:
    """The session with its bill. The records are shared, and left as they are."""
    shares = Attribution(session, prices)
    bill = Bill(
        dict(shares.parts),
        shares.first_load,
        session.id,
        shares.positions,
        shares.rebuilt_usd,
        shares.charges,
        shares.tokens,
        dict(shares.carried_usd),
    )
    return PricedSession(**{f: getattr(session, f) for f in Session.__struct_fields__}, bill=bill)
