"""Where the money and the time went."""

from msgspec import Struct


class CostRow(Struct, frozen=True):
    name: str
    usd: float
    label: str = ""
    """For people, where `name` is an id."""


class TimeRow(Struct, frozen=True):
    name: str
    seconds: float
    label: str = ""


class Unpriced(Struct, frozen=True):
    model: str
    requests: int
    tokens: int


class Ledger(Struct, kw_only=True):
    cost: list[CostRow]
    """Adds up to the total, as do `by_day`, `by_project`, `by_model` and `by_harness`."""
    by_day: list[CostRow]
    by_project: list[CostRow]
    by_repo: list[CostRow] = []
    """Adds up to the total too. A row's `name` is a repository's key, and its `label` the name."""
    by_model: list[CostRow]
    by_harness: list[CostRow]
    by_home: list[CostRow] = []
    """Adds up to the total too. Logs that were named by their path are in the row with no name."""
    startup: list[CostRow] = []
    """Adds up to the `startup_context` row of `cost`. What no log itemises is `unexplained`."""
    startup_usd_per_1000_tokens: float = 0
    """What 1,000 tokens at the start of every session cost over the period."""
    by_tool: list[CostRow]
    """Adds up to the `tool_results` row of `cost`."""
    dearest_files: list[CostRow]
    dearest_commands: list[CostRow]
    time: list[TimeRow]
    slowest_commands: list[TimeRow]
    unpriced: list[Unpriced]
