"""Commands that print something for another program to use."""

import click


@click.command()
def schema() -> None:
    """Print the JSON Schema of the JSON report."""
    from clinic.render.schema import json_schema

    click.echo(json_schema(), nl=False)


@click.command(short_help="Print a SKILL.md for coding agents.")
def skill() -> None:
    """Print a SKILL.md that teaches a coding agent to run a check-up.

    `clinic install skill` saves it in your harness's folder of skills.
    """
    click.echo(skill_text(), nl=False)


def skill_text() -> str:
    from importlib.resources import files

    from clinic.invocation import runnable

    return runnable((files("clinic.templates") / "SKILL.md").read_text(encoding="utf-8"))


@click.command(short_help="Print a script for shell completion.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes clinic's commands and options.

    For example, add this to ~/.bashrc: eval "$(clinic completion bash)"
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    click.echo(completer(context.find_root().command, {}, "clinic", "_CLINIC_COMPLETE").source())
