"""What `usage`, `sessions` and `session` share: `--format`, `-o` and `--anonymize`."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import click

from clinic.cli.output import anonymize_option, file_option
from clinic.cli.scope import Decorator, bundle
from clinic.invocation import forget_start

if TYPE_CHECKING:
    from pathlib import Path

    from msgspec import Struct

    from clinic.render.lines import Line

View = TypeVar("View", bound="Struct")

_ENDINGS = {".txt": "text", ".json": "json", ".csv": "csv", ".html": "html", ".htm": "html"}


class Delivery(NamedTuple):
    format: str
    path: "Path | None"
    """The file to write; None for standard output."""
    anonymize: bool

    def built(self, build: Callable[[], View]) -> View:
        if not self.anonymize:
            return build()
        from clinic.render.anonymize import anonymized

        forget_start()
        return anonymized(build)

    def write(
        self,
        view: View,
        lines: Callable[[View, int], Iterable["Line"]],
        formats: Mapping[str, Callable[[View], str]],
    ) -> None:
        """Write the view as `lines` of a given width, or in one of the other `formats`."""
        import sys

        from clinic.cli.destination import save
        from clinic.columns import MAX_WIDTH, terminal_width
        from clinic.render.lines import plain

        width = MAX_WIDTH if self.path else terminal_width()
        if self.format == "text" and not self.path and sys.stdout.isatty():
            from clinic.render.terminal import print_lines

            print_lines(lines(view, width))
            return
        text = plain(lines(view, width)) if self.format == "text" else formats[self.format](view)
        if not self.path:
            click.echo(text, nl=False)
        elif self.format == "csv" and not text.isascii():
            # Without this mark, Excel reads a file in the system's old encoding.
            save("\ufeff" + text, self.path)
        else:
            save(text, self.path)


def delivery_options(*formats: str) -> Decorator:
    """Give a command these options, which reach it as one `delivery` argument."""
    endings = {ending: each for ending, each in _ENDINGS.items() if each in formats}

    def take(arguments: dict[str, Any]) -> Delivery:
        from clinic.cli.destination import destination

        path, format_ = destination(arguments.pop("file"), arguments.pop("format_"), endings)
        return Delivery(format_ or "text", path, arguments.pop("anonymize"))

    format_option = click.option(
        "--format",
        "format_",
        type=click.Choice(formats, case_sensitive=False),
        help="By default from the ending of FILE, or else text.",
    )
    return bundle("delivery", (format_option, file_option, anonymize_option), take)
