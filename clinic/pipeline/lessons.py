"""Where lessons meet the logs: the ledger, the finding behind a draft, and the calls to replay."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from clinic.errors import ClinicError
from clinic.indicators.base import Indicator, Signal
from clinic.lessons.prevention import prevention_ledger
from clinic.logs.reader import LogReader
from clinic.pipeline.analysis import load_sessions
from clinic.pipeline.conclude import conclude
from clinic.pipeline.follow_up import read_changes
from clinic.pipeline.inputs import Inputs, read_inputs
from clinic.pipeline.options import Options
from clinic.pipeline.remember import remember
from clinic.pipeline.sources import Progress
from clinic.records import Session
from clinic.report import Prevention


def read_for_lessons(options: Options, progress: Progress | None = None) -> Inputs:
    """The inputs of a `lesson` command, which remembers prompts as every reading of logs does."""
    inputs = read_inputs(options, progress)
    return replace(inputs, problems=sorted({*inputs.problems, *remember(inputs)}))


def prevention(inputs: Inputs) -> list[Prevention]:
    sessions = [(session.summary, session.occurrences) for session in inputs.sessions]
    scope, repositories = inputs.options.scope, inputs.environment.repositories
    indicator, changes = _indicator(inputs), read_changes(inputs.options)[0]
    return prevention_ledger(sessions, inputs.lessons, indicator, scope, repositories, changes)


def why_no_failures(inputs: Inputs) -> str:
    """The indicator's own reason, which tells too little data from nothing found."""
    return conclude(_indicator(inputs), inputs.sessions, inputs.environment).result.reason or ""


def recurring_failure(inputs: Inputs, finding_id: str) -> Signal[Any]:
    for signal in conclude(_indicator(inputs), inputs.sessions, inputs.environment).signals:
        if finding_id.strip().casefold() in map(str.casefold, (signal.id, *signal.former_ids)):
            return signal
    raise ClinicError(
        f"These logs have no recurring failure {finding_id}. `clinic lesson ledger` lists them."
    )


def folder_of(inputs: Inputs, failure: Signal[Any]) -> str:
    """Where a finding's lesson holds; empty if unrelated repositories had the failure.

    Of several clones it is the one on this machine, and then the one that had it most.
    """
    repositories, hit = inputs.environment.repositories, set(failure.sessions)
    counts = Counter(each.summary.repo for each in inputs.sessions if each.summary.id in hit)
    if len(set(map(repositories.clone_name, counts))) > 1:
        return ""
    clones = [repositories.by_key[key] for key in counts if key in repositories.by_key]
    chosen = max(clones, key=lambda clone: (clone.is_here, counts[clone.key]), default=None)
    return (chosen and chosen.root) or failure.project


def sessions_again(inputs: Inputs) -> Iterator[Session]:
    """The sessions' records, read from the logs once more, since analyses keep no commands."""
    covered = {session.summary.log for session in inputs.sessions}
    for source, cut in inputs.tasks:
        if any(file.path in covered for file in source.files):
            sessions = load_sessions(source, cut, LogReader())
            yield from (session for session in sessions if session.log in covered)


def _indicator(inputs: Inputs) -> Indicator[Any]:
    return next(each for each in inputs.config.indicators.values() if each.takes_lessons)
