"""`clinic statusline`: from the harness's input to one line. It never fails."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from clinic.adapters.live import read_status
from clinic.i18n import LANGUAGES, language_of_locale, speaking
from clinic.status import Status
from clinic.statusline import notes
from clinic.statusline.facts import facts
from clinic.statusline.warning import warning

_YELLOW, _PLAIN = "\x1b[33m", "\x1b[39m"


def run(arguments: Sequence[str]) -> None:
    """Print the line. Of the arguments, only a language counts, as in `--lang zh`."""
    with suppress(Exception, KeyboardInterrupt):
        status, now = (
            read_status(b"" if sys.stdin.isatty() else sys.stdin.buffer.read()),
            time.time(),
        )
        words = (argument.lower().removeprefix("--lang=") for argument in arguments)
        language = next((word for word in words if word in LANGUAGES), "") or language_of_locale()
        notes.recall_messages(language)
        with speaking(language):
            sys.stdout.buffer.write(f"{line(status, now)}\n".encode(errors="replace"))
        sys.stdout.flush()
        if status.cache:
            notes.renew_price(status)
        _keep_quotas(status, now)


def line(status: Status, now: float) -> str:
    """The warning goes first, since the harness cuts off what does not fit."""
    parts = list(facts(status, now))
    if text := warning(status, now):
        parts.insert(0, text if os.environ.get("NO_COLOR") else f"{_YELLOW}{text}{_PLAIN}")
    return " · ".join(parts)


def _keep_quotas(status: Status, now: float) -> None:
    is_unwanted = os.environ.get("AGENT_CLINIC_NO_HISTORY", "").lower() not in (
        "",
        "0",
        "false",
        "no",
    )
    if status.quotas and not is_unwanted:
        from clinic.stores import readings

        readings.keep(status.harness, status.quotas, now)
