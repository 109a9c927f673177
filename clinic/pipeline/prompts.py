"""Joining the prompts of this run with those that earlier runs remembered."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from clinic.indicators.base import group_by
from clinic.pipeline.analysis import SessionAnalysis
from clinic.pipeline.options import Options
from clinic.pipeline.selection import Selection
from clinic.records import Problem, PromptMark
from clinic.stores import fingerprints
from clinic.stores.database import DamagedStoreError, StoreError

MarksByHome = dict[str, list[PromptMark]]


class PromptMemory:
    """The fingerprint store as a run reads it. Without one, a run compares its own prompts."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.problems: list[Problem] = []
        self._persists = False
        self.salt: bytes | None = None
        if not options.is_set(fingerprints.OFF_SWITCH):
            self.salt = fingerprints.new_salt()
            if not options.isolated:
                with self._using_store():
                    self.salt, self._persists = fingerprints.load_salt(), True

    def recall(
        self, sessions: Sequence[SessionAnalysis], selection: Selection
    ) -> tuple[list[PromptMark] | None, MarksByHome]:
        """All the prompts that are known, oldest first; and those that are to be saved."""
        known: list[PromptMark] = []
        unsaved: MarksByHome = {}
        for home, group in group_by(sessions, lambda session: session.summary.home).items():
            live = [mark for session in group for mark in session.prompts]
            typed = {mark for each in group if not each.summary.scripted for mark in each.prompts}
            known += live
            if self._persists and home:
                with self._using_store():
                    stored = fingerprints.load(home)
                    outlived = self._outlived(stored, live)
                    known += [mark for mark in outlived if selection.covers(mark.project)]
                    # A turn that the period cuts short must not replace the whole one.
                    if not self._options.until and (new := typed.difference(stored)):
                        unsaved[home] = list(new)
        known.sort(key=lambda mark: (mark.time, mark.id))
        return known if self.salt else None, unsaved

    def _outlived(self, stored: list[PromptMark], live: list[PromptMark]) -> list[PromptMark]:
        options = self._options
        taken = {(mark.fingerprint, place) for mark in live for place in (mark.origin, mark.id)}
        outlived = {
            (mark.fingerprint, mark.id): mark
            for mark in stored
            if taken.isdisjoint({(mark.fingerprint, mark.origin), (mark.fingerprint, mark.id)})
            and options.covers_harness(mark.harness)
            and (not options.since or mark.time >= options.since.timestamp())
            and (not options.until or mark.time <= options.until.timestamp())
        }
        return list(outlived.values())

    @contextmanager
    def _using_store(self) -> Iterator[None]:
        try:
            yield
        except StoreError as error:
            self.problems.append(error.problem)
            if isinstance(error, DamagedStoreError):
                self.salt = None
