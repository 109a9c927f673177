"""The work that is done on each source alone, and whose result can be cached."""

import gc
from array import array
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache

import msgspec
from msgspec import Raw, Struct, field

from clinic import redact
from clinic.adapters import ADAPTERS
from clinic.checkouts import remote_name
from clinic.errors import ClinicError
from clinic.i18n import _, speaking
from clinic.indicators.marks import job_of, marks
from clinic.lessons.entries import Lesson
from clinic.lessons.occurrences import Occurrences, find_occurrences
from clinic.logs.reader import LogReader
from clinic.money.bill import PricedSession, price
from clinic.money.ledger import Account, keep_account
from clinic.money.quotas import Quota, quota_of
from clinic.money.slices import Slice
from clinic.money.steps import pack
from clinic.pipeline.config import Config
from clinic.pipeline.discover import Source
from clinic.pipeline.outcomes import Outcomes, outcomes_by_kind
from clinic.pipeline.timeline import trace
from clinic.provenance import is_marking, marking
from clinic.records import (
    Kind,
    LogFeature,
    Outcome,
    Problem,
    Prompt,
    PromptMark,
    Request,
    Session,
    ToolCall,
)
from clinic.report import SessionSummary

_EVENTS_WORTH_A_COLLECTION = 20_000


class AnalysisSettings(Struct, frozen=True):
    """All that an analysis depends on, apart from the source and its cut."""

    config: Config
    salt: bytes | None
    language: str
    lessons: tuple[Lesson, ...] = ()
    """The lessons that only their anchors can tie to a failure."""
    marks_own_words: bool = field(default_factory=is_marking)


class Cut(Struct, frozen=True):
    """What to leave out of a source: copies of others' events, and what lies outside the period."""

    copied: tuple[int, ...] = ()
    since: float | None = None
    until: float | None = None


class Costs(Struct, array_like=True):
    usd: float
    rebuild_usd: float
    requests_unpriced: int
    slices: list[Slice]


class SessionAnalysis(Struct, array_like=True):
    summary: SessionSummary
    provides: frozenset[LogFeature]
    account: Account
    prompts: list[PromptMark]
    observations: dict[str, Raw]  # by indicator, each still encoded
    crashes: dict[str, str]
    trace: Raw
    steps: Raw  # for replays
    occurrences: Occurrences
    outcomes: dict[Kind, Outcomes]
    quota: Quota
    teams: tuple[str, ...]
    title_line: int
    user_costs: Costs | None = None  # without the prices of a project's config, if it has any

    def __post_init__(self) -> None:
        self.provides = _shared(self.provides)


@cache
def _shared(features: frozenset[LogFeature]) -> frozenset[LogFeature]:
    """One object for all equal sets: thousands of sessions have a few between them."""
    return features


class SourceAnalysis(Struct, array_like=True):
    sessions: list[SessionAnalysis] = []
    problems: list[Problem] = []
    unfinished: int = 0
    began: float = 0
    keys: bytes = b""  # of its events, packed
    is_cacheable: bool = False  # reading the same files again would give the same


def analyse_source(source: Source, cut: Cut, settings: AnalysisSettings) -> bytes:
    """The source's analysis, encoded as it travels between processes and rests in the cache."""
    with speaking(settings.language), marking(settings.marks_own_words):
        try:
            return msgspec.msgpack.encode(_analyse(source, cut, settings))
        except ClinicError:
            raise
        except Exception as error:  # one strange log must not cost the user the whole report
            reason = _("could not be examined: {error}", error=type(error).__name__)
            problem = Problem(source.files[0].path, reason)
            return msgspec.msgpack.encode(SourceAnalysis(problems=[problem]))


def load_sessions(source: Source, cut: Cut, reader: LogReader) -> list[Session]:
    """The sessions of a source that have work of their own left after the cut."""
    sessions = _parse(source, reader)
    if cut == Cut():
        return sessions
    copied = set(cut.copied)
    for session in sessions:
        time = session.began
        if cut.since is not None and not (time or any(event.time for event in session.events)):
            reason = _("it holds no times, so it is left out of any period that has a start")
            reader.problems.append(Problem(session.log, reason))
        kept = []
        for event in session.events:
            time = event.time or time
            event.inherited |= event.key in copied or (cut.since is not None and time < cut.since)
            if cut.until is None or time <= cut.until:
                kept.append(event)
        session.events = kept
    return [session for session in sessions if session.own_events]


