"""What `clinic usage` shows. Each of its formats is a function of one `Usage`."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import UNSET, Struct, UnsetType

from clinic.records import Problem, Window
from clinic.report import ReachedLimit, Repository

SCHEMA_VERSION = 1


class Amounts(Struct, kw_only=True):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cost_usd: float = 0
    requests_unpriced: int = 0
    requests_without_tokens: int = 0
    """Those of which the history has only the cost."""

    @property
    def tokens(self) -> int:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return self.input_tokens + self.output_tokens + cached

    @staticmethod
    def of(parts: "Sequence[Amounts]") -> "Amounts":
        names = Amounts.__struct_fields__
        return Amounts(**{name: sum(getattr(part, name) for part in parts) for name in names})


class Row(Amounts, kw_only=True):
    """The work that shares a value for each key. An empty value is one that is not logged."""

    day: str | UnsetType = UNSET
    week: str | UnsetType = UNSET
    """The date of its Monday."""
    month: str | UnsetType = UNSET
    window: str | UnsetType = UNSET
    """When it began."""
    repo: str | UnsetType = UNSET
    branch: str | UnsetType = UNSET
    model: str | UnsetType = UNSET
    harness: str | UnsetType = UNSET
    home: str | UnsetType = UNSET
    window_ends: datetime | UnsetType = UNSET
    window_is_logged: bool | UnsetType = UNSET
    """False if its start and end are estimates."""
    window_percent: float | UnsetType | None = UNSET
    """The most of the quota that was seen used; None if that is not logged."""


class Spender(Amounts, kw_only=True):
    """One session's work in a window, with that of its subagents."""

    id: str
    repo: str


class UsedUp(ReachedLimit, frozen=True, kw_only=True):
    """A limit that was reached. Its `locator` is empty if the log is gone."""

    home: str
    ran: list[Spender] | None
    """The work in its window, the most costly first; None if the window's start is not known."""


class LatestReading(Struct, kw_only=True):
    harness: str
    home: str
    allowance: str
    window: Window
    percent: float
    seen: datetime
    resets: datetime | None
    has_reset: bool
    """Whether the window has ended since, so that the reading says nothing about the present."""
    locator: str
    """Empty if it comes from the history or the status line."""


class Usage(Struct, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    by: tuple[str, ...]
    timezone: str
    started: datetime | None
    ended: datetime | None
    totals: Amounts
    cost_is_lower_bound: bool
    rows: list[Row]
    limits: list[UsedUp]
    readings: list[LatestReading]
    limits_not_logged: list[str]
    """The harnesses whose logs do not say when a limit was reached."""
    percentages_not_logged: list[str]
    """The harnesses of which there is no reading."""
    status_line_would_tell: list[str]
    """Those of them whose status line could keep readings."""
    sessions_without_log: int
    notes: list[str]
    harnesses: dict[str, str]
    """The title of each harness, by its name."""
    repositories: list[Repository]
    problems: list[Problem]
    anonymized: bool = False

    def repository(self, key: str) -> str:
        """A repository's short name."""
        return next((each.name for each in self.repositories if each.key == key), key)
