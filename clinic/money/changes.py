"""The changes that a replay can make to a session's requests.

Each gives the requests as they would have been, with those that its side effects add. None works
out a saving: that is the difference in cost, so changes made together never claim the same dollar.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec
from msgspec.structs import replace

from clinic.money.bill import Place
from clinic.money.prices import Prices
from clinic.money.steps import ADDED, Run, Step
from clinic.money.tariffs import latest_rates

SUMMARY_TOKENS = 4_000
KEPT_TOKENS = 10_000
"""What follows the start-up context after a compaction: the summary and the latest messages."""
REREAD_TOKENS = 20_000
"""What the agent reads again after a compaction or in a new session."""
_REREADS = 4  # the requests that this takes
_CALL_TOKENS = 200  # the output of each
_STARTUP_STILL_CACHED = 0.5  # after a compaction, which rewrites the instructions and lists in it


class Change:
    sessions: Collection[str]
    """The ids of the sessions that it affects."""
    is_a_trade = False
    """Whether the work may get worse for it, in ways that no replay can price."""

    def apply(self, session: str, run: Run) -> Run:
        raise NotImplementedError

    def in_session(self, session: str) -> bytes:
        """All that decides what it does to one session. Its dictionaries are by a session's id."""
        own = (v for name, v in vars(self).items() if name != "sessions")
        facts = [v[session] if isinstance(v, dict) else v for v in own]
        return msgspec.msgpack.encode((type(self).__name__, facts))


class _AtPlaces(Change):
    def __init__(self, places: Iterable[Place]) -> None:
        self.tokens: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for place in places:
            self.tokens[place.session][place.request] += place.tokens
        self.sessions = frozenset(self.tokens)


class ShrinkContent(Change):
    """Each place's tokens never enter the context, so no request carries them."""

    def __init__(self, places: Iterable[Place]) -> None:
        self.tokens: defaultdict[str, Counter[tuple[int, int]]] = defaultdict(Counter)
        for place in places:
            self.tokens[place.session][place.request, place.line] += place.tokens
        self.sessions = frozenset(self.tokens)

    def apply(self, session: str, run: Run) -> Run:
        # Two pieces of advice can be about the same result, which can only be left out once.
        wanted, already, cuts = self.tokens[session], Counter(run.left_out), Counter[int]()
        for (request, _line), tokens in (wanted - already).items():
            cuts[request] += tokens
        return replace(run, steps=list(self._steps(cuts, run)), left_out=wanted | already)

    def _steps(self, cuts: Counter[int], run: Run) -> Iterator[Step]:
        gone = before = 0.0  # of the history: what is left out of it, and its logged size
        for step in run.steps:
            if step.is_summary and gone:
                yield _less(step, cached=gone)
            elif not step.is_reply:
                yield step
            else:
                history = max(0, step.context - run.startup)
                carried = 0 if step.follows_summary else min(before, history)
                gone = gone * carried / before if carried else 0
                cached = gone * _share(step.read - run.startup, carried)
                gone, before = min(history, gone + cuts[step.position]), history
                yield _less(step, cached, gone - cached) if gone else step


class ShrinkStartup(Change):
    """Each session starts with that many tokens fewer. `tokens` are by its id."""

    def __init__(self, tokens: Mapping[str, float]) -> None:
        self.sessions = self.tokens = dict(tokens)

    def apply(self, session: str, run: Run) -> Run:
        gone = min(self.tokens[session], run.startup)
        steps = []
        for step in run.steps:
            cached = gone * _share(step.read, run.startup)
            carries_it = step.is_reply or step.is_summary
            steps.append(_less(step, cached, gone - cached) if carries_it else step)
        return replace(run, startup=run.startup - gone, steps=steps)


class KeepCache(_AtPlaces):
    """These requests read from the cache what they paid for again."""

    def apply(self, session: str, run: Run) -> Run:
        rebuilt, steps, before = self.tokens[session], [], run.startup
        for step in run.steps:
            if step.position in rebuilt:
                lost = min(rebuilt[step.position], step.fresh, max(0, before - step.read))
                steps += self._instead(step, lost, run)
            else:
                steps.append(step)
            if step.is_reply:
                before = step.context
        return run.with_steps(steps)

    def _instead(self, step: Step, lost: float, run: Run) -> list[Step]:
        return [replace(step, read=step.read + lost, fresh=step.fresh - lost)]


class StartAfresh(KeepCache):
    """A new session begins at each of these requests. It pays for its start-up and for re-reading.

    The later requests stay as large as they were, since the work may well need its history back.
    """

    def _instead(self, step: Step, lost: float, run: Run) -> list[Step]:
        spared = max(0, lost - max(0, run.startup - step.read))
        resumed = replace(step, read=step.read + spared, fresh=step.fresh - spared)
        return [*_rereading(step, run.startup), resumed]


class DropRequests(_AtPlaces):
    """These requests are never made. What they were first to cache, the next one pays for."""

    def apply(self, session: str, run: Run) -> Run:
        dropped, steps = self.tokens[session], []
        first: Step | None = None  # of those dropped since the last that was kept
        for step in run.steps:
            if not step.is_reply:
                steps.append(step)
            elif step.position in dropped:
                first = step if first is None or step.follows_summary else first
            elif first is None or step.follows_summary:
                steps.append(step)
                first = None
            else:
                read = min(step.read, first.read)
                fresh, follows = step.context - read, first.follows_summary
                like = first if first.fresh > step.fresh else step
                moved = replace(step, read=read, fresh=fresh, follows_summary=follows)
                steps.append(replace(moved, written=like.written, written_1h=like.written_1h))
                first = None
        return run.with_steps(steps)


