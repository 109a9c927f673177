"""A period's cost against that of the one before, where both are really known."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from itertools import pairwise

from clinic.pipeline.inputs import Inputs
from clinic.pipeline.selection import Selection, with_repositories
from clinic.report import Comparison, Ledger, SessionSummary
from clinic.stores.history import Entry

_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)
_INSTANT = timedelta(microseconds=1)
_NEGLIGIBLE = 0.05


def compare_periods(inputs: Inputs, ledger: Ledger) -> Comparison | None:
    """The period of `--since`, or else the last seven whole days, against as long before it."""
    options = inputs.options
    sessions = [session.summary for session in inputs.sessions]
    until = min(options.now, options.until or options.now)
    if not options.since:
        until = datetime.combine(
            (until + _INSTANT).astimezone(options.zone), time.min, options.zone
        )
    since = options.since or until - _WEEK
    length = until - since
    if length + _INSTANT < _DAY or length.total_seconds() > since.timestamp():
        return None
    start = since - length
    recent = [s for s in sessions if s.ended and s.ended >= since]
    is_partly_gone = _spent(inputs.history.gone, since, until) > 0
    if is_partly_gone or not _is_known_from(start, recent, inputs):
        return None
    if options.since:
        before = _sessions_within(start, since - _INSTANT, inputs)
        usd, earlier_usd = (sum(s.cost_usd for s in each) for each in (sessions, before))
    else:
        before = [s for s in sessions if s.ended and start <= s.ended < since]
        usd, earlier_usd = _of_days(ledger, since, until), _of_days(ledger, start, since)
    earlier_usd += _spent(inputs.history.gone, start, since)
    if not (usd and earlier_usd and _is_priced(recent) and _is_priced(before)):
        return None
    return Comparison(since=since, until=until, cost_usd=usd, earlier_usd=earlier_usd)


def _is_known_from(start: datetime, sessions: Sequence[SessionSummary], inputs: Inputs) -> bool:
    """Whether the logs or the history of every harness that matters reach back that far.

    Harnesses delete the logs that ended longest ago, so an old start proves nothing. History has
    only what clinic saw in time, so a silent week in it may be a gap.
    """
    spent: Counter[tuple[str, str]] = Counter()
    for session in sessions:
        spent[session.home, session.harness] += session.requests
    first_ends = inputs.analyses.first_ends()

    def is_known(home: str, harness: str) -> bool:
        first = first_ends[home, harness].timestamp()
        ends = [e.ended for e in inputs.history.gone if e.harness == harness and e.ended < first]
        before = [end for end in (*ends, first) if end <= start.timestamp()]
        chain = sorted(end for end in (*ends, first) if before and end >= max(before))
        return bool(chain) and all(b - a <= _WEEK.total_seconds() for a, b in pairwise(chain))

    least = _NEGLIGIBLE * spent.total()
    return all(is_known(*source) for source, requests in spent.items() if requests > least)


def _sessions_within(since: datetime, until: datetime, inputs: Inputs) -> list[SessionSummary]:
    analysed, repositories = with_repositories(inputs.analyses.within(since, until))
    selection = Selection(inputs.options, repositories)
    summaries = (session.summary for _task, analysis in analysed for session in analysis.sessions)
    return [s for s in summaries if s.ended and selection.covers(s.project, s.repo)]


def _of_days(ledger: Ledger, since: datetime, until: datetime) -> float:
    return sum(r.usd for r in ledger.by_day if str(since.date()) <= r.name < str(until.date()))


def _spent(entries: Sequence[Entry], since: datetime, until: datetime) -> float:
    """The part of their cost that falls in the period, if each spent at an even rate."""
    usd = 0.0
    for entry in entries:
        ended = max(entry.ended, entry.started + 1)
        overlap = min(ended, until.timestamp()) - max(entry.started, since.timestamp())
        usd += entry.cost_usd * max(0, overlap) / (ended - entry.started)
    return usd


def _is_priced(sessions: Sequence[SessionSummary]) -> bool:
    unpriced = sum(session.requests_unpriced for session in sessions)
    return unpriced <= _NEGLIGIBLE * sum(session.requests for session in sessions)
