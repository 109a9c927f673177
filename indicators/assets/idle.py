"""Judging whether something that is installed went unused for long enough."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import ceil

from msgspec import Struct

from clinic.i18n import _
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    headcount,
)
from clinic.indicators.retention import retention_note
from clinic.paths import below
from clinic.records import LogFeature, Role
from clinic.report import SessionSummary
from clinic.setups import Asset, Setup

DAY = 86_400

Installed = list[tuple[Setup, Asset]]
"""One server or skill, with each place that declares it."""


class Window(Struct, frozen=True):
    days: float
    active_days: int
    sessions: int


class IdleFacts(Struct):
    places: Installed


class IdleIndicator(Indicator[list[str], IdleFacts], frozen=True):
    """Observes the names that a session used, and holds them against what is installed."""

    needs = frozenset({LogFeature.CALLS})
    roles = tuple(Role)
    is_rated = False
    target = "cost_per_request"
    observes_uses = True

    min_days: Count = 30

    def installed(self, setups: Sequence[Setup]) -> Iterable[Installed]:
        raise NotImplementedError

    def is_used(self, places: Installed, seen: Observed[list[str]]) -> bool:
        raise NotImplementedError

    def idle(
        self, places: Installed, window: Window, environment: Environment
    ) -> Signal[IdleFacts]:
        raise NotImplementedError

    def conclude(self, seen: Observed[list[str]], environment: Environment) -> Verdict[IdleFacts]:
        if environment.partial or not environment.setups:
            reason = _(
                "Only {sessions:session|sessions} of a larger set could be read. To tell that"
                " something is never used, run clinic without naming logs or a project.",
                sessions=headcount(seen),
            )
            return Verdict(judged=False, reason=reason)
        past = environment.past_uses.get(self.id, [])
        seen = [*seen, *past]
        signals, waiting, settled = [], [], 0
        set_aside: Counter[str] = Counter()
        unread = {
            asset.path for group in self.installed(environment.unread_setups) for _s, asset in group
        }
        for declared in self.installed(environment.setups):
            places = [(setup, asset) for setup, asset in declared if asset.enabled]
            windows = [w for place in places if (w := _window(*place, seen, environment))]
            if not places:
                unknown = any(asset.enabled is None for _setup, asset in declared)
                settled += not unknown
                why = (
                    _("switched on or off by a condition that clinic cannot evaluate")
                    if unknown
                    else _("switched off")
                )
                set_aside[why] += 1
            elif self.is_used(places, seen):
                settled += 1
            elif not windows or any(asset.path in unread for _setup, asset in places):
                set_aside[_("only for projects with no session in these logs")] += 1
            elif (window := min(windows, key=lambda w: w.days)).days < self.min_days:
                waiting.append(window.days)
            else:
                signals.append(self.idle(places, window, environment))
        if signals:
            set_aside[_("unused so far, but for too few days to tell")] = len(waiting)
        verdict = self._verdict(seen, environment, settled, waiting)
        verdict.signals, verdict.set_aside = signals, set_aside
        if remembered := sum(session.role is Role.MAIN for session, _names in past):
            verdict.notes.append(
                _(
                    "This includes {sessions:session|sessions} that clinic remembers from logs "
                    "since deleted. It cannot know of a log that was deleted before it ran.",
                    sessions=remembered,
                )
            )
        return verdict

    def _verdict(
        self,
        seen: Observed[list[str]],
        environment: Environment,
        settled: int,
        waiting: list[float],
    ) -> Verdict[IdleFacts]:
        starts = [session.started.timestamp() for session, _names in seen if session.started]
        days = max(
            waiting, default=max(0, environment.now - min(starts, default=environment.now)) / DAY
        )
        if days < self.min_days:
            reason = _(
                "The logs span {days:day|days}, and it takes {needed} to call something unused. "
                "Try again in {left:day|days}.",
                days=int(days),
                needed=self.min_days,
                left=ceil(self.min_days - days),
            )
            # Within so short a period, waiting is no help.
            if environment.now - (environment.since or 0) <= self.min_days * DAY:
                reason = _(
                    "The logs within --since span {days:day|days}, and it takes {needed} to call "
                    "something unused. Leave that option out.",
                    days=int(days),
                    needed=self.min_days,
                )
            notes = [
                retention_note(environment.title(setup.harness), setup.retention)
                for setup in environment.setups
                if setup.retention and setup.retention.days <= self.min_days
            ]
            return Verdict(judged=False, reason=" ".join([reason, *dict.fromkeys(notes)]))
        if unreadable := {p.path for setup in environment.setups for p in setup.problems}:
            reason = _(
                "{files:settings file|settings files} could not be read.", files=len(unreadable)
            )
            return Verdict(judged=False, reason=reason)
        if not settled:
            reason = _("There is nothing to check: 0 are set up for the projects in these logs.")
            return Verdict(judged=False, reason=reason)
        reason = _(
            "Your settings have {count}, and each was used in the last {days:day|days} or"
            " is switched off.",
            count=settled,
            days=int(days),
        )
        return Verdict(reason=reason)


def _window(
    setup: Setup, asset: Asset, seen: Observed[list[str]], environment: Environment
) -> Window | None:
    """The time from the first session that could have used the asset until now."""
    sessions = [session for session, _names in seen if _loads(session, setup, asset, environment)]
    moments = [m for session in sessions for m in (session.started, session.ended) if m]
    if not moments:
        return None
    days = max(0, environment.now - min(moments).timestamp()) / DAY
    return Window(days, len({moment.date() for moment in moments}), len(sessions))


def _loads(session: SessionSummary, setup: Setup, asset: Asset, environment: Environment) -> bool:
    return (
        session.role is Role.MAIN
        and (session.home, session.harness) == (setup.home, setup.harness)
        and (not asset.project or _is_within(session.project, asset.project, environment))
    )


def _is_within(folder: str, project: str, environment: Environment) -> bool:
    in_main = environment.repositories.in_main_checkout
    return below(folder, project) is not None or below(in_main(folder), project) is not None