class MergeRequests(DropRequests):
    """These requests are never made, but the next one writes what they wrote."""

    def apply(self, session: str, run: Run) -> Run:
        merged, steps = self.tokens[session], list(run.steps)
        replies = [index for index, step in enumerate(steps) if step.is_reply]
        kept = [index for index in replies if steps[index].position not in merged]
        for index in replies if kept else ():
            if steps[index].position in merged:
                heir = kept[min(bisect(kept, index), len(kept) - 1)]
                steps[heir] = replace(steps[heir], output=steps[heir].output + steps[index].output)
        return super().apply(session, run.with_steps(steps))


class AddRequests(_AtPlaces):
    """`count` more requests, which each make a small call, come before each of these."""

    def __init__(self, places: Iterable[Place], count: int) -> None:
        super().__init__(places)
        self.count = count

    def apply(self, session: str, run: Run) -> Run:
        before = self.tokens[session]
        steps: list[Step] = []
        for step in run.steps:
            if step.position in before:
                size = steps[-1].context if steps else step.context
                steps += [_added(step, size, size, _CALL_TOKENS)] * self.count
            steps.append(step)
        return run.with_steps(steps)


class CompactAt(Change):
    """Each context grows as it did, but is compacted whenever it is over `tokens`."""

    is_a_trade = True

    def __init__(self, sessions: Iterable[str], tokens: int) -> None:
        self.sessions, self.tokens = frozenset(sessions), tokens

    def apply(self, session: str, run: Run) -> Run:
        if all(step.context <= self.tokens for step in run.steps):
            return run
        return run.with_steps(list(self._steps(run)))

    def _steps(self, run: Run) -> Iterator[Step]:
        logged = size = 0.0  # the previous context: in the log, and in the replay
        for step in run.steps:
            # A logged compaction is not needed if the replay has already made room.
            has_room = size <= self.tokens < logged
            if step.is_summary:
                if not has_room:
                    yield _less(step, cached=max(0, logged - size))
            elif not step.is_reply:
                yield step
            elif step.follows_summary and has_room:
                read = size if step.read or step.written else 0
                yield replace(step, read=read, fresh=size - read, follows_summary=False)
                logged = step.context
            elif step.follows_summary or not logged:
                yield step
                logged = size = step.context
            else:
                growth, is_cached = step.context - logged, step.read >= logged / 2
                fresh = step.fresh if is_cached else None  # None: the history is paid for again
                if size > self.tokens:
                    yield from _compaction(step, size, run.startup, is_cached)
                    size = run.startup + KEPT_TOKENS + REREAD_TOKENS
                    fresh = max(0, growth) if step.read or step.written else None
                logged, size = step.context, max(run.startup, size + growth)
                read = min(size, step.read) if fresh is None else max(0, size - fresh)
                yield replace(step, read=read, fresh=size - read)


class CacheForAnHour(Change):
    """Every cache write is made for an hour, at that price. `KeepCache` says what it spares."""

    def __init__(self, sessions: Iterable[str]) -> None:
        self.sessions = frozenset(sessions)

    def apply(self, session: str, run: Run) -> Run:
        return run.with_steps([replace(step, written_1h=step.written) for step in run.steps])


class SwitchModel(Change):
    """The same tokens at another model's latest rates.

    Unpriced requests stay as they are. So do those to a model that gave no reply of its own, such
    as an advisor.
    """

    is_a_trade = True

    def __init__(self, sessions: Iterable[str], model: str, prices: Prices) -> None:
        self.sessions, self.rates = frozenset(sessions), latest_rates(model, prices)

    def apply(self, session: str, run: Run) -> Run:
        main = {step.rates for step in run.steps if step.is_reply} or range(len(run.rates))
        rates = [(n in main and own and self.rates) or own for n, own in enumerate(run.rates)]
        return replace(run, rates=rates)


class SkipSessions(Change):
    """These sessions are never started."""

    def __init__(self, sessions: Iterable[str]) -> None:
        self.sessions = frozenset(sessions)

    def apply(self, session: str, run: Run) -> Run:
        return run.with_steps([])


ORDER = (
    ShrinkContent,
    ShrinkStartup,
    StartAfresh,
    KeepCache,
    AddRequests,
    MergeRequests,
    DropRequests,
    CompactAt,
    CacheForAnHour,
    SkipSessions,
    SwitchModel,
)
"""Changes that name requests come before those that drop or add some, and rates come last."""


def _share(part: float, whole: float) -> float:
    return min(1, max(0, part / whole)) if whole else 0


def _less(step: Step, cached: float, fresh: float = 0) -> Step:
    """The step with fewer tokens. What one side does not have comes off the other."""
    size = max(0, step.context - cached - fresh)
    read = min(size, max(0, step.read - cached))
    return replace(step, read=read, fresh=size - read)


def _added(like: Step, cached: float, size: float, output: float) -> Step:
    read = cached if like.read or like.written else 0  # some providers cache nothing
    return Step(ADDED, read, size - read, output, like.written, like.written_1h, like.rates, False)


def _rereading(like: Step, size: float) -> Iterator[Step]:
    part = REREAD_TOKENS / _REREADS
    for done in range(_REREADS):
        yield _added(like, size + done * part, size + (done + 1) * part, _CALL_TOKENS)


def _compaction(like: Step, size: float, startup: float, is_cached: bool) -> Iterator[Step]:
    summary = _added(like, size if is_cached else min(size, like.read), size, SUMMARY_TOKENS)
    yield replace(summary, is_summary=True)
    yield _added(like, startup * _STARTUP_STILL_CACHED, startup + KEPT_TOKENS, _CALL_TOKENS)
    yield from _rereading(like, startup + KEPT_TOKENS)
