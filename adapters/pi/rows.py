"""The parts of Pi's rows that clinic reads, for formats 1 to 3.

Second copies are never decoded: a result's in `details`, and the system prompt's in a compaction.
"""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

from clinic.adapters.common import LAST_SECOND, Count


class _Part(Struct, rename="camel", gc=False):
    pass


class Usage(_Part):
    input: Count = 0  # uncached, whatever the provider
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count | None = field(default=None, name="cacheWrite1h")


class Block(_Part):
    type: str = ""
    text: str = ""
    # Of a tool call.
    id: str = ""
    name: str = ""
    arguments: Any = None


class NestedCall(_Part):
    name: str
    status: str
    arguments: Any = None  # left out if they are long
    error: str = ""


class NestedCalls(_Part):
    calls: list[NestedCall] = []


class Tool(_Part):
    name: str


class Message(_Part):
    role: str
    content: str | list[Block] | None = None
    timestamp: Annotated[float, Meta(ge=0, le=LAST_SECOND * 1000)] = 0
    """In milliseconds. A response's is when its request was sent."""
    duration_ms: float | None = None
    usage: Usage | None = None
    # system
    sections: dict[str, Any] | None = None
    # assistant
    provider: str = ""
    model: str = ""
    thinking_level: str = ""
    stop_reason: str = ""
    error_message: str | None = None
    # toolResult
    tool_call_id: str = ""
    is_error: bool = False
    details: Raw = Raw(b"null")
    nested_calls: NestedCalls | None = None
    # system
    tools_added: list[dict[str, Any]] = []
    tools_removed: list[Tool] = []
    # bashExecution
    command: str = ""
    output: str = ""
    exclude_from_context: bool | None = None
    # custom, hookMessage
    custom_type: str = ""


class Row(_Part):
    """An entry, or the header on line 1.

    {"type":"session","version":3,"id":"…","timestamp":"2026-11-30T09:00:00.000Z","cwd":"/src/a"}
    {"type":"message","id":"5e1f07aa","parentId":"c0ffee12","timestamp":"…","message":{…}}
    """

    type: str
    id: str | None = None
    parent_id: str | None = None
    timestamp: str = ""
    message: Message | None = None
    provider: str = ""
    model_id: str = ""
    model: str = ""
    usage: Usage | None = None
    # session
    version: Any = 1
    cwd: str = ""
    parent_session: str | None = None
    branched_from: str | None = None
    # compaction, branch_summary
    summary: str = ""
    tokens_before: Count = 0
    # usage
    kind: str = ""
    # custom_message
    custom_type: str = ""
    content: str | list[Block] | None = None
    # session_info
    name: str | None = None


def text_of(content: str | list[Block] | None) -> str:
    if isinstance(content, list):
        return "\n".join(block.text for block in content if block.type == "text")
    return content or ""
