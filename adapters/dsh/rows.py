"""The parts of DSH's rows that clinic reads, for formats v0 to v4."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from clinic.adapters.common import LAST_SECOND, Count

Milliseconds = Annotated[float, Meta(ge=0, le=LAST_SECOND * 1000)]


class _Part(Struct, rename="camel", gc=False):
    pass


class Row(_Part):
    """An event, or the header on line 1.

    {"type":"session","version":4,"id":"…","createdAt":1798187006034,"cwd":"/src/shop"}
    {"type":"tool/call","seq":18,"time":1798187006477,"data":{"callId":"…","name":"bash",…}}
    """

    type: str
    seq: int | None = None
    seq0: int | None = None
    time: Milliseconds = 0
    surface_op: str | dict[str, Any] | None = None
    data: Raw = Raw(b"{}")
    version: Any = None
    id: Any = None
    created_at: Milliseconds = 0
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    is_seeded: bool = False
    seed_length: int = 0


class Usage(_Part):
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class Block(_Part):
    type: str = ""
    text: str = ""
    arguments: Any = ""
    # Before v4 a result is wrapped in a block of its own.
    is_error: bool = False
    content: list["Block"] = []


class Source(_Part):
    kind: str = ""
    plugin: str = ""
    name: str = ""
    model: str = ""
    provider: str = ""
    call_id: str = ""


class Message(_Part, kw_only=True):
    content: list[Block] = []
    source: Source
    is_error: bool = False


class SystemMessage(_Part):
    message: Message | None = None


class AssistantMessage(_Part):
    message: Message
    usage: Usage | None = None


class Reason(_Part):
    kind: str = ""


class Chunk(_Part):
    type: str = ""
    usage: Usage | None = None
    reason: Reason | None = None


class Streamed(_Part):
    chunk: Chunk | None = None


class Attempt(_Part):
    stream: list[Streamed] = []


class Packed(_Part):
    texts: list[Raw] = []
    args: list[Raw] = []


class Call(_Part):
    call_id: str
    name: str
    arguments: Any = ""


class Failure(_Part):
    code: str | None = None


class Result(_Part):
    message: Message
    error: Failure | None = None


class Dispatch(_Part):
    sub_call_id: str
    name: str
    root_call_id: str = ""
    arguments: Any = None
    is_error: bool = False
    content: list[Block] = []
    error: Failure | None = None


class Compaction(_Part):
    shadowed_token_count: Count | None = None
    summary: list[Block] = []
    model: str = ""
    usage: Usage | None = None


class Todo(_Part):
    status: str


class Todos(_Part):
    todos: list[Todo]


class Route(_Part):
    model: str = ""
    provider: str = ""
    reasoning_effort: str | None = None


class Header(_Part):
    config: Route | None = None
    tools: list[dict[str, Any]] | str | None = None


class RequestHeader(_Part):
    header: Header


class ApprovalEvent(_Part):
    id: str = ""
    tool_name: str = ""
    call_id: str = ""
    outcome: str = ""
    policy: str = ""


class Retry(_Part):
    delay_ms: Milliseconds | None = None
    failure: Failure | None = None


class Title(_Part):
    title: str | None = None


class TitleRequest(_Part):
    route: Route | None = None
    max_tokens: Count | None = None


class SearchBody(Struct):
    model: str = ""
    max_tokens: Count | None = None


class SearchRequest(_Part):
    body: SearchBody


class EndSeed(_Part):
    inherited: bool = False


def text_of(blocks: list[Block]) -> str:
    return "".join(text_of(block.content) if block.content else block.text for block in blocks)
