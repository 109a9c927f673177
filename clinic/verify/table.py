"""A verification as text."""

from collections.abc import Iterator

from clinic.columns import aligned
from clinic.fixtures import HARNESSES
from clinic.i18n import N_, _
from clinic.indicators.registry import INDICATORS
from clinic.verify.audit import Flaw
from clinic.verify.trials import Trial, Verification

_HEADINGS = (N_("planted"), N_("found"), N_("quiet"), N_("false"))
_LEGEND = N_(
    "planted: cases that must fire. found: those that did, as planted. quiet: near misses and\n"
    "guard cases that must not. false: false alarms, in any scenario. A case counts once for each\n"
    "harness; where one does not log what it takes, the report must say so."
)


def lines(verification: Verification) -> Iterator[str]:
    trials = verification.trials
    yield _("Harnesses: {names}", names=", ".join(HARNESSES))
    rows = [["", *map(_, _HEADINGS), ""]]
    for indicator in verification.indicators:
        title = _(INDICATORS[indicator].title) if indicator in INDICATORS else ""
        rows.append([f"{indicator} {title}", *_counts(indicator, trials)])
    yield from aligned(rows, right=range(1, len(_HEADINGS) + 1))
    yield from ("", _(_LEGEND), "")
    for trial in trials:
        for fault in trial.faults:
            where = f"{trial.harness}, {trial.suite.indicator} scenario {trial.scenario.name!r}"
            yield f"{fault.indicator} {fault.flaw} ({where}): {fault.detail}".lstrip()
    for indicator in verification.unproven:
        yield _("{indicator} has no planted case.", indicator=indicator)
    yield _(
        "{verdict}: checked {homes} homes, the counters of {sessions} sessions and "
        "{locators} locators.",
        verdict=_("Passed") if verification.passed else _("FAILED"),
        homes=len(trials),
        sessions=sum(trial.sessions for trial in trials),
        locators=sum(trial.locators for trial in trials),
    )


def _counts(indicator: str, trials: list[Trial]) -> list[str]:
    def flaws(trial: Trial) -> list[Flaw]:
        return [fault.flaw for fault in trial.faults if fault.indicator == indicator]

    own = [trial for trial in trials if trial.suite.indicator == indicator]
    planted = [trial for trial in own if trial.is_planted]
    quiet = sum(trial.is_logged for trial in own) - len(planted)
    found = sum({Flaw.MISS, Flaw.SKIPPED}.isdisjoint(flaws(trial)) for trial in planted)
    false = sum(flaws(trial).count(Flaw.FALSE_ALARM) for trial in trials)
    blind = ", ".join(dict.fromkeys(trial.harness for trial in own if not trial.is_logged))
    note = _("not logged by {names}", names=blind) if blind else ""
    return [*map(str, (len(planted), found, quiet, false)), note]
