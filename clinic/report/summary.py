"""The first screen: the cost, where it went, and the causes that matter most."""

from datetime import datetime

from msgspec import Struct

from clinic.report.findings import Cost
from clinic.report.ledger import CostRow


class Cause(Struct, frozen=True, kw_only=True):
    """A top action or, where those run out, a finding that has none."""

    indicator: str
    prescription: str = ""
    headline: str
    evidence: str
    saving: Cost | None = None
    cost: Cost | None = None
    """Only where there is no fix."""
    share: float | None = None
    """The saving or the cost, as a share of the period's cost."""
    sessions: int
    fix: str = ""
    command: str


class Comparison(Struct, frozen=True, kw_only=True):
    """The cost of a period, and of the equally long one before it."""

    since: datetime
    until: datetime
    cost_usd: float
    earlier_usd: float


class Summary(Struct, frozen=True, kw_only=True):
    """The first screen."""

    headline: str = ""
    cost_usd: float = 0
    cost_is_lower_bound: bool = False
    comparison: Comparison | None = None
    """Of the period or, without `--since`, of the last seven whole days; None unless both known."""
    notes: list[str] = []
    spending: list[CostRow] = []
    """The largest rows of the ledger's `cost`, and `other`. It adds up to the total."""
    causes: list[Cause] = []
    findings: int = 0
    """Those that are neither minor nor dismissed."""
    minor_findings: int = 0
    dismissed_findings: int = 0
    checks_clear: int = 0
    checks_not_judged: int = 0
