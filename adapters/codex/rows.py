"""The parts of Codex's rows that clinic reads. The format is no contract, so little is required."""

import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct, field

from clinic.adapters.common import Count

ExitCode = Annotated[int, Meta(ge=-(2**32), le=2**32)]

_ABSENT = Raw()
_LEADING_TYPE = re.compile(rb'\{"type":"(\w+)"')
_ITEM_TYPE = re.compile(rb'\{[^{]*+(?<="item":)\{"type":"(\w+)"')
_ITEMS_OF_USE = (b"UserMessage", b"CommandExecution", b"FileChange", b"McpToolCall")


class _Part(Struct, gc=False):
    pass


class Metadata(_Part):
    fallback_token_limit_override: Count | None = None


class Row(_Part, omit_defaults=True):
    """A payload in its envelope or, in the first logs, a bare header or response item.

    {"timestamp":"…","type":"response_item","payload":{"type":"function_call","name":"…",…}}
    {"type":"function_call","name":"shell","arguments":"{…}","call_id":"…"}
    """

    type: str = ""
    timestamp: str | None = None
    payload: Raw = _ABSENT
    metadata: Metadata | None = None
    record_type: Raw = _ABSENT
    id: Raw = _ABSENT
    role: Raw = _ABSENT
    content: Raw = _ABSENT
    name: Raw = _ABSENT
    arguments: Raw = _ABSENT
    action: Raw = _ABSENT
    call_id: Raw = _ABSENT
    output: Raw = _ABSENT


class Typed(_Part):
    type: str = ""


class Git(_Part):
    repository_url: str | None = None
    branch: str | None = None


class Header(_Part):
    id: str
    timestamp: str | None = None
    cwd: str | None = None
    cli_version: str | None = None
    source: str | dict[str, Any] | None = None
    originator: Any = None
    thread_source: Any = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    model_provider: str | None = None
    history_base: Any = None
    base_instructions: Any = None
    git: Git | None = None


class ThreadSettings(_Part):
    model_provider_id: str | None = None
    service_tier: str | None = None


class SettingsApplied(_Part):
    """All the settings that hold from here on, changed or not."""

    thread_settings: ThreadSettings | None = None


class TurnContext(_Part):
    effort: Any = None
    service_tier: str | None = None
    model: str | None = None
    cwd: str | None = None
    approval_policy: Any = None
    approvals_reviewer: Any = None


class Turn(_Part):
    turn_id: str | int | None = None


class Usage(Struct, frozen=True, gc=False):
    input_tokens: Count | None = 0
    cached_input_tokens: Count | None = 0
    cache_write_input_tokens: Count | None = 0
    output_tokens: Count | None = 0
    total_tokens: Count | None = 0


class UsageRecord(_Part):
    usage: Usage | None = None
    response_id: str | None = None
    model: str | None = None


class TokenInfo(_Part):
    last_token_usage: Usage | None = None
    total_token_usage: Usage | None = None


class TokenCount(_Part):
    info: TokenInfo | None = None
    rate_limits: Raw = Raw(b"null")


class RateWindow(_Part):
    used_percent: Annotated[float, Meta(ge=0, le=1e6)]
    window_minutes: Count | None = None
    resets_at: float | str | None = None
    resets_in_seconds: Count | None = None  # in older logs


class RateLimits(_Part):
    limit_id: str | None = None
    primary: RateWindow | None = None
    secondary: RateWindow | None = None


class Failure(_Part):
    codex_error_info: Any = None


class TurnEnd(_Part):
    error: Failure | str | None = None


class Compacted(_Part):
    message: str | None = None
    compaction_response_id: str | None = None


class Block(_Part):
    text: str | None = None


class Provenance(_Part):
    content_item_kinds: list[str | None] | None = None


class Message(_Part):
    role: str | None = None
    content: str | list[Block] | None = None
    provenance: Provenance | None = field(
        name="internal_chat_message_metadata_passthrough", default=None
    )


class UserMessage(_Part):
    message: str | None = None


class Tools(_Part):
    tools: Raw = Raw(b"[]")


class Call(_Part):
    type: str = ""
    call_id: str | None = None
    name: str | None = None
    namespace: str | None = None
    status: str | None = None
    # Each type of call keeps its arguments under one of these.
    arguments: Any = None
    input: Any = None
    action: Any = None


class McpResult(_Part):
    content: str | list[Block] | None = None
    is_error: bool | None = field(name="isError", default=None)


class Output(_Part):
    call_id: str | None = None
    output: str | list[Block] | McpResult | None = None
    tools: Raw = _ABSENT


class Duration(_Part):
    secs: float = 0
    nanos: float = 0


class Item(_Part):
    """What the client itself noted of a prompt, a command, a patch or an MCP call."""

    type: str = ""
    id: str | None = None
    call_id: str | None = None
    status: Any = None
    content: Raw = Raw(b"null")
    command: str | list[str] | None = None
    cwd: str | None = None
    source: Any = None
    process_id: str | int | None = None
    exit_code: ExitCode | None = None
    duration: Duration | float | str | None = None
    aggregated_output: str | None = None
    changes: dict[str, Raw] | list[Raw] | None = None
    success: bool | None = None
    stderr: Raw = Raw(b"null")
    server: str | None = None
    tool: str | None = None
    arguments: Any = None
    result: Raw = Raw(b"null")
    error: Any = None


class ItemCompleted(_Part):
    item: Item


class Invocation(_Part):
    server: str | None = None
    tool: str | None = None
    arguments: Any = None


class McpEnding(_Part, rename="pascal"):
    ok: Raw = Raw(b"null")
    err: Any = None


class McpCallEnd(_Part):
    invocation: Invocation
    result: McpEnding
    call_id: str | None = None


_COMPLETED = msgspec.json.Decoder(ItemCompleted)
CONTENT: msgspec.json.Decoder[str | list[Block] | None] = msgspec.json.Decoder(
    str | list[Block] | None
)
MCP_RESULT: msgspec.json.Decoder[McpResult | None] = msgspec.json.Decoder(McpResult | None)


def type_of(payload: Raw) -> str:
    """A payload's type. Codex writes it first, which saves decoding those that are of no use."""
    if match := _LEADING_TYPE.match(payload):
        return str(match[1], "ascii")
    return msgspec.json.decode(payload, type=Typed).type


def item_of_use(payload: Raw) -> Item | None:
    match = _ITEM_TYPE.match(payload)
    return None if match and match[1] not in _ITEMS_OF_USE else _COMPLETED.decode(payload).item


def texts(content: str | list[Block] | McpResult | None) -> list[str]:
    """The text of each part; that of an image is empty."""
    if isinstance(content, list):
        return [block.text or "" for block in content]
    if isinstance(content, McpResult):
        return texts(content.content)
    return [content] if content else []
