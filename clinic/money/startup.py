"""What a session's first request held besides the prompt, part by part."""

from msgspec import Struct

from clinic.i18n import N_
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.records import (
    CHARS_PER_TOKEN,
    Compaction,
    Load,
    Loaded,
    Purpose,
    Reply,
    Request,
    ToolCall,
    ToolSurface,
)

UNEXPLAINED = "unexplained"
EARLIER = "earlier_conversation"

LABELS: dict[str, str] = {
    Load.SYSTEM: N_("System prompt and the agent's own notes"),
    Load.TOOLS: N_("Tool definitions"),
    Load.INSTRUCTIONS: N_("Instruction and memory files"),
    Load.SKILLS: N_("List of skills"),
    Load.AGENTS: N_("List of subagents"),
    Load.SERVERS: N_("Instructions from MCP servers"),
    Load.HOOKS: N_("Output of hooks"),
    EARLIER: N_("Sessions that resume an earlier conversation"),
    UNEXPLAINED: N_("Not itemised in the logs"),
}


class Opening(Struct):
    """The first request of a session that began from nothing."""

    request: Request
    loaded: list[Loaded]
    tokens: dict[str, float]
    """By kind of load, with the unexplained rest. They add up to the bill's `startup_tokens`."""
    tokens_per_char: float


def opening_of(session: PricedSession) -> Opening | None:
    """How the session started; None if it sent nothing, or its log opens in mid-conversation."""
    tool_chars = 0
    for event in () if session.continues else session.events:
        if type(event) is ToolSurface:
            tool_chars = sum(tool.chars for tool in event.tools)
        elif type(event) is Request and event.purpose is Purpose.REPLY and event.context:
            return None if event.inherited else _itemise(session, event, tool_chars)
        elif type(event) in (Compaction, ToolCall) or (type(event) is Reply and event.chars):
            break
    return None


def startup_costs(session: PricedSession) -> dict[str, float]:
    """The session's share of the ledger's start-up row, split by the size of each part."""
    usd = session.bill.parts.get(Part.STARTUP, 0)
    if not (usd and (opening := opening_of(session)) and session.bill.startup_tokens):
        return {EARLIER: usd}
    return {kind: n * usd_per_token(session) for kind, n in opening.tokens.items()}


def usd_per_token(session: PricedSession) -> float:
    """What one token of the start-up context cost over the whole session."""
    tokens = session.bill.startup_tokens
    return session.bill.parts.get(Part.STARTUP, 0) / tokens if tokens else 0


def _itemise(session: PricedSession, request: Request, tool_chars: int) -> Opening:
    loaded = [e for e in session.loaded if e.path == request.path and e.line <= request.line]
    chars: dict[str, int] = {Load.TOOLS.value: tool_chars}
    for each in loaded:
        chars[each.kind.value] = chars.get(each.kind, 0) + each.chars
    total = session.bill.startup_tokens
    # Lengths only estimate tokens, so they give way to the count that was measured.
    per_char = min(1 / CHARS_PER_TOKEN, total / max(1, sum(chars.values())))
    tokens = {kind: count * per_char for kind, count in chars.items() if count}
    tokens[UNEXPLAINED] = max(0, total - sum(tokens.values()))
    return Opening(request, loaded, tokens, per_char)
