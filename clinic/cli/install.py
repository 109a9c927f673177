from typing import TYPE_CHECKING

import click

from clinic.adapters import TITLES
from clinic.cli.apply import confirmed
from clinic.cli.automation import skill_text
from clinic.errors import ClinicError
from clinic.i18n import N_, _, current_language, either, language_of_locale
from clinic.invocation import for_a_harness

if TYPE_CHECKING:
    from clinic.adapters.base import Adapter
    from clinic.adapters.controls import Installation
    from clinic.pipeline.options import Options
    from clinic.setups import Home

_TITLES = {
    "statusline": N_("Install the status line"),
    "hook": N_("Install the hook that delivers your lessons"),
    "skill": N_("Install the skill with which your agent can run a check-up"),
}


@click.command(short_help="Install the status line, the hook for lessons or the skill.")
@click.argument("what", type=click.Choice(list(_TITLES), case_sensitive=False))
@click.option("--home", metavar="DIR", help="Install in this home folder instead of yours.")
@click.option(
    "--harness",
    "harnesses",
    multiple=True,
    metavar="NAME",
    help=f"For {either(list(TITLES))}; by default for each that the home has. Repeatable.",
)
@click.option("--replace", is_flag=True, help="Replace a status line or skill that is there.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask. This alone replaces nothing.")
def install(
    what: str, home: str | None, harnesses: tuple[str, ...], replace: bool, yes: bool
) -> None:
    """Add a part of clinic to your harnesses: show the change, ask, back up and write.

    It needs no logs. `clinic undo` takes the change back.
    """
    from clinic.pipeline.options import Options, names

    options = Options(homes=() if home is None else (home,), harnesses=names(harnesses))
    if (place := options.sole_home()) is None or not place.path.is_dir():
        raise ClinicError(_("{home} is not a folder on this machine.", home=home))
    if due := _still_due(_installations(what, options, place)):
        _carry_out(what, due, options, place, may_replace=replace, yes=yes)


def _installations(what: str, options: "Options", home: "Home") -> "dict[str, Installation]":
    """By harness: for those that are named, or else for those that the home has."""
    from clinic.pipeline.discover import chosen_adapters

    adapters = chosen_adapters(options)
    able = {a.name: how for a in adapters if (how := _installation(what, a, home))}
    if unable := [TITLES[name] for name in options.harnesses if name not in able]:
        raise ClinicError(
            _("`clinic install {what}` does not work for {names}.", what=what, names=either(unable))
        )
    if options.harnesses or len(able) == 1:
        return able
    if present := {a.name: able[a.name] for a in adapters if a.name in able and a.is_in(home)}:
        return present
    raise ClinicError(
        _(
            "{home} has no folder of {names}. Name the harness with --harness.",
            home=home.path,
            names=either([TITLES[name] for name in able]),
        )
    )


def _installation(what: str, adapter: "Adapter", home: "Home") -> "Installation | None":
    controls = adapter.load_controls()(home, projects=(), version="", models=frozenset())
    if what == "skill":
        return controls.install_skill(home, skill_text())
    if what == "hook":
        return controls.install_hook(for_a_harness(what))
    option = "" if current_language() == language_of_locale() else f" --lang {current_language()}"
    return controls.install_status_line(home, for_a_harness(what + option))


def _still_due(installations: "dict[str, Installation]") -> "dict[str, Installation]":
    """Those that can and need to be made. The others are explained."""
    due = {}
    for name, each in installations.items():
        if each.obstacle:
            _say(_("{harness} is left out. {why}", harness=TITLES[name], why=each.obstacle))
        elif path := each.installed_in:
            _say(_("{harness} has it already, in {path}.", harness=TITLES[name], path=path))
        else:
            due[name] = each
    if not due and any(each.obstacle for each in installations.values()):
        raise ClinicError(_("Nothing was changed."))
    return due


def _carry_out(
    what: str,
    due: "dict[str, Installation]",
    options: "Options",
    home: "Home",
    *,
    may_replace: bool,
    yes: bool,
) -> None:
    from clinic.changes import files
    from clinic.changes.plan import plan
    from clinic.stores.journal import Change

    title = _(_TITLES[what])
    rewrites = plan([edit for each in due.values() for edit in each.edits])
    _say(title, *(f"\n{rewrite.diff}" for rewrite in rewrites), "")
    _say(*(f"{TITLES[name]}: {each.risk}" for name, each in due.items() if each.risk))
    question = _("Make this change?")
    if replaced := dict.fromkeys(each.replaces for each in due.values() if each.replaces):
        _say(*replaced)
        question = _("Replace it?")
        if yes and not may_replace:
            raise ClinicError(_("Nothing was changed. To replace it, add --replace."))
    if not (yes or confirmed(question)):
        _say(_("Nothing was changed."))
        return
    change = Change(
        time=options.now,
        prescription=what,
        indicator="",
        harness=next(iter(due)) if len(due) == 1 else "",
        home=str(home.path),
        title=title,
    )
    files.apply(rewrites, change)
    _say(
        _("Made change {id}. It holds from the next session on.", id=str(change.id)),
        *(step for each in due.values() for step in each.steps),
        _("To take it back, run `clinic undo {id}`.", id=str(change.id)),
    )


def _say(*lines: str) -> None:
    from clinic.redact import printable

    for line in lines:
        click.echo(printable(line))
