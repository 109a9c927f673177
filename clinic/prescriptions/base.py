"""What a remedy is: a function from one indicator's findings in one harness to advice.

It yields an `Advice` for each thing to do, and a `Withdrawn` for each that it considered in vain.
Advice with `edits` can be carried out by `clinic apply`. Remedies are listed in `registry.py`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Generic

from msgspec import Struct

from clinic.adapters import ADAPTERS
from clinic.adapters.controls import Controls
from clinic.commands import recheck_command
from clinic.i18n import _, either
from clinic.indicators.base import Environment, Facts, Indicator, Signal
from clinic.invocation import program
from clinic.lessons.entries import Lesson
from clinic.money.bill import Place
from clinic.money.changes import Change, DropRequests, SwitchModel
from clinic.money.prices import Prices
from clinic.money.replay import Replay
from clinic.prescriptions import headlines
from clinic.report import Basis, Confidence, Cost, Prescription, Scope, SessionSummary, Withdrawn
from clinic.settings.edits import Edit
from clinic.setups import Home
from clinic.stores.journal import WrittenLine


class Forecast(Struct, frozen=True):
    """The changes that a piece of advice stands for. Their replay is its saving."""

    basis: Basis
    method: str
    changes: tuple[Change, ...]

    def saving(self, replay: Replay) -> Cost | None:
        method, usd = self.method, replay(*self.changes).usd
        if any(isinstance(change, SwitchModel) for change in self.changes):
            method = _("{method}; the quality of its work was not judged", method=method)
        return Cost(basis=self.basis, method=method, usd=usd) if usd > 0 else None


def about(method: str, *changes: Change) -> Forecast:
    """A forecast whose changes include their side effects."""
    return Forecast(Basis.ESTIMATED, method, changes)


def at_most(method: str, *changes: Change) -> Forecast:
    """A forecast whose changes are all that the advice could possibly do."""
    return Forecast(Basis.BOUND, method, changes)


def without_failures(requests: Iterable[Place]) -> Forecast:
    """The forecast of never making these requests, which only dealt with a failure."""
    method = _("your sessions without the requests that only dealt with these failures")
    return about(method, DropRequests(requests))


class Advice(Prescription, kw_only=True):
    """A prescription, with what `clinic apply` needs but the report does not publish."""

    edits: Sequence[Edit] = ()
    obstacles: Sequence[str] = ()
    """Why the edits leave out some of the places where the change is needed."""
    forecast: Forecast | None = None
    headline: str = ""
    """For the first screen: what happens, in up to 60 columns. By default its indicator's."""
    fix: str = ""
    """For the first screen: what to do, if the title does not say that well."""
    is_hint: bool = False
    """Whether it is only something to look into, and so never a top action."""

    def published(self) -> Prescription:
        return Prescription(
            **{name: getattr(self, name) for name in Prescription.__struct_fields__}
        )

    def withdrawn(self, reason: str, *, is_done: bool = False) -> Withdrawn:
        return Withdrawn(
            id=self.id,
            indicator=self.indicator,
            harness=self.harness,
            title=self.title,
            reason=reason,
            already_done=is_done,
        )


class Case(Struct, Generic[Facts], kw_only=True, dict=True):
    """What a remedy is given: the findings, with the sessions, settings and replay behind them."""

    indicator: Indicator[Any]
    harness: str
    """The name of the findings' harness; empty if they are of several."""
    signals: Sequence[Signal[Facts]]
    """The findings, worst first, without those that were dismissed."""
    sessions: list[SessionSummary]
    """All the sessions of this harness, with or without a finding."""
    home: Home | None
    """The home whose settings can be changed; None if logs were named by path, or are of many."""
    scope: Scope
    prices: Prices
    environment: Environment
    replay: Replay
    is_general: bool = False
    """Whether the advice is the same for every harness, so that its id names none."""
    lessons: Sequence[Lesson] = ()
    written: Sequence[WrittenLine] = ()
    """The instruction lines that `clinic apply` wrote, and that have not been undone."""
    taught: frozenset[str] = frozenset()
    """The ids of the findings that have a lesson."""

    @cached_property
    def projects(self) -> list[str]:
        """The folders of the sessions with a finding, each as it is called in the main checkout."""
        in_main = self.environment.repositories.in_main_checkout
        ids = {session for signal in self.signals for session in signal.sessions}
        return sorted({in_main(session.project) for session in self.sessions if session.id in ids})

    @cached_property
    def version(self) -> str:
        """The harness's version in the latest log."""
        dated = [(s.ended, s.version) for s in self.sessions if s.ended and s.version]
        return max(dated)[1] if dated else ""

    @cached_property
    def controls(self) -> Controls:
        """What can be set in this harness. Nothing can, if the findings are of several."""
        kind = ADAPTERS[self.harness].load_controls() if self.harness else Controls
        models = frozenset(model for session in self.sessions for model in session.models)
        return kind(self.home, self.projects, self.version, models)

    @property
    def instructions(self) -> str:
        """The name of the file that the agent reads at the start."""
        adapters = [ADAPTERS[self.harness]] if self.harness else ADAPTERS.values()
        return either(sorted({adapter.load_controls().instruction_file for adapter in adapters}))

    @property
    def recheck(self) -> str:
        return recheck_command(self.indicator.id, self.scope)

    def add_instruction(self, line: str) -> str:
        """The step of adding a line to the instruction file."""
        return _('Add to {file}: "{line}"', file=self.instructions, line=line)

    def advise(
        self,
        name: str,
        signals: Iterable[Signal] | None = None,
        *,
        confidence: Confidence = Confidence.MEDIUM,
        forecast: Forecast | None = None,
        **fields: Any,
    ) -> Advice:
        """Advice whose id ends in `name`. `signals` are those that it answers; by default all."""
        fields.setdefault("source", f"{program()} explain {self.indicator.id}")
        fields.setdefault("steps", [])
        agent = self.environment.titles.get(self.harness)
        fields.setdefault("headline", headlines.headline(self.indicator, agent))
        fields.setdefault("fix", headlines.fix(fields.get("lines", ()), self.environment))
        if "check" not in fields:
            fields["check"] = _(
                "Run `{command}` in a week: it should find less.", command=self.recheck
            )
        return Advice(
            id="-".join([self.indicator.id, *([] if self.is_general else [self.harness]), name]),
            indicator=self.indicator.id,
            harness=self.harness,
            findings=[signal.id for signal in (self.signals if signals is None else signals)],
            confidence=confidence,
            forecast=forecast,
            saving=forecast.saving(self.replay) if forecast else None,
            **fields,
        )

    def withdraw(self, name: str, title: str, reason: str, *, is_done: bool = False) -> Withdrawn:
        """The reason why advice is not worked out at all. `name` is the one it would have had."""
        advice = self.advise(name, title=title, rationale="", risk="")
        return advice.withdrawn(reason, is_done=is_done)


Remedy = Callable[[Case[Facts]], Iterable[Advice | Withdrawn]]
