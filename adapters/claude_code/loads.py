"""The attachments that make up what Claude Code loads at the start of a session."""

from msgspec.structs import replace

from clinic.adapters.claude_code import rows
from clinic.adapters.common import Place
from clinic.adapters.preamble import measure
from clinic.records import Load, Loaded

_BUILT_IN_AGENTS = frozenset(
    {"claude", "claude-code-guide", "Explore", "general-purpose", "Plan", "statusline-setup"}
)


def load_of(attachment: rows.Attachment, at: Place) -> Loaded | None:
    match attachment:
        case rows.SkillListing():
            return measure(Load.SKILLS, rows.text_of(attachment.content), at)
        case rows.AgentListing():
            load = measure(Load.AGENTS, "\n".join(attachment.added_lines or ()), at)
            own = {name: e for name, e in load.listed.items() if name not in _BUILT_IN_AGENTS}
            return replace(load, listed=own)
        case rows.ServerInstructions():
            return measure(Load.SERVERS, "".join(attachment.added_blocks or ()), at)
        case rows.HookContext() | rows.HookOutput():
            return measure(Load.HOOKS, rows.text_of(attachment.content), at)
        case rows.Instructions():
            text = "".join(file.content or "" for file in attachment.files or ())
            return measure(Load.INSTRUCTIONS, text, at)
    return None
