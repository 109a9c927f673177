"""The fields that clinic reads of opencode's sessions, messages and parts.

    {"role": "assistant", "modelID": "gpt-5.2", "tokens": {"input": 8, ...}, "time": {...}}
    {"type": "tool", "tool": "bash", "state": {"status": "completed", "output": "...", ...}}

2.x renamed some fields and moved the parts into their message. One struct reads both shapes.
"""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

from clinic.adapters.common import LAST_SECOND, Count

Milliseconds = Annotated[float, Meta(ge=0, le=LAST_SECOND * 1000)]


class Times(Struct, frozen=True, gc=False):
    created: Milliseconds = 0
    streamed: Milliseconds = 0
    completed: Milliseconds = 0
    start: Milliseconds = 0
    end: Milliseconds = 0
    compacted: Milliseconds = 0  # when the result was pruned


class Cache(Struct, frozen=True, gc=False):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, frozen=True, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: Cache = Cache()
    total: Count | None = None

    def __bool__(self) -> bool:
        return bool(self.input or self.output or self.cache.read or self.cache.write)


class Failure(Struct, frozen=True):
    type: str = ""
    message: str = ""


class Block(Struct, frozen=True):
    type: str = "text"
    text: str = ""


class InnerCall(Struct, frozen=True):
    tool: str
    status: str = ""
    input: Any = None


class Metadata(Struct, frozen=True, rename="camel"):
    """A plugin's or a server's tool may put anything here."""

    exit: Any = None
    timeout: Any = None
    error: Any = None
    tool_calls: Any = None


class State(Struct, frozen=True):
    status: str = ""
    input: Any = None
    output: str = ""
    content: list[Block] = []
    attachments: list[Raw] = []
    error: str | Failure = ""
    metadata: Metadata | None = None
    time: Times = Times()


class Part(Struct, tag_field="table", tag="part"):
    type: str
    message_id: str = field(default="", name="messageID")
    text: str = ""
    synthetic: bool = False
    ignored: bool = False  # shown to the person, and not sent to the model
    tool: str = ""
    name: str = ""
    state: State = State()
    tokens: Tokens = Tokens()
    time: Times = Times()


class Named(Struct, frozen=True):
    id: str = ""
    name: str = ""


class Model(Struct, frozen=True):
    id: str = ""
    provider_id: str = field(default="", name="providerID")
    variant: str | None = None  # the reasoning effort


class Attachment(Struct, frozen=True):
    mime: str = ""
    data: Raw = Raw()  # in base64


class Origin(Struct, frozen=True):
    source: Any = None


class Message(Struct, tag_field="table", tag="message"):
    id: str
    role: str = ""
    type: str = ""  # in place of the role, in 2.x
    time: Times = Times()
    model_id: str = field(default="", name="modelID")
    provider_id: str = field(default="", name="providerID")
    variant: str | None = None
    model: Model = Model()
    tokens: Tokens = Tokens()
    summary: Any = None  # true or the text in a compaction; a user's message has diffs here
    status: str = "completed"
    error: Raw = Raw()
    text: str = ""
    content: list[Part] = []
    name: str = ""
    skills: list[Named] = []
    files: list[Attachment] = []
    metadata: Origin | None = None


class SessionMessage(Message, tag="session_message"):
    pass


class SessionPart(Part, tag="session_part"):
    pass


class Location(Struct, frozen=True):
    directory: str = ""


class Info(Struct, tag_field="table", tag="session"):
    id: str
    parent_id: str | None = field(default=None, name="parentID")
    directory: str = ""
    location: Location = Location()
    version: str = ""
    title: str | None = None
    time: Times = Times()
    permission: Any = None


class Export(Struct):
    """A whole export has `info` and `messages`; one of its 1.x messages has `info` and `parts`."""

    info: Raw = Raw()
    messages: list[Raw] = []
    parts: list[Raw] = []


Row = Info | Message | Part
TableRow = Row | SessionMessage | SessionPart
