"""The command line. Its modules import the rest of clinic only once a command runs."""

import io
import sys
from typing import Any

import click

from clinic import __version__
from clinic.adapters import TITLES
from clinic.cli.apply import apply
from clinic.cli.automation import completion, schema, skill
from clinic.cli.cache import cache
from clinic.cli.compare import compare
from clinic.cli.demo import demo
from clinic.cli.dismiss import dismiss
from clinic.cli.explain import explain
from clinic.cli.fingerprints import fingerprints
from clinic.cli.history import history
from clinic.cli.hook import hook
from clinic.cli.install import install
from clinic.cli.instructions import instructions
from clinic.cli.language import add_language_option
from clinic.cli.lesson import lesson
from clinic.cli.report import report
from clinic.cli.scan import scan
from clinic.cli.sessions import session, sessions
from clinic.cli.show import show
from clinic.cli.statusline import statusline
from clinic.cli.streams import reader_may_leave
from clinic.cli.undo import undo
from clinic.cli.usage import usage
from clinic.cli.verify import verify
from clinic.errors import ClinicError
from clinic.invocation import runnable

_CANNOT_BE_DONE = 2
_INTERRUPTED = 130
*_OTHER_HARNESSES, _LAST_HARNESS = TITLES.values()
_HELP = f"""Diagnose the session logs of {", ".join(_OTHER_HARNESSES)} and {_LAST_HARNESS}.

Start with `clinic report`. Logs are only read, and nothing leaves this machine.
"""
_PLUMBING = "For scripts, agents and shells"
_COMMANDS_BY_JOB: dict[str, tuple[click.Command, ...]] = {
    "Find out what goes wrong": (report, demo, explain),
    "See where the work and the money went": (sessions, session, usage, show),
    "Fix it, and see whether that helped": (
        *(instructions, apply, install, undo),
        *(dismiss, compare, lesson),
    ),
    "Check on clinic, and on what it keeps": (scan, verify, history, fingerprints, cache),
    _PLUMBING: (hook, statusline, schema, skill, completion),
}


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """The commands, in the order in which a new user needs them."""
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, commands in _COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl(
                    [(f"{each.name:{width}}", each.get_short_help_str(100)) for each in commands]
                )

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        try:
            with reader_may_leave():
                return super().invoke(ctx)
        except (ClinicError, OSError) as error:
            from clinic.redact import printable

            click.echo(f"Error: {printable(runnable(str(error)))}", err=True)
            ctx.exit(_CANNOT_BE_DONE)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Group,
    help=_HELP,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__)
def clinic() -> None:
    """The group that holds all commands."""


for job, commands in _COMMANDS_BY_JOB.items():
    for command in commands:
        clinic.add_command(command)
        if job != _PLUMBING:
            add_language_option(command)
