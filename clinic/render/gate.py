"""Which findings fail a run: those that are severe enough, and neither known nor dismissed."""

from collections.abc import Set
from pathlib import Path

import msgspec
from msgspec import Struct

from clinic.errors import ClinicError
from clinic.invocation import program
from clinic.report import SCHEMA_VERSION, Finding, Report, Severity, Status


class _Finding(Struct):
    id: str


class _Indicator(Struct):
    findings: list[_Finding]


class _Baseline(Struct):
    schema_version: int
    indicators: list[_Indicator]


def read_baseline(path: Path) -> frozenset[str]:
    """The ids of the findings in an earlier JSON report."""
    import json  # it takes a BOM, and the UTF-16 that PowerShell's `>` writes

    try:
        baseline = msgspec.convert(json.loads(path.read_bytes()), _Baseline)
    except OSError as error:
        raise ClinicError(f"Cannot read the baseline {path}: {error.strerror}.") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise ClinicError(
            f"The baseline {path} is not a JSON report ({error}). Make one with "
            "`clinic report -o baseline.json`."
        ) from None
    if baseline.schema_version != SCHEMA_VERSION:
        raise ClinicError(
            f"The baseline {path} has schema version {baseline.schema_version}; this clinic reads "
            f"{SCHEMA_VERSION}."
        )
    return frozenset(finding.id for result in baseline.indicators for finding in result.findings)


def mark_known(report: Report, ids: Set[str]) -> None:
    for result in report.indicators:
        for finding in result.findings:
            finding.in_baseline = not ids.isdisjoint([finding.id, *finding.former_ids])


def failing(report: Report, threshold: Severity) -> list[Finding]:
    return [
        finding
        for result in report.indicators
        for finding in result.findings
        if finding.severity.rank <= threshold.rank
        and not (finding.in_baseline or finding.dismissed)
    ]


def gaps(report: Report) -> list[str]:
    """Returns a sentence for each reason why a report without findings would prove little."""
    found = [] if report.sessions else ["No session was read, so nothing was checked."]
    if problems := report.problems:
        more = f" ({len(problems) - 1:,} more; `{program()} scan` lists them)" * (len(problems) > 1)
        found.append(f"{problems[0].path}: {problems[0].reason}{more}.")
    if crashed := [result.id for result in report.indicators if result.status is Status.ERROR]:
        found.append(f"These checks crashed: {', '.join(crashed)}.")
    return found
