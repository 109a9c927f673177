"""Notes that a harness deletes old logs, where that shortens what a report can cover."""

from collections.abc import Iterator, Sequence

from clinic.i18n import _
from clinic.indicators.base import Environment
from clinic.provenance import own
from clinic.report import SessionSummary
from clinic.setups import Retention

_DAY = 86_400
_NEAR_DELETION = 3 * _DAY


def retention_note(harness: str, retention: Retention) -> str:
    return _(
        "{harness} deletes logs after {days:day|days}; to keep them longer, raise `{setting}` in "
        "{path}.",
        harness=harness,
        days=retention.days,
        setting=own(retention.setting),
        path=retention.path,
    )


def period_notes(sessions: Sequence[SessionSummary], environment: Environment) -> Iterator[str]:
    """A note for each harness that has probably deleted logs of the period."""
    for setup in environment.setups:
        own_sessions = (s for s in sessions if (s.home, s.harness) == (setup.home, setup.harness))
        ends = [session.ended for session in own_sessions if session.ended]
        if not (setup.retention and ends):
            continue
        oldest, horizon = min(ends), environment.now - setup.retention.days * _DAY
        if environment.since is None:  # then the sign is that the logs stop about there
            is_cut = abs(oldest.timestamp() - horizon) <= _NEAR_DELETION
        else:
            is_cut = environment.since < min(horizon, oldest.timestamp()) - _DAY
        if is_cut:
            yield _(
                "Earlier work may be missing. {retention}",
                retention=retention_note(environment.title(setup.harness), setup.retention),
            )
