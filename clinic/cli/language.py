"""The option `--lang`, which every command that prints for people takes."""

import functools
from typing import Any

import click

from clinic.i18n import LANGUAGES, language_of_locale, speaking


def add_language_option(command: click.Command) -> None:
    """Make a command, or each one of a group, run in the language that `--lang` chooses."""
    if isinstance(command, click.Group):
        for each in command.commands.values():
            add_language_option(each)
    elif run := command.callback:

        @functools.wraps(run)
        def in_language(lang: str | None, **arguments: Any) -> None:
            with speaking(lang or language_of_locale()):
                run(**arguments)

        command.callback = in_language
        command.params.append(
            click.Option(
                ["--lang"],
                type=click.Choice(LANGUAGES, case_sensitive=False),
                help="The language to speak; by default the locale's.",
            )
        )
