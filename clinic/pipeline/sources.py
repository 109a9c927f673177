"""Analysing every source, so that each event is counted once and only within the period.

A source is first analysed whole, knowing nothing of the others. Only the few that turn out to hold
copied events, or to straddle an end of the period, are analysed again with those parts cut. So a
new fork, or `--since 7d` a minute later, leaves almost all of the cache valid.
"""

import os
from array import array
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec

import msgspec
from xxhash import xxh3_128_digest

from clinic import __version__
from clinic.logs.files import walk
from clinic.pipeline import workers
from clinic.pipeline.analysis import AnalysisSettings, Cut, SourceAnalysis
from clinic.pipeline.discover import Source
from clinic.pipeline.headless import regrouped
from clinic.pipeline.options import Options
from clinic.pipeline.rates import remembered_rates
from clinic.pipeline.teams import with_leads
from clinic.pipeline.workers import Task
from clinic.provenance import is_marking
from clinic.stores import cache

Progress = Callable[[int, int], None]
"""A function that is told the bytes that have been read, and those that there are to read."""

_DECODER = msgspec.msgpack.Decoder(SourceAnalysis)
_CODE = ("clinic", "clinic.adapters", "clinic.indicators", "clinic.templates", "genai_prices")
_SAVE_EVERY = 500
_EPOCH = datetime.fromtimestamp(0, UTC)


class Analyses:
    """Every source, analysed whole. Any period can be cut from them."""

    def __init__(
        self,
        sources: Sequence[Source],
        settings: AnalysisSettings,
        options: Options,
        progress: Progress | None = None,
    ) -> None:
        if settings.salt is None and not options.isolated:
            cache.forget_fingerprints()
        signature = _signature(settings) if options.cache and not options.isolated else None
        self._analyse = partial(
            _analyses, settings=settings, options=options, signature=signature, progress=progress
        )
        with remembered_rates(options):
            whole = dict(zip(sources, self._analyse([(s, Cut()) for s in sources]), strict=True))
            self._sources = regrouped(sources, list(whole.values()))
            new = [source for source in self._sources if source not in whole]
            whole.update(zip(new, self._analyse([(s, Cut()) for s in new]), strict=True))
        self._whole = [whole[source] for source in self._sources]

    def within(
        self, since: datetime | None, until: datetime | None
    ) -> list[tuple[Task, SourceAnalysis]]:
        """The sources that touch the period, oldest first, with only their own work in it."""
        cuts = _cuts(self._sources, self._whole, since, until)
        tasks = {index: (self._sources[index], cut) for index, cut in cuts.items()}
        recut = {index: tasks[index] for index, cut in cuts.items() if cut != Cut()}
        again = dict(zip(recut, self._analyse(list(recut.values())), strict=True))
        analyses = with_leads([again.get(index, whole) for index, whole in enumerate(self._whole)])
        return [(task, analyses[index]) for index, task in tasks.items()]

    def session_ids(self) -> set[tuple[str, str]]:
        """The harness and the id of every session, of any time."""
        return {(s.summary.harness, s.summary.id) for each in self._whole for s in each.sessions}

    def first_ends(self) -> dict[tuple[str, str], datetime]:
        """When the log that was finished first was last written to, by home and harness."""
        ends: dict[tuple[str, str], datetime] = {}
        for source, analysis in zip(self._sources, self._whole, strict=True):
            if times := _times(analysis):
                key = source.home, source.harness
                ends[key] = min(max(times), ends.get(key, max(times)))
        return ends


