"""The options that make a report fail, as in CI, and the verdict on them."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from clinic.cli.streams import reader_may_leave

if TYPE_CHECKING:
    from clinic.report import Report

_IDS_NAMED = 5

GATE_OPTIONS = (
    click.option(
        "--fail-on",
        type=click.Choice(["high", "medium", "low"], case_sensitive=False),
        help="Exit with 1 if a finding is this severe or worse.",
    ),
    click.option(
        "--max-cost", metavar="USD", help="Exit with 1 if the sessions cost more dollars than this."
    ),
    click.option(
        "--strict",
        is_flag=True,
        help="Exit with 1 if nothing was read, a file has a problem, a check crashed, or "
        "--max-cost meets unpriced requests.",
    ),
    click.option(
        "--baseline",
        type=click.Path(dir_okay=False),
        metavar="FILE",
        help="An earlier JSON report; its findings are marked as known and do not fail.",
    ),
)


class Gates(NamedTuple):
    fail_on: str | None
    max_cost: float | None
    strict: bool
    baseline: frozenset[str]
    """The ids of findings that are already known."""


def take_gates(arguments: dict[str, Any]) -> Gates:
    from pathlib import Path

    from clinic.render.gate import parse_dollars, read_baseline

    take = arguments.pop
    baseline = take("baseline")
    return Gates(
        fail_on=take("fail_on"),
        max_cost=parse_dollars(take("max_cost")),
        strict=take("strict"),
        baseline=read_baseline(Path(os.path.expanduser(baseline))) if baseline else frozenset(),
    )


def passes_gates(report: "Report", gates: Gates) -> bool:
    """Whether it passes. Standard error says why not, and what a gate could not see."""
    if not (gates.fail_on or gates.strict or gates.max_cost is not None):
        return True
    from clinic.redact import printable
    from clinic.render import gate
    from clinic.report import Severity

    gaps = gate.gaps(report, needs_prices=gates.max_cost is not None)
    failing = gate.failing(report, Severity(gates.fail_on)) if gates.fail_on else []
    lines = [f"Config in force: {path}" for path in report.config_files]
    lines += [
        f"--strict fails: {gap}" if gates.strict else f"Warning: {gap} Add --strict to fail on it."
        for gap in gaps
    ]
    if failing:
        ids = ", ".join(
            [finding.id for finding in failing[:_IDS_NAMED]] + ["…"] * (len(failing) > _IDS_NAMED)
        )
        lines.append(f"Findings that fail --fail-on {gates.fail_on}: {len(failing)} ({ids})")
    is_within = True
    if gates.max_cost is not None:
        is_within, verdict = gate.judge_cost(report.totals, gates.max_cost)
        lines.append(verdict)
    with reader_may_leave():
        for line in lines:
            click.echo(printable(line), err=True)
    return is_within and not (failing or (gates.strict and gaps))
