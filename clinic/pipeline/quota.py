"""What `clinic usage` says of a plan's quota: windows, limits, and the latest readings."""

from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from math import inf

from msgspec.structs import asdict, replace

from clinic.errors import ClinicError
from clinic.indicators.base import group_by
from clinic.locators import locate
from clinic.money.quotas import RESET_DRIFT, Limit, Reading, limits_reached
from clinic.money.slices import Slice
from clinic.money.windows import Windows
from clinic.pipeline.options import Options
from clinic.pipeline.work import Work
from clinic.records import Problem, Window
from clinic.stores import history, readings
from clinic.usage import Amounts, LatestReading, Spender, UsedUp

Account = tuple[str, str]
"""A home and a harness, which have one quota between them."""


class Quotas:
    """A quota is used by all of an account's work, whichever part of it the options choose."""

    def __init__(self, everything: Sequence[Work], options: Options) -> None:
        self._zone = options.zone
        self._now = min(options.now, options.until or options.now).timestamp()
        self._work = group_by(everything, account_of)
        self._windows: dict[Account, Windows] = {}
        self._readings = {
            account: [(each, work.session.log) for work in own for each in work.quota.readings]
            for account, own in self._work.items()
        }
        self.problems: list[Problem] = []
        if options.reads_own_home and not (options.isolated or options.is_set(history.OFF_SWITCH)):
            self._add_kept_readings(options)

    def windows(self, account: Account) -> Windows:
        if account not in self._windows:
            own = self._work.get(account, [])
            self._windows[account] = Windows(
                (each.time for work in own for each in work.slices),
                [reading for reading, _log in self._readings.get(account, ())],
                [hit for work in own for hit in work.quota.hits],
            )
        return self._windows[account]

    def limits(self, chosen: Sequence[Work]) -> Iterator[UsedUp]:
        """Those that the chosen work ran into, each from when any work first did."""
        signs = [(work.session, hit) for work in chosen for hit in work.quota.hits]
        everything = (work for own in self._work.values() for work in own)
        for limit in limits_reached((work.session, work.quota.hits) for work in everything):
            if not any(limit.covers(*sign) for sign in signs):
                continue
            zone, first = self._zone, limit.first
            published = replace(
                limit.published(),
                reached=moment(first.time, zone),
                resets=moment(first.resets, zone),
            )
            yield UsedUp(**asdict(published), home=limit.session.home, ran=self._what_ran(limit))

    def latest(self) -> Iterator[LatestReading]:
        for (home, harness), seen in sorted(self._readings.items()):
            past = (each for each in seen if 0 < each[0].time <= self._now)
            by_window = group_by(past, lambda each: (each[0].allowance, each[0].window))
            for _key, own in sorted(by_window.items()):
                last, log = max(own, key=lambda each: (each[0].time, each[0].line))
                ends = last.resets or last.time + (last.window.seconds or inf)
                yield LatestReading(
                    harness=harness,
                    home=home,
                    allowance=last.allowance,
                    window=last.window,
                    percent=last.percent,
                    seen=datetime.fromtimestamp(last.time, self._zone),
                    resets=moment(last.resets, self._zone),
                    has_reset=ends <= self._now,
                    locator=log and locate(log, last.line),
                )

    def _add_kept_readings(self, options: Options) -> None:
        (home,) = options.resolved_homes()
        try:
            kept = readings.load()
        except ClinicError as error:
            path = str(readings.location())
            self.problems.append(Problem(path, str(error).removeprefix(f"{path} ")))
            return
        windows = {window.value: window for window in Window}
        for harness, window, percent, resets, time in kept:
            if options.covers_harness(harness):
                reading = Reading("", windows.get(window, Window.OTHER), percent, resets, time, 0)
                self._readings.setdefault((str(home.path), harness), []).append((reading, ""))

    def _what_ran(self, limit: Limit) -> list[Spender] | None:
        first = limit.first
        if not (first.resets and first.window.seconds):
            return None
        start = first.resets - first.window.seconds
        account = limit.session.home, limit.session.harness
        own, windows = self._work.get(account, []), self.windows(account)

        def is_in_the_window(time: float) -> bool:
            if first.window is Window.FIVE_HOUR and start - RESET_DRIFT <= time < start:
                return windows.at(time) == windows.at(first.time)  # as the rows have it
            return start <= time < first.resets

        sessions = {work.session.id: work.session for work in own}
        spenders: dict[str, Spender] = {}
        for work in own:
            slices = [each for each in work.slices if is_in_the_window(each.time)]
            top, seen = work.session, set()
            while slices and top.parent in sessions and top.id not in seen:
                seen.add(top.id)
                top = sessions[top.parent]
            for each in slices:
                spender = spenders.setdefault(top.id, Spender(id=top.id, repo=top.repo))
                count(each, work, spender)
        return sorted(spenders.values(), key=lambda each: (-each.cost_usd, -each.tokens))


def account_of(work: Work) -> Account:
    return work.session.home, work.session.harness


def moment(time: float, zone: tzinfo) -> datetime | None:
    return datetime.fromtimestamp(time, zone) if time else None


def count(each: Slice, work: Work, amounts: Amounts) -> None:
    """Add a slice of some work to the amounts."""
    amounts.requests += each.requests
    amounts.input_tokens += each.input
    amounts.output_tokens += each.output
    amounts.cache_read_tokens += each.cache_read
    amounts.cache_write_tokens += each.cache_write
    amounts.cost_usd += each.usd
    amounts.requests_unpriced += each.requests_unpriced
    if not work.has_tokens:
        amounts.requests_without_tokens += each.requests
