"""A verification as text."""

from collections.abc import Iterator

from clinic.fixtures import HARNESSES
from clinic.indicators.registry import INDICATORS
from clinic.verify.audit import Flaw
from clinic.verify.trials import Trial, Verification

_HEADINGS = "planted found quiet false"
_LEGEND = (
    "planted: cases that must fire. found: those that did, as planted. quiet: near misses and\n"
    "guard cases that must not. false: false alarms, in any scenario. A case counts once for each\n"
    "harness; where one does not log what it takes, the report must say so."
)


def lines(verification: Verification) -> Iterator[str]:
    trials = verification.trials
    yield f"Harnesses: {', '.join(HARNESSES)}"
    yield _row("", _HEADINGS)
    for indicator in verification.indicators:
        title = INDICATORS[indicator].title if indicator in INDICATORS else ""
        yield _row(f"{indicator} {title}", _counts(indicator, trials))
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


def _row(label: str, cells: str) -> str:
    return f"{label:<30}{cells}"


def _counts(indicator: str, trials: list[Trial]) -> str:
    def flaws(trial: Trial) -> list[Flaw]:
        return [fault.flaw for fault in trial.faults if fault.indicator == indicator]

    own = [trial for trial in trials if trial.suite.indicator == indicator]
    planted = [trial for trial in own if trial.is_planted]
    quiet = sum(trial.is_logged for trial in own) - len(planted)
    found = sum({Flaw.MISS, Flaw.SKIPPED}.isdisjoint(flaws(trial)) for trial in planted)
    false = sum(flaws(trial).count(Flaw.FALSE_ALARM) for trial in trials)
    blind = ", ".join(dict.fromkeys(trial.harness for trial in own if not trial.is_logged))
    note = f"  not logged by {blind}" if blind else ""
    return f"{len(planted):>7} {found:>5} {quiet:>5} {false:>5}{note}"
