"""The options that say what becomes of a report, and the function that sees to it."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from clinic.cli.scope import bundle
from clinic.cli.streams import reader_may_leave
from clinic.errors import ClinicError
from clinic.invocation import forget_start

if TYPE_CHECKING:
    from pathlib import Path

    from clinic.report import Report

_GATE_FAILED = 1
_FORMATS = {
    ".txt": "text",
    ".md": "md",
    ".markdown": "md",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
}


class Output(NamedTuple):
    format: str
    path: "Path | None"
    """The file to write; None for standard output."""
    open: bool
    verbose: bool
    excerpts: bool
    anonymize: bool
    fail_on: str | None
    max_cost: float | None
    strict: bool
    baseline: frozenset[str]
    """The ids of findings that are already known."""

    @property
    def titles(self) -> bool:
        """Whether to name sessions by their titles, of which `--anonymize` would leave nothing."""
        return self.excerpts and not self.anonymize


file_option = click.option(
    "-o",
    "--output",
    "file",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    metavar="FILE",
    help="Write to this file instead of to standard output.",
)
anonymize_option = click.option(
    "--anonymize", is_flag=True, help="Replace every name, so that it can be shared."
)
_PARAMETERS = (
    click.option(
        "--format",
        "format_",
        type=click.Choice([*dict.fromkeys(_FORMATS.values()), "summary"], case_sensitive=False),
        help="By default from the ending of FILE, or else text. summary is JSON under 10 KB.",
    ),
    click.option(
        "-v",
        "--verbose",
        is_flag=True,
        help="In text, go on after the first screen, and cut no list short.",
    ),
    file_option,
    click.option("--open", "open_", is_flag=True, help="Open the HTML report in a browser."),
    click.option("--excerpts", is_flag=True, help="Embed evidence and titles, secrets masked."),
    anonymize_option,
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


def deliver(build: Callable[[], "Report"], output: Output) -> None:
    """Make the report, write it as the options ask, and exit with 1 if it fails the gate."""
    from clinic.cli.destination import save
    from clinic.render import gate, render

    def completed() -> "Report":
        report = build()
        gate.mark_known(report, output.baseline)
        if output.excerpts:
            from clinic.render.excerpts import embed_excerpts

            embed_excerpts(report)
        return report

    if output.anonymize:
        from clinic.render.anonymize import anonymized

        report = anonymized(completed)
    else:
        report = completed()
    if output.path:
        save(render(report, output.format, verbose=output.verbose), output.path)
        if output.open:
            _open(output.path)
    elif output.format == "text" and sys.stdout.isatty():
        from clinic.render.terminal import print_summary

        print_summary(report, verbose=output.verbose)
    else:
        with reader_may_leave():
            click.echo(render(report, output.format, verbose=output.verbose), nl=False)
    is_gated = output.fail_on or output.strict or output.max_cost is not None
    if is_gated and not _passes_gates(report, output):
        sys.exit(_GATE_FAILED)


def _passes_gates(report: "Report", output: Output) -> bool:
    """Says on standard error why not, and what a gate that passes could not see."""
    from clinic.redact import printable
    from clinic.render import gate
    from clinic.report import Severity

    gaps = gate.gaps(report, needs_prices=output.max_cost is not None)
    failing = gate.failing(report, Severity(output.fail_on)) if output.fail_on else []
    lines = [f"Config in force: {path}" for path in report.config_files]
    lines += [
        f"--strict fails: {gap}" if output.strict else f"Warning: {gap} Add --strict to fail on it."
        for gap in gaps
    ]
    if failing:
        ids = ", ".join([finding.id for finding in failing[:5]] + ["…"] * (len(failing) > 5))
        lines.append(f"Findings that fail --fail-on {output.fail_on}: {len(failing)} ({ids})")
    is_within = True
    if output.max_cost is not None:
        is_within, verdict = gate.judge_cost(report.totals, output.max_cost)
        lines.append(verdict)
    with reader_may_leave():
        for line in lines:
            click.echo(printable(line), err=True)
    return is_within and not (failing or (output.strict and gaps))


def _take_output(arguments: dict[str, Any]) -> Output:
    from pathlib import Path

    from clinic.cli.destination import destination
    from clinic.render.gate import parse_dollars, read_baseline

    take = arguments.pop
    open_, baseline = take("open_"), take("baseline")
    path, format_ = destination(take("file"), take("format_"), _FORMATS)
    format_ = format_ or ("html" if open_ else "text")
    if open_ and format_ != "html":
        raise ClinicError(f"--open opens the HTML report, but the format is {format_}.")
    if open_ and not path:
        import tempfile

        path = Path(tempfile.mkdtemp(prefix="clinic-"), "report.html")
    if anonymize := take("anonymize"):
        forget_start()
    return Output(
        format=format_,
        path=path,
        open=open_,
        verbose=take("verbose"),
        excerpts=take("excerpts"),
        anonymize=anonymize,
        fail_on=take("fail_on"),
        max_cost=parse_dollars(take("max_cost")),
        strict=take("strict"),
        baseline=read_baseline(Path(os.path.expanduser(baseline))) if baseline else frozenset(),
    )


output_options = bundle("output", _PARAMETERS, _take_output)
"""Gives a command these options, which reach it as one checked `output` argument."""


def _open(path: "Path") -> None:
    import webbrowser

    if not webbrowser.open(path.resolve().as_uri()):
        click.echo("No browser could be started; open the file yourself.", err=True)
