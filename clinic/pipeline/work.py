"""What each session spent, from its log or else from the history, with nothing counted twice."""

from array import array
from collections.abc import Iterator, Sequence
from math import inf

from msgspec import Struct
from msgspec.structs import astuple, replace

from clinic.money.quotas import Hit, Quota, Reading
from clinic.money.slices import Slice
from clinic.pipeline.history import History
from clinic.pipeline.selection import Analysed
from clinic.records import Window
from clinic.report import SessionSummary
from clinic.stores.history import Entry


class Work(Struct):
    session: SessionSummary
    slices: list[Slice]
    quota: Quota
    has_tokens: bool = True
    """False if version 0.1.0 stored it: then one slice at its start holds its whole cost."""

    @property
    def has_log(self) -> bool:
        return bool(self.session.log)

    def within(self, since: float, until: float) -> "Work":
        return replace(
            self,
            slices=[each for each in self.slices if since <= each.time <= until],
            quota=replace(
                self.quota, hits=[h for h in self.quota.hits if since <= h.time <= until]
            ),
        )


def all_work(analysed: Analysed, history: History) -> list[Work]:
    """The work in these logs, and all of which only the history knows.

    Once its original is gone, a fork's log passes the copied work off as its own.
    """
    gone = sorted(history.all_gone, key=lambda entry: (entry.started, entry.ended))
    undetailed = {key: e for e in reversed(gone) if not _is_detailed(e) for key in e.landmark_keys}
    works = []
    for entry in gone:
        original = _original(entry.landmark_keys, undetailed) if undetailed else None
        work = _stored_work(entry, history.summary_of(entry))
        works.append(_after(original, work, entry) if original and original is not entry else work)
    for _task, analysis in analysed:
        original = _original(array("Q", analysis.keys), undetailed) if undetailed else None
        for each in analysis.sessions:
            work = Work(each.summary, each.account.slices, each.quota)
            works.append(_after(original, work, history.stored(each.summary)) if original else work)
    return list(_without_copies(works)) if gone else works


def _is_detailed(entry: Entry) -> bool:
    return bool(entry.spending) or not entry.requests


def _stored_work(entry: Entry, session: SessionSummary) -> Work:
    quota = Quota(
        [
            Reading(r.allowance, Window(r.window), r.percent, r.resets, r.time, 0)
            for r in entry.quota
        ],
        [Hit(Window(h.window), h.resets, h.time, "", h.requests_beyond) for h in entry.limits],
    )
    if _is_detailed(entry):
        return Work(session, [Slice(*astuple(spent)) for spent in entry.spending], quota)
    whole = Slice(
        entry.started, 0, entry.model, entry.requests, entry.requests_unpriced, usd=entry.cost_usd
    )
    return Work(session, [whole], quota, has_tokens=False)


def _without_copies(works: Sequence[Work]) -> Iterator[Work]:
    """A slice that the history shares goes to its first owner, unless it has grown in a copy."""
    stored = {each.key for work in works if not work.has_log for each in work.slices} - {0}
    owned: dict[tuple[int, int], Slice] = {}
    for work in works:
        for name, each in _named(work, stored):
            first = owned.setdefault(name, each)
            if each.time == first.time and each.requests > first.requests:
                owned[name] = each
    refused: set[tuple[str, float]] = set()
    for work in works:
        copies = {id(each) for name, each in _named(work, stored) if owned[name] is not each}
        slices = [each for each in work.slices if id(each) not in copies]
        hits = [hit for hit in work.quota.hits if (work.session.harness, hit.time) not in refused]
        if not work.has_log:
            refused.update((work.session.harness, hit.time) for hit in hits if hit.time)
        yield replace(work, slices=slices, quota=replace(work.quota, hits=hits))


def _named(work: Work, keys: set[int]) -> Iterator[tuple[tuple[int, int], Slice]]:
    """The slices with these keys, numbered, since some logs give all their events one key."""
    seen: dict[int, int] = {}
    for each in work.slices:
        if each.key in keys:
            seen[each.key] = seen.get(each.key, 0) + 1
            yield (each.key, seen[each.key]), each


def _original(keys: Sequence[int], by_landmark: dict[int, Entry]) -> Entry | None:
    """The first of the sessions of which these keys hold a copy."""
    found = (by_landmark[key] for key in by_landmark.keys() & keys)
    return min(found, key=lambda entry: (entry.started, entry.ended), default=None)


def _after(original: Entry, fork: Work, stored: Entry | None) -> Work:
    """A fork's own work, where the history has only its original's totals to tell it by."""
    # If it was stored while its original was there, its entry says when its own work began.
    own_start = stored.started if stored and stored.comparable else None
    if fork.has_tokens:
        return fork.within(own_start or original.ended + 0.001, inf)
    (whole,) = fork.slices
    if own_start or whole.requests <= original.requests:
        return fork if own_start else replace(fork, slices=[])
    own = replace(
        whole,
        time=original.ended,
        requests=whole.requests - original.requests,
        requests_unpriced=max(0, whole.requests_unpriced - original.requests_unpriced),
        usd=max(0, whole.usd - original.cost_usd),
    )
    return replace(fork, slices=[own])
