"""Who wrote the text of a user row: the person, a program, or the client in their name."""

import re
from collections.abc import Iterator

from clinic.adapters.claude_code import rows

COMMAND = "command"
INTERRUPTION = "interruption"
PLAN = "plan"

_SOURCE_BY_OPENING = {
    "<command-": COMMAND,
    "<local-command-": "command_output",
    "<bash-": "shell_mode",
    "<task-notification": "task_notification",
    "<agent-notification": "task_notification",
    "<background-task-": "task_notification",
    "<teammate-message": "teammate",
    "Another Claude session sent a message:": "teammate",
    "<channel ": "channel",
    "<scheduled-task": "schedule",
    "<tick>": "schedule",
    "<user-memory-input>": "memory",
    "<user-prompt-submit-hook>": "hook",
    "<session-start-hook>": "hook",
    "<post-tool-use-hook>": "hook",
    "Stop hook feedback:": "hook",
    "SubagentStop hook feedback:": "hook",
    "Operation stopped by hook:": "hook",
    "[Request interrupted": INTERRUPTION,
    "Implement the following plan:": PLAN,
    "Base directory for this skill:": "skill",
    "Caveat: The messages below were generated": "command_output",
    "This session is being continued from a previous": "summary",
    "Continue from where you left off.": "resume",
    "Unknown skill: ": "command_output",
    "Unknown slash command: ": "command_output",
}
_OPENING = re.compile(r"\s*(" + "|".join(map(re.escape, _SOURCE_BY_OPENING)) + ")")
# The person's own words may follow one of these in the same block.
_PREAMBLE = re.compile(
    r"\s*<(system[-_][a-z]{1,30}|ide_[a-z_]{1,30})>(?:.*?</\1>\s*|.*)", re.DOTALL
)
_PROGRAMS = ("sdk", "mcp", "claude-code-github-action")
_COMMAND_NAME = re.compile(r"<command-name>/?([^<\s]{1,200})\s*</command-name>")


def flagged_source(row: rows.Row | rows.QueuedCommand) -> str:
    """What the flags name as the author, if that is not the person."""
    origin = rows.kind_of(row.origin)
    if origin and origin != "human":
        return origin.replace("-", "_")
    if isinstance(row, rows.Row) and row.prompt_source == "system":
        return "system"
    if isinstance(row, rows.QueuedCommand) and row.command_mode not in (None, "prompt"):
        return "queued_command"
    return "meta" if row.is_meta else ""


def is_scripted(row: rows.Row) -> bool:
    """Whether a program sent the row's prompt.

    The desktop app and editors pass on a person's prompts through the SDK too, under their names.
    """
    if row.prompt_source == "typed" or rows.kind_of(row.origin) == "human":
        return False
    if row.entrypoint and row.entrypoint != "cli":
        return row.entrypoint.startswith(_PROGRAMS)
    return row.prompt_source == "sdk"


def passages(text: str, flagged: str) -> Iterator[tuple[str, str]]:
    """Split a block's text into (source, text). The source is empty for what the person typed."""
    start = 0
    while preamble := _PREAMBLE.match(text, start):
        yield preamble[1].replace("-", "_"), preamble[0]
        start = preamble.end()
    if rest := text[start:]:
        opening = _OPENING.match(rest)
        yield _SOURCE_BY_OPENING[opening[1]] if opening else flagged, rest


def plan_heading(text: str) -> str:
    """The first line of the approved plan with which the client starts a session."""
    return text.partition(":")[2].lstrip("# \r\n").partition("\n")[0]


def command_name(text: str) -> str:
    match = _COMMAND_NAME.search(text)
    return match[1] if match else ""
