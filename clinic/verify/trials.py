"""Writing each scenario for each harness, and diagnosing it from the files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from clinic.fixtures import NOW, write_home
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import Planted, Scenario, Suite
from clinic.indicators.registry import INDICATORS
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
from clinic.report import Report
from clinic.verify.audit import Fault, audit_reading, audit_verdicts


@dataclass(frozen=True)
class Trial:
    """One scenario in one harness."""

    suite: Suite
    scenario: Scenario
    harness: str
    home: Path
    faults: list[Fault]
    sessions: int
    locators: int

    @property
    def is_logged(self) -> bool:
        return self.harness not in self.suite.not_logged

    @property
    def is_planted(self) -> bool:
        return isinstance(self.scenario, Planted) and self.is_logged


@dataclass(frozen=True)
class Verification:
    indicators: list[str]
    trials: list[Trial]

    @property
    def unproven(self) -> list[str]:
        """The indicators that have no planted case."""
        planted = {trial.suite.indicator for trial in self.trials if trial.is_planted}
        return [indicator for indicator in self.indicators if indicator not in planted]

    @property
    def passed(self) -> bool:
        return not self.unproven and not any(trial.faults for trial in self.trials)


def verify(folder: Path, only: Iterable[str] = ()) -> Verification:
    """Run the scenarios of these indicators, or of all, each in a home of its own in `folder`."""
    indicators = list(only or INDICATORS | SUITES)
    suites = [SUITES[indicator] for indicator in indicators if indicator in SUITES]
    return Verification(indicators, [trial for s in suites for trial in _trials(s, folder)])


def diagnose_synthetic(home: Path, language: str = "en", *, titles: bool = False) -> Report:
    """The report on a made-up home, by its clock and without the user's config or stores."""
    return build_report(
        Options(homes=(str(home),), language=language, titles=titles, now=NOW, isolated=True)
    )


def _trials(suite: Suite, folder: Path) -> Iterator[Trial]:
    for number, scenario in enumerate(suite.scenarios, 1):
        name = f"{number}-{re.sub(r'[^a-z0-9]+', '-', scenario.name.lower())[:24].strip('-')}"
        for harness in scenario.harnesses:
            home = folder / suite.indicator / name / harness
            truth = write_home(home, harness, scenario.contents)
            for other, scripts in scenario.beside.items():
                truth.include(write_home(home, other, scripts))
            report = diagnose_synthetic(home)
            faults = [
                *audit_reading(truth, report),
                *audit_verdicts(suite, scenario, harness, truth, report),
            ]
            locators = sum(len(f.evidence) for r in report.indicators for f in r.findings)
            yield Trial(suite, scenario, harness, home, faults, len(truth.sessions), locators)
