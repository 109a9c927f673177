"""What a remedy is: a function from one indicator's findings in one harness to advice.

It yields an `Advice` for each thing to do, and a `Withdrawn` for each that it considered in vain.
Advice with `edits` can be carried out by `clinic apply`. Remedies are listed in `registry.py`.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec import Struct

from clinic.changes.edits import Edit
from clinic.indicators.base import Indicator, Signal
from clinic.report import Confidence, Prescription, SessionSummary, Withdrawn
from clinic.setups import Home


class Advice(Prescription, kw_only=True):
    """A prescription, with what `clinic apply` needs but the report does not publish."""

    edits: Sequence[Edit] = ()

    def published(self) -> Prescription:
        return Prescription(
            **{name: getattr(self, name) for name in Prescription.__struct_fields__}
        )


class Case(Struct, kw_only=True):
    indicator: Indicator[Any]
    harness: str
    signals: list[Signal]
    """Worst first, without those that were dismissed."""
    sessions: list[SessionSummary]
    """All of this harness, with or without a finding."""
    home: Home | None
    """None if there are no settings to change: logs were named by path, or are of many homes."""

    def advise(
        self,
        name: str,
        signals: Iterable[Signal] | None = None,
        *,
        confidence: Confidence = Confidence.MEDIUM,
        **fields: Any,
    ) -> Advice:
        """`name` ends the id. `signals` are those that it answers; by default all."""
        return Advice(
            id=f"{self.indicator.id}-{self.harness}-{name}",
            indicator=self.indicator.id,
            harness=self.harness,
            findings=[signal.id for signal in (self.signals if signals is None else signals)],
            confidence=confidence,
            **fields,
        )

    def withdraw(self, title: str, reason: str) -> Withdrawn:
        return Withdrawn(
            indicator=self.indicator.id, harness=self.harness, title=title, reason=reason
        )


Remedy = Callable[[Case], Iterable[Advice | Withdrawn]]
