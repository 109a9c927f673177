"""Whether applied changes and lessons worked."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from clinic.report.findings import Evidence


class PreventionStatus(StrEnum):
    NO_LESSON = "no_lesson"
    NEVER_DELIVERED = "never_delivered"
    RECURRED = "recurred"
    NOT_SEEN_SINCE = "not_seen_since"
    TOO_LITTLE_DATA = "too_little_data"


class Incidence(Struct, frozen=True):
    """A failure's rate: it occurred in `failed` of `sessions` sessions."""

    failed: int
    sessions: int


class Prevention(Struct, kw_only=True):
    """One row of the prevention ledger: a recurring failure, and what its lessons did about it."""

    finding: str
    """The id that K3 gives this failure."""
    subject: str
    status: PreventionStatus
    label: str
    """The status, for people."""
    reason: str
    lessons: list[str] = []
    """Their ids."""
    deliveries: int = 0
    before: Incidence
    """Up to when the first lesson was written; in all sessions if there is none."""
    after: Incidence | None = None
    evidence: list[Evidence]


class Trend(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    NO_CLEAR_CHANGE = "no_clear_change"
    TOO_EARLY = "too_early"


class Unit(StrEnum):
    USD = "usd"
    SHARE = "share"


class Side(Struct, frozen=True):
    sessions: int
    """Those in which the metric could be measured."""
    value: float | None = None


class Effect(Struct, frozen=True):
    """In dollars it is relative (-0.5 is a halving); in a share it is after minus before."""

    change: float
    low: float
    high: float


class Metric(Struct, kw_only=True):
    name: str
    label: str
    unit: Unit
    verdict: Trend
    before: Side
    after: Side
    effect: Effect | None = None
    """None if it is too early, or if all sessions have the same value."""
    sessions_needed: int = 0
    summary: str
    """The counts, values, effect and interval, as a sentence."""


class FollowUp(Struct, kw_only=True):
    """An applied change, judged on the metric that it was meant to move."""

    change: str
    prescription: str
    indicator: str
    harness: str
    applied: datetime
    metric: Metric
    also_changed: list[str]
    """Sentences that name other differences between the two sides."""
