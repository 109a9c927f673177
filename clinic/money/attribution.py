"""Sharing out a session's cost among the things that its requests carried.

Between two requests the context grows by a measured number of tokens. That growth is split, by
length, among the reply, results, prompts and injections that lie between them. Each then pays its
share of every request until a compaction drops it.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from operator import attrgetter, itemgetter

from clinic.money.prices import Charge, Prices, charge_for
from clinic.money.tariffs import rates_for
from clinic.records import (
    CHARS_PER_TOKEN,
    Compaction,
    Content,
    Injection,
    Prompt,
    Purpose,
    Request,
    Session,
    ToolCall,
)

# Growth beyond these comes from something whose length is not logged, such as an image.
_MAX_TOKENS_PER_CHAR = 0.75
_FRAMING_CHARS = 100
# A context that shrinks to less than this share has been replaced, not trimmed.
_MIN_SURVIVING_SHARE = 1e-3

_TOKENS = itemgetter(1)  # of an owner with its tokens
_CHARS = attrgetter("chars")


class Part(StrEnum):
    """The rows of the cost ledger."""

    STARTUP = "startup_context"
    TOOL_RESULTS = "tool_results"
    CONVERSATION = "conversation"
    CACHE_REBUILDS = "cache_rebuilds"
    OUTPUT = "output"
    SUBAGENTS = "subagents"
    AUXILIARY = "auxiliary"
    UNATTRIBUTED = "unattributed"


class Attribution:
    """A walk through a session that charges each request, and shares the charges out."""

    def __init__(self, session: Session, prices: Prices) -> None:
        self.parts: defaultdict[Part, float] = defaultdict(float)
        # These are keyed by the `id` of an event.
        self.positions: dict[int, int] = {}
        self.rebuilt_usd: dict[int, float] = {}
        self.charges: dict[int, Charge] = {}
        self.tokens: dict[int, float] = {}
        self.carried_usd: defaultdict[int, float] = defaultdict(float)
        self.added: list[Content] = []
        self.opening_injections: set[int] = set()
        self.summarised = False
        self.summary_chars = 0  # of the latest summary, and of what has been added since
        self.previous: Charge | None = None
        self.requests = 0  # of the session's own, so far
        self.startup = self.first_load = 0.0
        self.history = 0.0
        # Charging every item at every request would take quadratic time. Instead `meter` runs up
        # what one unit of weight has paid so far, and an item pays the difference when it leaves.
        # An item's tokens are its weight times `scale`, which falls when the history is trimmed.
        self.items: list[tuple[Content | Part, float, float, float]] = []
        self.meter = 0.0
        self.rebuild_meter = 0.0  # likewise for the premium of rebuilds, a ledger row of its own
        self.scale = 1.0
        self._walk(session, prices)

    def _walk(self, session: Session, prices: Prices) -> None:
        for event in session.events:
            if type(event) is Request:
                rates = None if event.inherited else rates_for(event, prices)
                charge = self.charges[id(event)] = charge_for(event, rates)
                if event.purpose is Purpose.REPLY and charge.context:
                    self._send(charge)
                elif event.purpose is Purpose.TOTAL:
                    self.parts[Part.OUTPUT] += charge.output_usd
                    self.parts[Part.UNATTRIBUTED] += charge.usd - charge.output_usd
                elif not event.inherited:
                    self.parts[Part.AUXILIARY] += charge.usd
                self.positions[id(event)] = self.requests
                self.requests += not event.inherited
            elif isinstance(event, Content):
                self.added.append(event)
                self.summary_chars += event.chars
            elif type(event) is Compaction and event.summarised:
                self.summarised, self.summary_chars = True, event.summary_chars
        self._drop_history()

    def _send(self, request: Charge) -> None:
        previous, self.previous = self.previous, request
        size = request.context
        if previous:
            cached = min(previous.cache_read + previous.cache_write, size)
            if self.summarised:  # the summary is new, so only what precedes it can be paid again
                before_summary = size - self.summary_chars // CHARS_PER_TOKEN
                cached = min(cached, round(self.startup), before_summary)
            request.rebuilt_tokens = max(0, cached - request.cache_read)
        arrivals = self._resize(request, previous)
        new_rate, old_rate = self._rates(request, size, sum(map(_TOKENS, arrivals)))
        self.parts[Part.STARTUP] += self.startup * old_rate
        self.meter += self.scale * old_rate
        if request.rebuilt_tokens:  # a cache loses its end first, which is the history
            spread = max(self.history, request.rebuilt_tokens)
            self.rebuild_meter += self.scale * request.rebuild_usd / spread
        for owner, tokens in filter(_TOKENS, arrivals):
            self._book(owner, tokens * new_rate)
            if owner is Part.STARTUP:
                self.startup += tokens
            else:
                self.history += tokens
                self.items.append((owner, tokens / self.scale, self.meter, self.rebuild_meter))
        self.added, self.summarised = [], False

    def _drop_history(self) -> None:
        for owner, weight, meter, rebuild_meter in self.items:
            self._book(owner, weight * (self.meter - meter))
            self.rebuilt_usd[id(owner)] = weight * (self.rebuild_meter - rebuild_meter)
        self.items, self.history, self.meter, self.scale = [], 0, 0, 1

    def _resize(
        self, request: Charge, previous: Charge | None
    ) -> list[tuple[Content | Part, float]]:
        """Make the context as long as the request's, and return what is new in it."""
        size = request.context
        if previous is None:
            opening = [item for item in self.added if isinstance(item, Prompt | Injection)]
            self.opening_injections = {id(i) for i in opening if isinstance(i, Injection)}
            shares = self._share(opening, size, 1 / CHARS_PER_TOKEN)
            self.first_load = size - sum(n for item, n in shares if isinstance(item, Prompt))
            return [*shares, (Part.STARTUP, size - sum(map(_TOKENS, shares)))]
        self.startup = min(self.startup, size)
        room = size - self.startup
        if self.summarised or room * self.scale < self.history * _MIN_SURVIVING_SHARE:
            self._drop_history()
            request.follows_summary = True
            return [(Part.CONVERSATION, room)]
        if room < self.history:
            self.scale *= room / self.history
            self.history = room
        growth = room - self.history
        # Reasoning is carried too, though its text is often not logged.
        logged = sum(item.chars for item in self.added if type(item) is not ToolCall)
        reasoning = min(growth, max(0, previous.output - logged / CHARS_PER_TOKEN))
        shares = self._share(self.added, growth - reasoning, _MAX_TOKENS_PER_CHAR)
        rest = growth - reasoning - sum(map(_TOKENS, shares))
        return [*shares, (Part.CONVERSATION, reasoning), (Part.UNATTRIBUTED, max(0, rest))]

    def _share(
        self, items: Sequence[Content], tokens: float, most_per_char: float
    ) -> list[tuple[Content | Part, float]]:
        chars = sum(map(_CHARS, items)) + _FRAMING_CHARS * len(items)
        per_char = min(most_per_char, tokens / chars) if items else 0
        for item in items:
            self.tokens[id(item)] = (item.chars + _FRAMING_CHARS) * per_char
            self.positions[id(item)] = self.requests
        return [(item, self.tokens[id(item)]) for item in items]

    def _rates(self, request: Charge, size: int, new: float) -> tuple[float, float]:
        """Book output and rebuild premium; return what a new and an old token pay of the rest."""
        if request.rates is None:
            return 0, 0
        read_rate = request.rates.cache_read
        fresh = size - request.cache_read
        extra_rate = request.fresh_usd / fresh - read_rate if fresh else 0
        output, premium = request.output_usd, request.rebuild_usd
        self.parts[Part.CACHE_REBUILDS] += premium
        self.parts[Part.OUTPUT] += output
        self.parts[Part.AUXILIARY] += request.extra_usd
        rest = request.usd - output - premium - request.extra_usd
        old = self.startup + self.history
        if old < 1 or not new:
            return rest / size, rest / size
        new_rate = read_rate + extra_rate * min(1, (fresh - request.rebuilt_tokens) / new)
        return new_rate, (rest - new * new_rate) / old

    def _book(self, owner: Content | Part, usd: float) -> None:
        if isinstance(owner, str):  # a `Part`, which is slower to ask for
            self.parts[owner] += usd
            return
        self.carried_usd[id(owner)] += usd
        if type(owner) is ToolCall and not owner.inherited:
            self.parts[Part.TOOL_RESULTS] += usd
        elif id(owner) in self.opening_injections:
            self.parts[Part.STARTUP] += usd
        else:
            self.parts[Part.CONVERSATION] += usd
