"""Joining the sessions of this run with those whose logs are gone."""

from array import array
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain

from msgspec.structs import replace

from clinic.adapters import ADAPTERS
from clinic.paths import last_name
from clinic.pipeline.conclude import Conclusion
from clinic.pipeline.options import Options
from clinic.pipeline.selection import Analysed, Selection
from clinic.pipeline.stored_sessions import RuleResult, rule_results, stored_session
from clinic.records import Problem, Role
from clinic.report import Repository, SessionSummary
from clinic.repositories import Repositories
from clinic.stores import history
from clinic.stores.database import attempt
from clinic.stores.history import Entry

_LANDMARKS = 64
"""The event keys kept. A copy of a twentieth of a session holds one in 96 cases of 100."""


class History:
    """The sessions of this run and of earlier ones.

    Only the user's own home has earlier ones. For any other, it knows just the logs that were read.
    """

    def __init__(
        self, options: Options, analysed: Analysed, selection: Selection, live: set[tuple[str, str]]
    ) -> None:
        """`live` has the harness and id of every session with a log, in the period or not."""
        self._options, self._analysed, self._selection = options, analysed, selection
        self._is_repriced = any(s.user_costs for _t, each in analysed for s in each.sessions)
        self._home = ""
        self._folders: dict[str, str] = {}
        self._stored: dict[tuple[str, str], Entry] = {}
        self.is_kept = False
        self.problems: list[Problem] = []
        if options.reads_own_home and not (options.isolated or options.is_set(history.OFF_SWITCH)):
            self._load()
        self.all_gone = [
            replace(entry, repo=selection.repository_of(entry.project, entry.repo))
            for key, entry in self._stored.items()
            if key not in live and options.covers_harness(entry.harness)
        ]
        """The sessions of the chosen harnesses, of any time, whose logs are gone."""
        self.gone = [
            entry for entry in self.all_gone if selection.covers(entry.project, entry.repo)
        ]
        """Those of them that worked in the chosen folders."""
        self._past = list(self._in_period(self.gone))

    def uses(self) -> dict[str, list[tuple[SessionSummary, list[str]]]]:
        """The servers or skills that each session without a log used, by indicator."""
        uses: dict[str, list[tuple[SessionSummary, list[str]]]] = {}
        for entry in self._past:
            summary = self.summary_of(entry)
            for indicator, names in entry.used.items():
                uses.setdefault(indicator, []).append((summary, names))
        return uses

    def entries(self, conclusions: Sequence[Conclusion]) -> tuple[list[Entry], list[Entry]]:
        """All the sessions in scope, with a log or without; and those that are to be saved."""
        options, rules = self._options, list(rule_results(conclusions))
        # Most rules look at one session. What the others find depends on which sessions are read.
        is_narrowed = any(
            (options.since, options.until, options.project, options.repo, options.harnesses)
        )
        passing = {r.rule for r in rules if is_narrowed and not r.indicator.is_per_session}
        lasting = {r.rule for r in rules if r.indicator.is_pooled}
        entries, to_keep = [], {}
        for entry, is_whole in self._live(rules):
            entry.met = {c.indicator.id: c.met[entry.id] for c in conclusions if entry.id in c.met}
            if self.is_kept and is_whole:
                kept = to_keep[entry.harness, entry.id] = self._merged(entry, passing, lasting)
                entry.found = entry.found | kept.found
            entries.append(entry)
        unsaved = [entry for key, entry in to_keep.items() if entry != self._stored.get(key)]
        return entries + self._past, unsaved

    def past_summaries(self) -> list[SessionSummary]:
        """The sessions without a log that touch the period, each with its cost in the period."""
        return [
            replace(
                self.summary_of(entry),
                models=[entry.model] if entry.model else [],
                prompts=entry.prompts,
                requests=entry.requests,
                requests_unpriced=entry.requests_unpriced,
                requests_without_final_output=entry.requests_without_final_output,
                tool_calls=entry.calls,
                tool_errors=entry.failed_calls,
                cost_usd=entry.cost_usd - self._spent_outside_period(entry),
            )
            for entry in self._past
        ]

    def repository(self, key: str, with_logs: Repositories) -> Repository:
        """A repository, even one that no log is about. If its name is taken, its key serves."""
        if known := with_logs.by_key.get(key):
            return known
        others = {*with_logs.by_key, *(entry.repo for entry in self.all_gone)} - {key}
        is_taken = last_name(key) in map(last_name, others)
        return Repository(key=key, name=key if is_taken else last_name(key))

    def stored(self, session: SessionSummary) -> Entry | None:
        return self._stored.get((session.harness, session.id))

    def summary_of(self, entry: Entry) -> SessionSummary:
        return SessionSummary(
            id=entry.id,
            harness=entry.harness,
            log="",
            parent=entry.parent,
            role=Role(entry.role),
            project=entry.project,
            repo=entry.repo,
            branch=entry.branch,
            home=self._home,
            version=entry.version,
            models=[],
            started=datetime.fromtimestamp(entry.started, UTC),
            ended=datetime.fromtimestamp(entry.ended, UTC),
        )

    def _load(self) -> None:
        (home,) = self._options.resolved_homes()
        self._home = str(home.path)
        for name, adapter in ADAPTERS.items():
            self._folders[name] = str(next(iter(adapter.log_folders(home)), home.path))
        stored, self.problems = attempt(history.load)
        own = (entry for entry in stored or () if entry.folder == self._folders.get(entry.harness))
        self._stored = {(entry.harness, entry.id): entry for entry in own}
        self.is_kept = not self.problems

    def _live(self, rules: Sequence[RuleResult]) -> Iterator[tuple[Entry, bool]]:
        """Each session that has a log, and whether it lies within the period from end to end."""
        copied = self._copied_from_the_gone()
        for (_source, cut), analysis in self._analysed:
            keys = array("Q", analysis.keys)
            is_heir = bool(copied) and not copied.isdisjoint(keys)
            is_whole = cut.since is None and cut.until is None
            for session in analysis.sessions:
                summary = session.summary
                if not self._selection.covers(summary.project, summary.repo):
                    continue
                entry = stored_session(
                    session, self._folders.get(summary.harness, summary.home), rules
                )
                if session is analysis.sessions[0]:
                    # The keys are sorted hashes, so the first ones are a fair sample.
                    entry.landmarks = b"".join(key.to_bytes(8) for key in keys[:_LANDMARKS])
                if is_heir:
                    entry = self._without_inheritance(entry)
                entry.comparable &= is_whole
                yield entry, is_whole and summary.started is not None

    def _copied_from_the_gone(self) -> set[int]:
        """The landmarks of sessions without a log that turn up in the logs."""
        if not self.all_gone:
            return set()
        live = set(array("Q", b"".join(analysis.keys for _task, analysis in self._analysed)))
        return live.intersection(chain.from_iterable(e.landmark_keys for e in self.all_gone))

    def _without_inheritance(self, fork: Entry) -> Entry:
        """A fork's entry. With its original gone, its log passes copied work off as its own."""
        earlier = self._stored.get((fork.harness, fork.id))
        if not earlier:
            return replace(fork, comparable=False)
        return replace(
            earlier,
            used=fork.used,
            branch=fork.branch,
            spending=fork.spending,
            limits=fork.limits,
            quota=fork.quota,
        )

    def _merged(self, entry: Entry, passing: set[str], lasting: set[str]) -> Entry:
        """The entry with what other runs found in the same work, under their rules."""
        found = {rule: value for rule, value in entry.found.items() if rule not in passing}
        old = self._stored.get((entry.harness, entry.id))
        if old and _extent(old) == _extent(entry):
            found = old.found | found | {rule: True for rule in lasting if old.found.get(rule)}
            if self._is_repriced:  # some rules weigh dollars
                found |= old.found
            return replace(entry, found=found, met=old.met | entry.met)
        return replace(entry, found=found)

    def _spent_outside_period(self, entry: Entry) -> float:
        since, until = self._options.period
        return sum(each.cost_usd for each in entry.spending if not since <= each.time <= until)

    def _in_period(self, entries: Sequence[Entry]) -> Iterator[Entry]:
        since, until = self._options.period
        for entry in entries:
            started, ended = max(since, entry.started), min(until, entry.ended)
            if started <= ended:
                is_whole = (started, ended) == (entry.started, entry.ended)
                comparable = entry.comparable and is_whole
                yield replace(entry, started=started, ended=ended, comparable=comparable)


def _extent(entry: Entry) -> tuple[float, float, int, int]:
    return entry.started, entry.ended, entry.requests, entry.calls
