"""The parts of Gemini CLI's chats that clinic reads, in all three generations."""

from typing import Any

from msgspec import Raw, Struct, field

from clinic.adapters.common import Count


class _Fields(Struct, rename="camel", gc=False):
    pass


class Part(_Fields):
    text: str = ""
    thought: bool = False


Content = str | Part | list[str | Part] | None


class Tokens(_Fields):
    """`cached` is a part of `input`, but `thoughts` and `tool` come on top."""

    input: Count
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class FunctionResponse(_Fields):
    id: str = ""
    response: dict[str, Any] = {}
    parts: Raw = Raw()  # images and the like, for newer models


class ResultPart(Part):
    function_response: FunctionResponse | None = None
    inline_data: Raw = Raw()


class Call(_Fields):
    """`timestamp` is when the whole batch of parallel calls had ended."""

    name: str
    id: str = ""
    args: Any = None
    status: str = ""
    timestamp: str | None = None
    display_name: str = ""
    description: str = ""
    agent_id: str = ""
    result: list[ResultPart] | None = None


class Message(_Fields):
    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: Content = None
    display_content: Content = None
    model: str | None = None
    tokens: Tokens | None = None
    tool_calls: list[Call] | None = None


class Update(_Fields):
    messages: list[Message] = []
    summary: str | None = None


class Positions(_Fields):
    """The lists of a whole-file chat, left encoded so that their items can be located."""

    messages: list[Raw] = []
    tool_calls: list[Raw] | None = None


class Row(Message):
    """A header, a message, or a change to what came before.

    {"sessionId":"…","projectHash":"…","startTime":"2026-11-02T09:14:05.152Z","kind":"main"}
    {"id":"…","timestamp":"…","type":"gemini","content":"","tokens":{…},"toolCalls":[…]}
    {"$set":{"messages":[…]}}
    """

    session_id: str = ""
    project_hash: str = ""
    start_time: str | None = None
    kind: str = ""
    summary: str | None = None
    messages: list[Raw] = []
    update: Update | None = field(default=None, name="$set")
    patch: Raw = field(default=Raw(), name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")


def text_of(content: Content) -> str:
    parts = content if isinstance(content, list) else [content or ""]
    return "".join(p if isinstance(p, str) else "" if p.thought else p.text for p in parts)
