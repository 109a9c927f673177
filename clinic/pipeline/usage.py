"""Adding up the work by day, repository or any other key. No indicator concludes anything."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo
from functools import partial
from typing import Any

from msgspec.structs import replace

from clinic.adapters import TITLES
from clinic.adapters.live import WITH_STATUS_LINE
from clinic.i18n import _, speaking
from clinic.indicators.base import headcount
from clinic.money.slices import Slice
from clinic.pipeline.headless import headless_notes
from clinic.pipeline.logs import Logs, read_logs
from clinic.pipeline.options import Options
from clinic.pipeline.quota import Quotas, account_of, count, moment
from clinic.pipeline.rates import remembered_rates
from clinic.pipeline.selection import with_repositories
from clinic.pipeline.sources import Progress
from clinic.pipeline.totals import price_notes, totals_of
from clinic.pipeline.work import Work, all_work
from clinic.provenance import own
from clinic.records import LogFeature, Problem, Role
from clinic.stores import history
from clinic.stores.database import attempt
from clinic.usage import Amounts, Row, Usage

_OF_TIME = ("day", "week", "month", "window")


def build_usage(options: Options, by: Sequence[str], progress: Progress | None = None) -> Usage:
    with speaking(options.language), remembered_rates(options):
        logs = read_logs(options, progress)
        works = all_work(logs.analysed, logs.history)
        chosen = list(_chosen(works, logs, options))
        if options.since or options.until:
            whole, _repositories = with_repositories(logs.analyses.within(None, None))
            works = all_work(whole, logs.history)
        quotas = Quotas(works, options)
        by = _with_accounts(by, chosen)
        rows = _in_order(_rows(chosen, by, quotas, options.zone), by)
        totals, accounts = Amounts.of(rows), [session.account for session in logs.sessions]
        with_logs = totals_of([session.summary for session in logs.sessions], accounts)
        limits, readings = list(quotas.limits(chosen)), list(quotas.latest())
        unread = {work.session.harness for work in chosen} - {r.harness for r in readings}
        could_tell = unread & WITH_STATUS_LINE if options.reads_own_home else ()
        repos = {work.session.repo for work in chosen}
        repos.update(each.repo for limit in limits for each in limit.ran or ())
        times = [each.time for work in chosen for each in work.slices if each.time]
        gone = [work for work in chosen if not work.has_log]
        return Usage(
            by=tuple(map(own, by)),
            timezone=own(str(options.zone)),
            started=moment(min(times, default=0), options.zone),
            ended=moment(max(times, default=0), options.zone),
            totals=totals,
            cost_is_lower_bound=with_logs.cost_is_lower_bound or totals.requests_unpriced > 0,
            rows=rows,
            limits=limits,
            readings=readings,
            limits_not_logged=list(map(own, sorted(_without_limits(logs)))),
            percentages_not_logged=list(map(own, sorted(unread))),
            status_line_would_tell=list(map(own, sorted(could_tell))),
            sessions_without_log=sum(work.session.role is Role.MAIN for work in gone),
            notes=[
                *_history_notes(gone),
                *price_notes(with_logs, accounts),
                *headless_notes(logs.sessions, options.model),
            ],
            harnesses=dict(TITLES),
            repositories=[logs.history.repository(key, logs.repositories) for key in sorted(repos)],
            problems=sorted({*logs.problems, *quotas.problems, *_keep_history(logs)}),
        )


def _chosen(works: Sequence[Work], logs: Logs, options: Options) -> Iterator[Work]:
    """The work that the options choose. That with a log is already cut to the period."""
    for work in works:
        if logs.selection.covers(work.session.project, work.session.repo):
            part = work if work.has_log else work.within(*options.period)
            if part.has_log or part.slices or part.quota.hits:
                yield part


def _with_accounts(by: Sequence[str], chosen: Sequence[Work]) -> tuple[str, ...]:
    """The keys, with those that tell windows apart: each harness of each home has its own."""
    if "window" not in by:
        return tuple(by)
    has_homes = len({work.session.home for work in chosen}) > 1
    needed = ("home", "harness") if has_homes else ("harness",)
    return *(key for key in needed if key not in by), *by


def _rows(works: Sequence[Work], by: Sequence[str], quotas: Quotas, zone: tzinfo) -> list[Row]:
    def value(work: Work, each: Slice, key: str) -> Any:
        if key == "window":
            return quotas.windows(account_of(work)).at(each.time)
        if key in _OF_TIME:
            return each.time and _first_day(datetime.fromtimestamp(each.time, zone).date(), key)
        if key == "branch":
            return each.branch or work.session.branch
        return each.model if key == "model" else getattr(work.session, key)

    rows: dict[tuple[Any, ...], Row] = {}
    for work in works:
        for each in work.slices:
            values = tuple(map(partial(value, work, each), by))
            if values not in rows:
                rows[values] = _row(dict(zip(by, values, strict=True)), zone)
            count(each, work, rows[values])
    return list(rows.values())


def _first_day(day: date, period: str) -> date:
    if period == "week":
        return day - timedelta(days=day.weekday())
    return day.replace(day=1) if period == "month" else day


def _row(values: dict[str, Any], zone: tzinfo) -> Row:
    row = Row()
    for key, value in values.items():
        if key == "window" and value:
            row = replace(
                row,
                window=own(datetime.fromtimestamp(value.start, zone).isoformat("T", "seconds")),
                window_ends=datetime.fromtimestamp(value.end, zone),
                window_is_logged=value.is_logged,
                window_percent=value.percent,
            )
        elif key in _OF_TIME and value:
            setattr(row, key, own(f"{value:%Y-%m}" if key == "month" else str(value)))
        else:
            setattr(row, key, value or "")
    return row


def _in_order(rows: Sequence[Row], by: Sequence[str]) -> list[Row]:
    """Times run forwards, and of anything else the most costly comes first."""
    usd: Counter[tuple[str, ...]] = Counter()
    tokens: Counter[tuple[str, ...]] = Counter()

    def groups(row: Row) -> list[tuple[str, ...]]:
        return [tuple(getattr(row, key) for key in by[: end + 1]) for end in range(len(by))]

    def rank(key: str, group: tuple[str, ...]) -> tuple[float, float, str]:
        return (0, 0, group[-1]) if key in _OF_TIME else (-usd[group], -tokens[group], group[-1])

    for row in rows:
        usd.update(dict.fromkeys(groups(row), row.cost_usd))
        tokens.update(dict.fromkeys(groups(row), row.tokens))
    return sorted(rows, key=lambda row: list(map(rank, by, groups(row))))


def _without_limits(logs: Logs) -> set[str]:
    logged = {s.summary.harness for s in logs.sessions if LogFeature.LIMITS in s.provides}
    return {session.summary.harness for session in logs.sessions} - logged


def _history_notes(gone: Sequence[Work]) -> Iterator[str]:
    if gone:
        yield _(
            "{usd:usd} of this comes from clinic's history, since the logs of "
            "{count:session|sessions} are gone.",
            usd=sum(each.usd for work in gone for each in work.slices),
            count=headcount(work.session for work in gone),
        )
    if old := [work for work in gone if not work.has_tokens]:
        yield _(
            "An earlier clinic stored {count:session|sessions} ({usd:usd}) without tokens, branch "
            "or limits. Each counts at the time when it began, and under its main model.",
            usd=sum(each.usd for work in old for each in work.slices),
            count=headcount(work.session for work in old),
        )


def _keep_history(logs: Logs) -> list[Problem]:
    """So that the work outlives its logs for someone who never asks for a report."""
    unsaved = logs.history.entries([])[1] if logs.history.is_kept else []
    return attempt(partial(history.save, unsaved))[1] if unsaved else []
