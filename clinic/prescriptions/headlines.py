"""How a cause and its fix are put in one line each, unless the remedy has better words."""

from collections.abc import Sequence

from clinic.i18n import N_, _
from clinic.indicators.base import Environment
from clinic.paths import below
from clinic.provenance import as_path, own
from clinic.report import Finding, InstructionLine

_WHAT_HAPPENS = {
    "C1": N_("Some sessions write far more than your usual ones"),
    "C2": N_("Conversations grow large, and little of them is cached"),
    "C3": N_("Sessions run on for hundreds of messages"),
    "C5": N_("Sessions fill their context and compact again and again"),
    "C6": N_("Every request describes tools that are never called"),
    "C7": N_("Hooks and reminders keep adding text to the conversation"),
    "C8": N_("The cache is lost, and the conversation is paid for again"),
    "C9": N_("Long conversations make every request expensive"),
    "C10": N_("{agent} spends requests just checking on running work"),
    "C11": N_("{agent} spends requests just updating its to-do list"),
    "C12": N_("Every session starts by loading a lot of text"),
    "C13": N_("A script runs the same job again and again"),
    "E1": N_("{agent} repeats a call that keeps failing"),
    "E2": N_("Many of a session's tool calls fail"),
    "E3": N_("Long tool output is paid for again in every later request"),
    "E4": N_("{agent} makes a plan, then leaves it"),
    "E5": N_("{agent} repeats calls whose answer it already has"),
    "E6": N_("Edits bounce because the file was unread or had changed"),
    "E7": N_("{agent} reads the same big files whole in many sessions"),
    "K1": N_("You type the same prompt in session after session"),
    "K2": N_("A task that once went smoothly gave trouble later"),
    "K3": N_("The same failure comes back in session after session"),
    "K4": N_("The agent's instructions name something that does not exist"),
    "N1": N_("Commands fail for reasons outside the code"),
    "N2": N_("{agent} reached for a command that cannot be undone"),
    "N3": N_("{agent} keeps stopping to ask for your approval"),
    "N4": N_("Requests to the model fail and have to be sent again"),
    "N5": N_("You ran into your plan's usage limit"),
    "A1": N_("An MCP server is loaded but never used"),
    "A2": N_("Skills are offered in every request but never used"),
    "A3": N_("{agent} works through the same steps again and again"),
    "A4": N_("Subagents take a large share of the cost"),
    "A5": N_("Background requests take a large share of the cost"),
}


def headline(indicator: str, agent: str | None) -> str:
    """What happens in an indicator's findings. `agent` is their harness's title, if just one's."""
    message = _WHAT_HAPPENS.get(indicator)
    return _(message, agent=own(agent) if agent else _("The agent")) if message else ""


def evidence(findings: Sequence[Finding]) -> str:
    """The first finding in a sentence, with what it is about."""
    first = findings[0]
    if first.subject in first.sessions:
        text = _("In one session: {summary}", summary=first.summary)
    elif ":" in first.subject:  # an error's own words
        text = _("“{subject}”. {summary}", subject=first.subject, summary=first.summary)
    else:
        text = _("{subject}: {summary}", subject=first.subject, summary=first.summary)
    if more := len(findings) - 1:
        return _("{summary} And {more} more like it.", summary=text, more=more)
    return text


def fix(lines: Sequence[InstructionLine], environment: Environment) -> str:
    """What to do with these lines; empty unless it is one thing, in one file."""
    if len({line.path for line in lines}) != 1 or len({bool(line.number) for line in lines}) != 1:
        return ""
    file = _short_path(lines[0], environment)
    if lines[0].number:
        return _("Correct {count:line|lines} in {file}", count=len(lines), file=file)
    return _("Add {count:line|lines} to {file}", count=len(lines), file=file)


def _short_path(line: InstructionLine, environment: Environment) -> str:
    repository = environment.repositories.by_key.get(line.repo)
    inside = repository and repository.root and below(line.path, repository.root)
    return as_path(f"{repository.name}/{inside}" if repository and inside else line.path)
