"""The rows that `claude -p` prints, and how they read as a transcript's."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct, field

from clinic.adapters.claude_code import rows
from clinic.adapters.common import LAST_SECOND, Count


class ModelUsage(Struct, rename="camel", gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    written_1h: Count | None = field(default=None, name="cacheCreationEphemeral1hInputTokens")
    web_search_requests: Count = 0
    canonical_model: str | None = None


class ResultDetails(rows.ResultDetails):
    """With what a subagent's result tells of its last response, which has no row."""

    usage: Raw = Raw(b"null")
    resolved_model: Any = None


class ResultNote(Struct, gc=False):
    permission_decision: rows.Decision | str | None = None


class Denial(Struct, gc=False):
    tool_use_id: str | None = None


class Window(Struct, rename="camel", gc=False):
    utilization: Annotated[float, Meta(ge=0, le=1000)] | None = None  # 1 is full
    resets_at: Annotated[float, Meta(ge=0, le=LAST_SECOND)] | None = None


class RateLimits(rows.QuotaLimits):
    unified_windows: dict[str, Window | None] | None = None


class ErrorDetails(Struct, gc=False):
    rate_limit_info: RateLimits | None = None


class Shrinkage(Struct, gc=False):
    pre_tokens: Count | None = None
    post_tokens: Count | None = None


class Row(Struct, gc=False):
    """One row. Unlike a transcript's, its keys are in snake case.

    {"type":"assistant","session_id":"…","uuid":"…","parent_tool_use_id":null,
     "message":{"id":"msg_…","model":"…","content":[…],"usage":{"output_tokens":1,…}}}
    """

    type: str
    subtype: str | None = None
    session_id: str | None = None
    uuid: str | None = None
    timestamp: str | float | None = None
    written_at: str | float | None = None
    # assistant, user
    message: rows.Message | str | None = None
    parent_tool_use_id: str | None = None
    agent_id: str | None = None
    request_id: str | None = None
    is_api_error_message: bool | None = None
    api_error: Any = None
    api_error_params: ErrorDetails | None = None
    tool_use_result: ResultDetails | list[Raw] | str | float | bool | None = None
    tool_result_meta: list[ResultNote] | None = None
    # system
    cwd: str | None = None
    claude_code_version: str | None = None
    tools: list[Any] | None = None
    error_status: int | str | None = None
    retry_delay_ms: Annotated[float, Meta(ge=0, le=LAST_SECOND)] | None = None
    compact_metadata: Shrinkage | None = None
    # rate_limit_event
    rate_limit_info: RateLimits | None = None
    # result
    is_error: bool | None = None
    result: Any = None
    permission_denials: list[Denial] | None = None
    usage: rows.Usage | None = None
    """Of the main agent's turn alone."""
    model_usage: dict[str, ModelUsage] | None = field(default=None, name="modelUsage")
    """Of the whole session so far: subagents, side requests and earlier runs too."""
    model_usage_since_last_result: dict[str, ModelUsage] | None = None

    def as_logged(self) -> rows.Row:
        """The row that a transcript would hold for this one."""
        sizes, notes = self.compact_metadata, self.tool_result_meta or ()
        return rows.Row(
            type=self.type,
            subtype="api_error" if self.subtype == "api_retry" else self.subtype,
            uuid=self.uuid,
            session_id=self.session_id,
            timestamp=self.timestamp or self.written_at,
            message=self.message,
            request_id=self.request_id,
            is_api_error_message=self.is_api_error_message,
            api_error=self.api_error,
            quota_limits=(self.api_error_params or ErrorDetails()).rate_limit_info,
            is_meta=True,  # the prompt is not printed, so any text is the client's
            tool_use_result=self.tool_use_result,
            permission_decision=notes[0].permission_decision if len(notes) == 1 else None,
            error=rows.Failure(self.error_status),
            retry_in_ms=self.retry_delay_ms,
            compact_metadata=rows.Shrinkage(sizes.pre_tokens, sizes.post_tokens) if sizes else None,
        )
