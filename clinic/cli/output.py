"""The options that say what becomes of a report, and the function that sees to it."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from clinic.cli.gates import GATE_OPTIONS, Gates, passes_gates, take_gates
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
    gates: Gates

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
    *GATE_OPTIONS,
)


def deliver(build: Callable[[], "Report"], output: Output) -> None:
    """Make the report, write it as the options ask, and exit with 1 if it fails the gate."""
    from clinic.cli.destination import save
    from clinic.render import gate, render

    def completed() -> "Report":
        report = build()
        gate.mark_known(report, output.gates.baseline)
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
    if not passes_gates(report, output.gates):
        sys.exit(_GATE_FAILED)


def _take_output(arguments: dict[str, Any]) -> Output:
    from pathlib import Path

    from clinic.cli.destination import destination

    take = arguments.pop
    open_ = take("open_")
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
        gates=take_gates(arguments),
    )


output_options = bundle("output", _PARAMETERS, _take_output)
"""Gives a command these options, which reach it as one checked `output` argument."""


def _open(path: "Path") -> None:
    import webbrowser

    if not webbrowser.open(path.resolve().as_uri()):
        click.echo("No browser could be started; open the file yourself.", err=True)
