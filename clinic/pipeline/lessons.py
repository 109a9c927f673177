"""Where lessons meet the logs: the ledger, the finding behind a draft, and the calls to replay."""

from collections.abc import Iterator
from typing import cast

from clinic.errors import ClinicError
from clinic.indicators.base import Signal
from clinic.indicators.knowledge.recurring_failure import RecurringFailure
from clinic.lessons.prevention import keep_ledger
from clinic.logs.reader import LogReader
from clinic.pipeline.conclude import conclude
from clinic.pipeline.digest import load_sessions
from clinic.pipeline.examine import Examination
from clinic.records import Session
from clinic.report import IndicatorResult, Prevention


def prevention(examination: Examination) -> list[Prevention]:
    k3 = _k3(examination)
    trails = [(s.summary, s.trail) for s in examination.sessions if s.summary.role in k3.roles]
    return keep_ledger(trails, examination.lessons, k3.min_sessions, examination.options.scope)


def why_no_failures(examination: Examination) -> str:
    """K3's own reason, which tells too little data from nothing found."""
    return _conclude(examination)[0].reason or ""


def recurring_failure(examination: Examination, finding_id: str) -> Signal:
    _result, signals = _conclude(examination)
    for signal in signals:
        if signal.id.casefold() == finding_id.strip().casefold():
            return signal
    raise ClinicError(
        f"These logs have no recurring failure {finding_id}. `clinic lesson ledger` lists them."
    )


def sessions_again(examination: Examination) -> Iterator[Session]:
    """Digests keep no commands, so the logs that yielded a session are read once more."""
    covered = {session.summary.log for session in examination.sessions}
    for source, cut in examination.tasks:
        if any(file.path in covered for file in source.files):
            sessions = load_sessions(source, cut, LogReader())
            yield from (session for session in sessions if session.log in covered)


def _conclude(examination: Examination) -> tuple[IndicatorResult, list[Signal]]:
    return conclude(_k3(examination), examination.sessions, examination.environment)


def _k3(examination: Examination) -> RecurringFailure:
    return cast(RecurringFailure, examination.config.indicators[RecurringFailure.id])
