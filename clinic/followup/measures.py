"""What is compared. Less is better in all of them."""

from collections.abc import Callable, Iterable
from math import log
from textwrap import shorten
from typing import Any, NamedTuple

from msgspec.structs import asdict
from xxhash import xxh32_hexdigest

from clinic.i18n import _
from clinic.indicators.base import Indicator
from clinic.indicators.registry import INDICATORS
from clinic.provenance import named
from clinic.report import Unit
from clinic.stores.history import Entry
from clinic.stores.journal import WrittenLine

_LINE_CHARS = 60


class Measure(NamedTuple):
    name: str
    label: str
    unit: Unit
    score: Callable[[Entry], float | None]
    """A session's value, or None. Dollars are logarithms, so that no dear session decides."""

    def scores(self, sessions: Iterable[Entry]) -> list[float]:
        return [score for score in map(self.score, sessions) if score is not None]


def main_measures() -> list[Measure]:
    return [
        Measure("cost_per_request", _("Cost per request"), Unit.USD, _cost_per_request),
        Measure("cost_per_prompt", _("Cost per prompt"), Unit.USD, _cost_per_prompt),
        Measure(
            "cache_rebuild_share", _("Share of cost from lost caches"), Unit.SHARE, _rebuild_share
        ),
        Measure("failure_rate", _("Failure rate"), Unit.SHARE, _failure_rate),
    ]


def rates(indicators: Iterable[Indicator[Any]]) -> list[Measure]:
    return [_rate(indicator) for indicator in indicators if indicator.is_rated]


def target(indicator_id: str) -> str:
    """The name of the measure that a remedy for this indicator is meant to move."""
    indicator = INDICATORS.get(indicator_id)
    return (indicator and indicator.target) or indicator_id


def of_a_line(line: WrittenLine, number: int, usual: Measure) -> Measure:
    """What a line is judged by, in the sessions that had it: its one thing, or else `usual`."""

    def score(session: Entry) -> float | None:
        if not line.reaches(session.harness, session.repo, session.project):
            return None
        if not line.stops:
            return usual.score(session)
        met = session.met.get(line.indicator)
        return None if met is None else line.stops in met

    whole = f"{line.wrong} → {line.text}" if line.wrong else line.text
    text = named(shorten(whole, _LINE_CHARS, placeholder="…"))
    if not line.stops:
        label = _("{measure}, for “{line}”", measure=usual.label, line=text)
        return Measure(f"line_{number}", label, usual.unit, score)
    label = _("Sessions that ran into what “{line}” is to stop", line=text)
    return Measure(f"line_{number}", label, Unit.SHARE, score)


def rule(indicator: Indicator[Any]) -> str:
    """Names an indicator with its thresholds: what was found under others is not comparable."""
    defaults = asdict(type(indicator)())
    thresholds = sorted(
        (name, float(value))
        for name, value in asdict(indicator).items()
        if name not in indicator.later_thresholds or value != defaults[name]
    )
    return f"{indicator.id}:{xxh32_hexdigest(repr(thresholds).encode())[:6]}"


def _rate(indicator: Indicator[Any]) -> Measure:
    name = rule(indicator)
    label = f"{indicator.id} {_(indicator.title)}"
    return Measure(indicator.id, label, Unit.SHARE, lambda session: session.found.get(name))


def _cost_per_request(session: Entry) -> float | None:
    return log(session.cost_usd / session.requests) if _is_priced(session) else None


def _cost_per_prompt(session: Entry) -> float | None:
    return (
        log(session.cost_usd / session.prompts) if _is_priced(session) and session.prompts else None
    )


def _rebuild_share(session: Entry) -> float | None:
    if session.rebuild_usd is None or not _is_priced(session):
        return None
    return session.rebuild_usd / session.cost_usd


def _failure_rate(session: Entry) -> float | None:
    return session.failed_calls / session.calls if session.calls else None


def _is_priced(session: Entry) -> bool:
    return session.cost_usd > 0 and session.requests > 0 and not session.requests_unpriced