def _cuts(
    sources: Sequence[Source],
    analyses: Sequence[SourceAnalysis],
    since: datetime | None,
    until: datetime | None,
) -> dict[int, Cut]:
    """The cut of each source that touches the period, by its index, oldest first."""
    claimed: set[int] = set()
    named: set[tuple[str, str]] = set()
    cuts = {}
    for index in _by_ownership(sources, analyses):
        keys = array("Q", analyses[index].keys)
        copied = tuple(sorted(claimed.intersection(keys)))
        claimed.update(keys)
        names = {(s.summary.harness, s.summary.id) for s in analyses[index].sessions}
        if names and not keys and names <= named:  # a copy, with no events to tell it by
            continue
        named |= names
        times = _times(analyses[index])
        if times and ((since and max(times) < since) or (until and min(times) > until)):
            continue
        cuts[index] = Cut(
            copied,
            since.timestamp() if since and names and min(times, default=_EPOCH) < since else None,
            until.timestamp() if until and times and max(times) > until else None,
        )
    return cuts


def _by_ownership(sources: Sequence[Source], analyses: Sequence[SourceAnalysis]) -> list[int]:
    """The sources' indexes, in the order in which they may claim a shared event.

    An unmarked fork begins when its original does, but ends later. Of two copies of one session,
    though, the one to keep is the one that goes on longer: the smaller, if it alone is compressed.
    """
    firsts = [analysis.sessions[0].summary if analysis.sessions else None for analysis in analyses]
    ended: dict[str, datetime] = {}
    for first in filter(None, firsts):
        ended[first.id] = max(ended.get(first.id, _EPOCH), first.ended or _EPOCH)
    ranks = [
        (
            analysis.began,
            ended[first.id] if first else _EPOCH,
            -max(_times(analysis), default=_EPOCH).timestamp(),
            -source.size,
            source.files,
        )
        for source, analysis, first in zip(sources, analyses, firsts, strict=True)
    ]
    return sorted(range(len(sources)), key=ranks.__getitem__)


def _times(analysis: SourceAnalysis) -> list[datetime]:
    summaries = (session.summary for session in analysis.sessions)
    return [time for summary in summaries for time in (summary.started, summary.ended) if time]


def _analyses(
    tasks: Sequence[Task],
    settings: AnalysisSettings,
    options: Options,
    signature: bytes | None,
    progress: Progress | None,
) -> list[SourceAnalysis]:
    keys = {_key(task, signature): index for index, task in enumerate(tasks)} if signature else {}
    analyses = {keys[key]: _DECODER.decode(data) for key, data in cache.load(keys)}
    missing = [index for index in range(len(tasks)) if index not in analyses]
    done, total = 0, sum(tasks[index][0].size for index in missing)
    unsaved: dict[cache.Key, bytes] = {}
    with closing(workers.run([tasks[index] for index in missing], settings, options)) as finished:
        for position, data in finished:
            index = missing[position]
            analyses[index] = _DECODER.decode(data)
            if signature and analyses[index].is_cacheable:
                unsaved[_key(tasks[index], signature)] = data
            if len(unsaved) >= _SAVE_EVERY:
                cache.save(unsaved, salted=settings.salt is not None)
                unsaved = {}
            done += tasks[index][0].size
            if progress:
                progress(done, total)
    cache.save(unsaved, salted=settings.salt is not None)
    return [analyses[index] for index in range(len(tasks))]


def _key(task: Task, signature: bytes) -> cache.Key:
    source, cut = task
    kind = (cut == Cut(), cut.since is None)  # a log that straddles `--since` is cut both ways
    is_regrouped = source.is_headless and (len(source.files) > 1 or bool(source.superseded))
    slot = (source.harness, source.home, source.files[0].path, kind, is_regrouped, is_marking())
    return xxh3_128_digest(repr(slot).encode()), xxh3_128_digest(signature + repr(task).encode())


def _signature(settings: AnalysisSettings) -> bytes:
    """A hash of the thresholds, the prices, the salt, the language, and the code itself."""
    specs = filter(None, map(find_spec, _CODE))
    folders = {os.path.dirname(spec.origin) for spec in specs if spec.origin}
    code = [list(walk(f, lambda path: path.endswith((".py", ".po")), [])) for f in sorted(folders)]
    return xxh3_128_digest(repr((__version__, code, settings)).encode())
