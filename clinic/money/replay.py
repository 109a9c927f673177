"""What sessions would have cost, had something been different."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec import Raw, Struct
from xxhash import xxh3_128_digest

from clinic.money.changes import ORDER, Change
from clinic.money.steps import Run, unpack


class Saving(Struct, frozen=True, array_like=True, gc=False):
    """The difference that changes make. Where they cost more than they spare, it is negative."""

    usd: float = 0
    tokens: float = 0  # no longer sent
    summaries: int = 0  # that the replay had to write


class Totals(Struct, frozen=True):
    """What a session's requests came to as they were logged."""

    usd: float
    tokens: float
    startup: float
    peak: float  # the largest context


class Replay:
    """The period's requests, ready to be priced again. `runs` are packed, by their session's id."""

    def __init__(self, runs: Mapping[str, Raw], earlier: Mapping[bytes, Saving] = {}) -> None:
        self._packed = runs
        self._totals: dict[str, Totals] = {}
        # Choosing the top actions asks about the same changes again and again.
        self._together = cache(self._add_up)
        self._digests_of = cache(self._digests)
        self._digest_of_run = cache(lambda session: xxh3_128_digest(memoryview(runs[session])))
        self._earlier = earlier
        self.savings: dict[bytes, Saving] = {}
        """Those that were asked for, by a hash of a session's requests and the changes to them.

        A later replay can take them as `earlier`.
        """

    def __call__(self, *changes: Change) -> Saving:
        """What the changes would have saved together."""
        return self._together(tuple(sorted(changes, key=lambda change: ORDER.index(type(change)))))

    def run(self, session: str) -> Run:
        """The session's requests as they were logged. Unpacked they are large, so none is kept."""
        return unpack(self._packed[session])

    def totals(self, session: str) -> Totals:
        if session not in self._totals:
            run = self.run(session)
            peak = max((step.context for step in run.steps), default=0)
            self._totals[session] = Totals(run.usd, run.tokens, run.startup, peak)
        return self._totals[session]

    def _add_up(self, changes: Sequence[Change]) -> Saving:
        asked: defaultdict[str, bytes] = defaultdict(bytes)
        for change in changes:
            for session, digest in self._digests_of(change).items():
                asked[session] += digest
        savings = []
        for session in sorted(asked):
            key = xxh3_128_digest(asked[session])
            if key not in self.savings:
                self.savings[key] = self._earlier.get(key) or self._replayed(session, changes)
            savings.append(self.savings[key])
        return Saving(
            sum(saving.usd for saving in savings),
            sum(saving.tokens for saving in savings),
            sum(saving.summaries for saving in savings),
        )

    def _digests(self, change: Change) -> dict[str, bytes]:
        """For each session that a change affects, a hash of its requests and of the change."""
        return {
            session: xxh3_128_digest(self._digest_of_run(session) + change.in_session(session))
            for session in change.sessions
            if session in self._packed
        }

    def _replayed(self, session: str, changes: Sequence[Change]) -> Saving:
        run = logged = self.run(session)
        for change in changes:
            if session in change.sessions:
                run = change.apply(session, run)
        if run is logged:
            return Saving()
        before = self.totals(session)
        return Saving(before.usd - run.usd, before.tokens - run.tokens, run.added_summaries)