def _parse(source: Source, reader: LogReader) -> list[Session]:
    paths = [file.path for file in source.files]
    adapter = ADAPTERS[source.harness]
    sessions = (adapter.parse_headless if source.is_headless else adapter.parse)(paths, reader)
    if sum(len(session.events) for session in sessions) >= _EVENTS_WORTH_A_COLLECTION:
        gc.collect()  # the parser is garbage by now, and can be larger than the records it made
    for session in sessions if source.model else ():
        for event in session.events:
            if type(event) is Request and event.tokens:  # what is not known stays unpriced
                event.model = event.model or source.model
    return [session for session in sessions if session.id not in source.superseded]


def _analyse(source: Source, cut: Cut, settings: AnalysisSettings) -> SourceAnalysis:
    reader = LogReader(settings.salt)
    sessions = load_sessions(source, cut, reader)
    keys = {event.key for session in sessions for event in session.own_events} - {0}
    analyses = [
        analyse_session(session, source.home, settings.config, settings.lessons)
        for session in sessions
    ]
    return SourceAnalysis(
        sessions=analyses,
        problems=reader.problems,
        unfinished=len(reader.unfinished),
        began=min((session.began for session in sessions), default=0),
        keys=array("Q", sorted(keys)).tobytes(),
        is_cacheable=not (
            source.is_piped or reader.failed or any(analysis.crashes for analysis in analyses)
        ),
    )


def analyse_session(
    parsed: Session, home: str, config: Config, lessons: Sequence[Lesson] = ()
) -> SessionAnalysis:
    session = price(parsed, config.prices)
    observations, crashes = {}, {}
    visible = session.provides | session.provides_in_part
    for id_, indicator in config.indicators.items():
        if session.role in indicator.roles and indicator.needs <= visible:
            try:
                observations[id_] = Raw(msgspec.msgpack.encode(indicator.observe(session)))
            except Exception as error:  # one indicator's crash is that indicator's result
                crashes[id_] = type(error).__name__
    return SessionAnalysis(
        _summarise(session, home),
        frozenset(session.provides),
        keep_account(session),
        list(marks(session)),
        observations,
        crashes,
        trace(session),
        pack(session),
        find_occurrences(session, lessons),
        outcomes_by_kind(session),
        quota_of(session),
        tuple(session.teams),
        session.title_line,
        None if config.user_prices is None else _costs(price(parsed, config.user_prices)),
    )


def _costs(session: PricedSession) -> Costs:
    return costs_of(_summarise(session, ""), keep_account(session))


def costs_of(summary: SessionSummary, account: Account) -> Costs:
    return Costs(summary.cost_usd, account.rebuild_usd, summary.requests_unpriced, account.slices)


def _summarise(session: PricedSession, home: str) -> SessionSummary:
    requests, calls = session.own(Request), session.own(ToolCall)
    charges = session.bill.charges(requests)
    outcomes = Counter(call.outcome for call in calls)
    times = [event.time for event in session.own_events if event.time]
    if not times and session.began:
        times = [session.began]
    return SessionSummary(
        id=session.id,
        harness=session.harness,
        log=session.log,
        parent=session.parent,
        role=session.role,
        scripted=session.scripted,
        job=job_of(session),
        project=session.project,
        repo=remote_name(session.remote),  # all that the log knows; `with_repositories` decides
        branch=redact.label(session.branch),
        home=home,
        version=session.version,
        models=[model for model, _count in Counter(r.model for r in requests).most_common()],
        started=datetime.fromtimestamp(min(times), UTC) if times else None,
        ended=datetime.fromtimestamp(max(times), UTC) if times else None,
        requests=len(requests),
        input_tokens=sum(request.input for request in requests),
        output_tokens=sum(request.output for request in requests),
        cache_read_tokens=sum(request.cache_read for request in requests),
        cache_write_tokens=sum(request.cache_write for request in requests),
        tool_calls=len(calls),
        tool_errors=len(calls) - outcomes[Outcome.OK] - outcomes[Outcome.UNKNOWN],
        tool_outcomes_unknown=outcomes[Outcome.UNKNOWN],
        prompts=len(session.own(Prompt)),
        requests_without_final_output=sum(not request.output_is_final for request in requests),
        requests_unpriced=sum(charge.rates is None for charge in charges),
        cost_usd=sum(charge.usd for charge in charges),
    )
