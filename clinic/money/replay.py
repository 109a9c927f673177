"""What sessions would have cost, had something been different.

Each change is a small value. It books what it saves on the requests that it is given, and hands
them on as they would have been, so several changes never claim the same dollar.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from clinic.money.prices import Charge, Prices, charge_for, rates_of

HOUR = 3600
SUMMARY_TOKENS = 4_000
RESTORED_TOKENS = 20_000
"""What is kept of the latest history, or else read again, after a summary."""


class Saving(Struct, array_like=True):
    gross_usd: float = 0
    price_usd: float = 0  # of the side effects
    tokens: int = 0  # no longer sent
    compactions: int = 0  # added

    @property
    def usd(self) -> float:
        return self.gross_usd - self.price_usd


class Change(Protocol):
    def apply(self, requests: Sequence[Charge], saving: Saving) -> Iterable[Charge]:
        """Add to `saving` at once, and return one session's changed requests, lazily if dear."""


def replay(sessions: Iterable[Sequence[Charge]], *changes: Change) -> Saving:
    """What the changes would have saved together, made in this order in each session."""
    saving = Saving()
    for session in sessions:
        requests: Iterable[Charge] = session
        for change in changes:
            requests = change.apply(list(requests), saving)
    saving.price_usd = max(0, saving.price_usd)  # smaller summaries are not counted as a gain
    return saving


class SwitchModel(Struct, frozen=True):
    """The same tokens at another model's latest rates. Unpriced requests are left as they are."""

    model: str
    prices: Prices

    def apply(self, requests: Sequence[Charge], saving: Saving) -> Iterable[Charge]:
        changed = [
            charge_for(r, r.rates and (rates_of(self.model, r.context, self.prices) or r.rates))
            for r in requests
        ]
        saving.gross_usd += sum(r.usd for r in requests) - sum(r.usd for r in changed)
        return changed


class CacheForAnHour(Struct, frozen=True):
    """Breaks of up to an hour no longer empty the cache, and every write costs more."""

    def apply(self, requests: Sequence[Charge], saving: Saving) -> Iterable[Charge]:
        for request in requests:
            if rates := request.rates:
                written: float = request.cache_write - request.cache_write_1h
                if 0 < request.idle <= HOUR:
                    saving.gross_usd += request.rebuild_usd
                    # What is no longer written again does not pay the higher price either.
                    if rates.cache_write > rates.cache_read:
                        written -= request.rebuild_usd / (rates.cache_write - rates.cache_read)
                saving.price_usd += written * (rates.cache_write_1h - rates.cache_write)
        return map(self._changed, requests)

    def _changed(self, request: Charge) -> Charge:
        kept = request.rebuilt_tokens if 0 < request.idle <= HOUR else 0
        write = max(0, request.cache_write - kept)
        changed = replace(request, cache_write=write, cache_write_1h=write)
        changed.cache_read += kept
        changed.rebuilt_tokens -= kept
        return charge_for(changed, request.rates)


class CompactAt(Struct, frozen=True):
    """Each context grows as it did, but is compacted whenever it is over `limit` tokens.

    The summaries are booked and not handed on, so a change of rates must come before this one.
    """

    limit: int

    def apply(self, requests: Sequence[Charge], saving: Saving) -> Iterable[Charge]:
        previous = size = requests[0].context if requests else 0
        restart = size + SUMMARY_TOKENS + RESTORED_TOKENS
        sizes = []
        for request in requests:
            context = request.context
            was_compacted = context < previous / 2
            if was_compacted and (previous <= self.limit or size > self.limit):
                size = context  # it happens in the replay too
            elif was_compacted:  # the replay has compacted already, and goes on from there
                _book_summaries(saving, -1, previous, request)
            else:
                if size > self.limit:
                    _book_summaries(saving, 1, size, request)
                    size = restart
                size = max(0, size + context - previous)
            if size != context:
                saving.tokens += context - size
                saving.gross_usd += (context - size) * _history_rate(request)
            sizes.append(size)
            previous = context
        return map(_resized, requests, sizes)


def _book_summaries(saving: Saving, count: int, size: int, request: Charge) -> None:
    """Each reads the context and writes a summary, and what follows it is not yet cached."""
    old, output = _history_rate(request), request.rates.output if request.rates else 0
    rebuild = (SUMMARY_TOKENS + RESTORED_TOKENS) * max(0, request.fresh_rate - old)
    saving.compactions += count
    saving.tokens -= count * (size + SUMMARY_TOKENS)
    saving.price_usd += count * (size * old + SUMMARY_TOKENS * output + rebuild)


def _history_rate(request: Charge) -> float:
    is_cached = request.cache_read or request.rebuilt_tokens
    return request.rates.cache_read if request.rates and is_cached else request.fresh_rate


def _resized(request: Charge, size: int) -> Charge:
    """The request with a longer or shorter history, which is the part that the cache holds."""
    fresh = request.context - request.cache_read
    read = max(0, size - fresh) if request.cache_read else 0
    changed = replace(request, context=size, cache_read=read)
    if fresh:
        changed.cache_write = request.cache_write * (size - read) // fresh
        changed.cache_write_1h = request.cache_write_1h * (size - read) // fresh
        changed.rebuilt_tokens = request.rebuilt_tokens * (size - read) // fresh
    return charge_for(changed, request.rates)
