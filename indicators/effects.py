"""What a server's tool does, as far as its name tells."""

import re

from clinic.records import Kind, ToolCall

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LOOKING = frozenset({"get", "list", "read", "search", "find", "fetch", "lookup", "view", "show"})
_WAITING = frozenset({"wait", "poll", "sleep", "status", "logs"})
_SCREEN = re.compile(
    r"browser|playwright|puppeteer|selenium|chrome|computer|simulator|screenshot|click|navigate"
)


def drives_a_screen(call: ToolCall) -> bool:
    """Clicks and snapshots: each acts on, or looks at, something that changes by itself."""
    return call.kind is Kind.MCP and _SCREEN.search(call.name.lower()) is not None


def waits(call: ToolCall) -> bool:
    return call.kind is Kind.MCP and not _WAITING.isdisjoint(_words(call))


def may_change_things(call: ToolCall) -> bool:
    """True of any tool that clinic does not know, unless it is named for looking."""
    return call.kind in (Kind.MCP, Kind.OTHER) and _LOOKING.isdisjoint(_words(call))


def _words(call: ToolCall) -> set[str]:
    return {word.lower() for word in _WORD.findall(call.name.rpartition("__")[2])}
