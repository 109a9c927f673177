"""Where lessons meet the logs: the ledger, the finding behind a draft, and the calls to replay."""

from collections.abc import Iterator
from typing import cast

from clinic.errors import ClinicError
from clinic.indicators.base import Signal
from clinic.indicators.knowledge.recurring_failure import RecurrenceFacts, RecurringFailure
from clinic.lessons.prevention import keep_ledger
from clinic.logs.reader import LogReader
from clinic.pipeline.analysis import load_sessions
from clinic.pipeline.conclude import conclude
from clinic.pipeline.inputs import Inputs
from clinic.records import Session
from clinic.report import IndicatorResult, Prevention


def prevention(inputs: Inputs) -> list[Prevention]:
    k3 = _k3(inputs)
    sessions = [(s.summary, s.occurrences) for s in inputs.sessions if s.summary.role in k3.roles]
    return keep_ledger(sessions, inputs.lessons, k3.min_sessions, inputs.options.scope)


def why_no_failures(inputs: Inputs) -> str:
    """K3's own reason, which tells too little data from nothing found."""
    return _conclude(inputs)[0].reason or ""


def recurring_failure(inputs: Inputs, finding_id: str) -> Signal[RecurrenceFacts]:
    _result, signals = _conclude(inputs)
    for signal in signals:
        if signal.id.casefold() == finding_id.strip().casefold():
            return signal
    raise ClinicError(
        f"These logs have no recurring failure {finding_id}. `clinic lesson ledger` lists them."
    )


def sessions_again(inputs: Inputs) -> Iterator[Session]:
    """Analyses keep no commands, so the logs that yielded a session are read once more."""
    covered = {session.summary.log for session in inputs.sessions}
    for source, cut in inputs.tasks:
        if any(file.path in covered for file in source.files):
            sessions = load_sessions(source, cut, LogReader())
            yield from (session for session in sessions if session.log in covered)


def _conclude(inputs: Inputs) -> tuple[IndicatorResult, list[Signal[RecurrenceFacts]]]:
    return conclude(_k3(inputs), inputs.sessions, inputs.environment)


def _k3(inputs: Inputs) -> RecurringFailure:
    return cast(RecurringFailure, inputs.config.indicators[RecurringFailure.id])
