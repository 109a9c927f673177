"""What fails a run: a finding that is severe enough and new, too high a cost, or a blind spot."""

import re
from collections.abc import Set
from pathlib import Path

import msgspec
from msgspec import Struct

from clinic.errors import ClinicError
from clinic.invocation import program
from clinic.report import SCHEMA_VERSION, Finding, Report, Severity, Status, Totals

_DOLLARS = re.compile(r"\$?(\d{1,12}(?:\.\d*)?|\.\d+)")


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


def parse_dollars(typed: str | None) -> float | None:
    """The amount of `--max-cost`. A comma is refused, since 1,500 can be read in two ways."""
    if typed is None:
        return None
    if not (amount := _DOLLARS.fullmatch(typed.strip())):
        raise ClinicError(f"--max-cost takes dollars, such as 5 or 0.75, but got {typed!r}.")
    return float(amount[1])


def judge_cost(totals: Totals, most: float) -> tuple[bool, str]:
    """Whether the known cost is at most this, and a sentence that says so."""
    usd = round(totals.cost_usd, 9)  # a sum of floats must not fail by its last bit
    # Enough decimals to tell the two amounts apart.
    decimals = next((n for n in range(2, 10) if round(usd, n) != round(most, n)), 2)
    verdict = (
        f"The cost is {'at least ' * totals.cost_is_lower_bound}${usd:,.{decimals}f}, "
        f"{'within' if usd <= most else 'which fails'} --max-cost {most:.12g}."
    )
    if totals.cost_is_lower_bound and usd <= most:
        verdict += " The real cost is higher, and may be over it; the report's notes say why."
    return usd <= most, verdict


def gaps(report: Report, *, needs_prices: bool = False) -> list[str]:
    """Returns a sentence for each reason why a report without findings would prove little."""
    found = [] if report.sessions else ["No session was read, so nothing was checked."]
    if problems := report.problems:
        more = f" ({len(problems) - 1:,} more; `{program()} scan` lists them)" * (len(problems) > 1)
        found.append(f"{problems[0].path}: {problems[0].reason}{more}.")
    if crashed := [result.id for result in report.indicators if result.status is Status.ERROR]:
        found.append(f"These checks crashed: {', '.join(crashed)}.")
    if needs_prices and (count := report.totals.requests_unpriced):
        found.append(
            f"{count:,} of {report.totals.requests:,} requests {'is' if count == 1 else 'are'} "
            "unpriced, so --max-cost cannot see the whole cost."
        )
    return found
