"""The parts of Claude Code's rows that clinic reads.

Nearly any field can be absent or null. A key whose shape depends on the row's type stays `Raw`
until the type is known. The bulk of a log, its second copy of each result, is never decoded.
"""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

from clinic.adapters.common import LAST_SECOND, Count

_EMPTY = Raw(b"{}")


class _ApiPart(Struct, gc=False):
    """Passed on from the API, which spells its keys in snake case."""


class _Part(Struct, rename="camel", gc=False):
    pass


class CacheWrites(_ApiPart):
    ephemeral_1h_input_tokens: Count | None = None


class ServerTools(_ApiPart):
    web_search_requests: Count | None = None


class Usage(_ApiPart):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: CacheWrites | None = None
    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None
    server_tool_use: ServerTools | None = None
    iterations: "list[Usage] | None" = None
    # Only in an iteration.
    type: str | None = None
    model: str | None = None


class Block(_ApiPart):
    type: str | None = None
    text: str | None = None
    thinking: str | None = None
    source: Raw = Raw()  # of an image or a document
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: "str | list[Block | str] | Block | None" = None
    is_error: bool | None = None


Blocks = str | list[Block | str] | Block | None


class Message(_ApiPart):
    content: Blocks = None
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    diagnostics: Any = None  # in beta, so its shape is not relied on


class ResultDetails(_Part):
    """What a tool adds to its result. Each has a shape of its own, so no type can be relied on."""

    background_task_id: Any = None
    timed_out_after_ms: Any = None
    success: Any = None
    team_name: Any = field(default=None, name="team_name")


class Decision(_Part):
    decision: str | None = None
    source: str | None = None


class Origin(_Part):
    kind: str | None = None


class Failure(_Part):
    status: int | str | None = None


class QuotaLimits(_Part):
    status: str | None = None
    rate_limit_type: str | None = None
    resets_at: float | None = None


class Shrinkage(_Part):
    pre_tokens: Count | None = None
    post_tokens: Count | None = None
    tokens_saved: Count | None = None


class Progress(_Part):
    type: str | None = None
    agent_id: str | None = None
    elapsed_time_seconds: Any = None
    message: "MirroredRow | str | None" = None


class Row(_Part):
    """One line. A response takes a row for each of its blocks, and each repeats the usage.

    {"type":"assistant","uuid":"…","sessionId":"…","timestamp":"2026-02-09T07:36:22.420Z",
     "message":{"id":"msg_…","model":"…","content":[{"type":"tool_use",…}],"usage":{…}}}
    """

    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    git_branch: Any = None
    version: str | float | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    entrypoint: str | None = None
    team_name: str | None = None
    agent_name: str | None = None
    forked_from: Any = None
    message: Message | str | None = None
    # assistant
    effort: Any = None
    request_id: str | None = None
    request_session_id: str | None = None
    is_api_error_message: bool | None = None
    api_error: Any = None
    quota_limits: QuotaLimits | None = None
    # user
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    prompt_source: str | None = None
    origin: Origin | str | None = None
    tool_use_result: ResultDetails | list[Raw] | str | float | bool | None = None
    permission_mode: Any = None
    permission_decision: Decision | str | None = None
    tool_denial_kind: str | None = None
    tool_call_ended: Any = None
    # system
    error: Failure | str | None = None
    retry_in_ms: Annotated[float, Meta(ge=0, le=LAST_SECOND)] | None = None
    compact_metadata: Shrinkage | None = None
    microcompact_metadata: Shrinkage | None = None
    # progress
    data: Progress | list[Raw] | str | None = None
    parent_tool_use_id: str | None = field(default=None, name="parentToolUseID")
    # attachment
    attachment: Raw = _EMPTY
    rendered: Blocks = None
    # api-request, api-request-shape, ai-title, custom-title
    request_digest: str | None = None
    shape: Raw = _EMPTY
    ai_title: str | None = None
    custom_title: str | None = None


class MirroredRow(Row):
    """A subagent's row, inside a `progress` row."""

    type: str = ""


class Attachment(_Part):
    type: str = ""


class DeferredTools(Attachment):
    added_names: list[str] | None = None
    removed_names: list[str] | None = None


class HookContext(Attachment):
    content: Blocks = None


class SkillListing(Attachment):
    content: Blocks = None


class AgentListing(Attachment):
    added_lines: list[str] | None = None


class ServerInstructions(Attachment):
    added_blocks: list[str] | None = None


class HookOutput(Attachment):
    content: Blocks = None


class LoadedFile(_Part):
    path: str | None = None
    content: str | None = None


class Instructions(Attachment):
    files: list[LoadedFile] | None = None
    content: LoadedFile | str | None = None  # of one that is loaded on the way


class QueuedCommand(Attachment):
    prompt: Blocks = None
    command_mode: str | None = None
    origin: Origin | str | None = None
    is_meta: bool | None = None


class ModelCall(Attachment):
    source: str | None = None
    sent: Message | None = None
    came: Message | None = None


class Shape(_Part):
    system: Blocks = None
    tools: list[dict[str, Any]] | None = None


def blocks_of(content: Blocks) -> list[Block]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [Block(type="text", text=item) if isinstance(item, str) else item for item in items]


def text_of(content: Blocks) -> str:
    if isinstance(content, str):
        return content
    return "".join([block.text or text_of(block.content) for block in blocks_of(content)])


def kind_of(origin: Origin | str | None) -> str | None:
    return origin.kind if isinstance(origin, Origin) else origin
