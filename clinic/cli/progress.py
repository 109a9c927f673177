"""A progress bar for scans that take a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from clinic.i18n import _
from clinic.provenance import unmarked

_PATIENCE_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """Draws on standard error if that is a terminal, and leaves no trace."""
    if not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + _PATIENCE_SECONDS
    draw: Callable[[int, int], None] | None = None

    def advance(done: int, total: int) -> None:
        nonlocal draw
        if not draw and done < total and time.monotonic() >= due:
            draw = _start(stack)
        if draw:
            draw(done, total)

    with ExitStack() as stack:
        yield advance


def _start(stack: ExitStack) -> Callable[[int, int], None]:
    from rich import console, progress

    bar = progress.Progress(
        unmarked(_("Reading logs")),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
    )
    task = stack.enter_context(bar).add_task("")
    return lambda done, total: bar.update(task, completed=done, total=total)
