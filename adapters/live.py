"""What harnesses tell the commands that they start: the hook and the status line.

The user is waiting for those, so this and what it imports keep to the light parts of the standard
library.
"""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clinic.status import Status

WITH_STATUS_LINE = frozenset({"claude-code"})
"""The harnesses that tell a status line how much of the quota is used."""


def project_of_hook(cwd: str) -> str:
    """The folder in which the session began that a hook is called for."""
    # Claude Code's `cwd` follows the shell; its variable stays.
    return os.environ.get("CLAUDE_PROJECT_DIR") or cwd


def read_status(given: bytes) -> "Status":
    """What a status line's input says. Only one harness lets a command draw that line."""
    from clinic.adapters.claude_code import status_input

    return status_input.read(given)
