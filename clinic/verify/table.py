"""A verification as text."""

from collections.abc import Iterator

from clinic.adapters import ADAPTERS
from clinic.fixtures import HARNESSES
from clinic.indicators.registry import INDICATORS
from clinic.verify.audit import Flaw
from clinic.verify.trials import Trial, Verification

_HEADINGS = "planted found quiet false"
_LEGEND = (
    "planted: cases that must fire. found: those that did, as planted. quiet: near misses and\n"
    "guard cases that must not. false: false alarms, in any scenario."
)


def lines(verification: Verification) -> Iterator[str]:
    trials = verification.trials
    yield _row("", [ADAPTERS[harness].title for harness in HARNESSES])
    yield _row("", [_HEADINGS] * len(HARNESSES))
    for indicator in verification.indicators:
        title = INDICATORS[indicator].title if indicator in INDICATORS else ""
        cells = [_cell(indicator, [t for t in trials if t.harness == h]) for h in HARNESSES]
        yield _row(f"{indicator} {title}", cells)
    yield from ("", _LEGEND, "")
    for trial in trials:
        for fault in trial.faults:
            where = f"{trial.harness}, {trial.suite.indicator} scenario {trial.scenario.name!r}"
            yield f"{fault.indicator} {fault.flaw} ({where}): {fault.detail}".lstrip()
    for indicator in verification.unproven:
        yield f"{indicator} has no planted case."
    yield (
        f"{'Passed' if verification.passed else 'FAILED'}: checked {len(trials):,} homes, "
        f"the counters of {sum(trial.sessions for trial in trials):,} sessions and "
        f"{sum(trial.locators for trial in trials):,} locators."
    )


def _row(label: str, cells: list[str]) -> str:
    return (f"{label:<26}" + "  ".join(cell.center(len(_HEADINGS)) for cell in cells)).rstrip()


def _cell(indicator: str, trials: list[Trial]) -> str:
    def flaws(trial: Trial) -> list[Flaw]:
        return [fault.flaw for fault in trial.faults if fault.indicator == indicator]

    own = [trial for trial in trials if trial.suite.indicator == indicator]
    if own and not own[0].is_logged and not any(map(flaws, trials)):
        return "not logged, and says so"
    planted = [trial for trial in own if trial.is_planted]
    found = sum({Flaw.MISS, Flaw.SKIPPED}.isdisjoint(flaws(trial)) for trial in planted)
    false = sum(flaws(trial).count(Flaw.FALSE_ALARM) for trial in trials)
    return f"{len(planted):>7} {found:>5} {len(own) - len(planted):>5} {false:>5}"
