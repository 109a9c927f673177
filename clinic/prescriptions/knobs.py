"""The settings that prescriptions change, and the versions on which each was seen to work.

`clinic apply` turns only those that are proven. docs/prescriptions.md says what that takes.
"""

from msgspec import Struct

from clinic.prescriptions.harnesses import CLAUDE_CODE, CODEX, DSH
from clinic.settings.documents import Keys

_DSH_1, _DSH_2, _CLAUDE, _CODEX = ("0.1.5-rc.1",), ("0.2.1-rc.2",), ("2.1.358",), ("0.177.3",)


class Knob(Struct, frozen=True):
    harness: str
    keys: Keys
    default: object = None
    """None if there is none, or it depends on the model."""
    proven_on: tuple[str, ...] = ()
    """Oldest first."""
    is_list: bool = False
    levels: tuple[str, ...] = ()
    """Its named values, lowest first. As with numbers, a lower one is as good."""
    aliases: tuple[Keys, ...] = ()
    """Other keys for the same setting."""
    is_off_if_omitted: bool = False
    """From a DSH row's config, which replaces the shipped one."""

    @property
    def name(self) -> str:
        return ".".join(map(str, self.keys))


def dsh_row_switch(row: str) -> Knob:
    return Knob(DSH, (row, "disabled"), False, _DSH_1 + _DSH_2)


DSH_SPILL_TOKENS = Knob(
    DSH, ("spill-policy", "config", "maxInlineTokens"), 12_500, _DSH_2, is_off_if_omitted=True
)
DSH_SPILL_BYTES = Knob(
    DSH, ("spill-policy", "config", "maxInlineBytes"), 50_000, _DSH_1, is_off_if_omitted=True
)
DSH_READ = Knob(DSH, ("tool-fs", "config", "readMaxBytes"), 51_200, _DSH_1 + _DSH_2)
DSH_COMPACTION = Knob(DSH, ("compaction-basic", "config", "thresholdRatio"), 0.8, _DSH_1 + _DSH_2)
DSH_RETAINED = Knob(DSH, ("compaction-basic", "config", "retainTokens"), None, _DSH_1 + _DSH_2)
DSH_RETAINED_SHARE = Knob(DSH, ("compaction-basic", "config", "retainRatio"), 0.16)
DSH_EFFORT = Knob(
    DSH, ("llm-deepseek", "config", "reasoningEffort"), "high", levels=("off", "low", "high", "max")
)
DSH_TITLES = Knob(DSH, ("session-title-llm", "disabled"), False, _DSH_2)
DSH_SERVER = Knob(DSH, ("disabled",), False, _DSH_1 + _DSH_2)
DSH_SKILL = Knob(DSH, ("disable-model-invocation",), False, _DSH_1 + _DSH_2)

CLAUDE_SHELL = Knob(
    CLAUDE_CODE,
    ("env", "BASH_MAX_OUTPUT_LENGTH"),
    30_000,
    _CLAUDE,
    aliases=(("bashOutputMaxChars",),),
)
CLAUDE_READ = Knob(CLAUDE_CODE, ("env", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"), 25_000, _CLAUDE)
CLAUDE_MCP = Knob(CLAUDE_CODE, ("env", "MAX_MCP_OUTPUT_TOKENS"), 25_000, _CLAUDE)
CLAUDE_COMPACTION = Knob(
    CLAUDE_CODE,
    ("autoCompactWindow",),
    None,
    _CLAUDE,
    aliases=(("env", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"),),
)
CLAUDE_CACHE = Knob(CLAUDE_CODE, ("promptCacheTtl",), "5m", _CLAUDE)
CLAUDE_EFFORT = Knob(
    CLAUDE_CODE, ("effortLevel",), "high", levels=("low", "medium", "high", "xhigh", "max")
)
CLAUDE_SUBAGENT_MODEL = Knob(
    CLAUDE_CODE, ("env", "CLAUDE_CODE_SUBAGENT_MODEL"), None, _CLAUDE, levels=("haiku", "sonnet")
)
CLAUDE_TITLES = Knob(CLAUDE_CODE, ("env", "CLAUDE_CODE_DISABLE_TERMINAL_TITLE"))
CLAUDE_DENY = Knob(CLAUDE_CODE, ("permissions", "deny"), None, _CLAUDE, is_list=True)
CLAUDE_ASK = Knob(CLAUDE_CODE, ("permissions", "ask"), None, _CLAUDE, is_list=True)
CLAUDE_ALLOW = Knob(CLAUDE_CODE, ("permissions", "allow"), None, _CLAUDE, is_list=True)
CLAUDE_SERVER = Knob(CLAUDE_CODE, ("deniedMcpServers",), None, _CLAUDE, is_list=True)
CLAUDE_SKILL = Knob(CLAUDE_CODE, ("disable-model-invocation",), False, _CLAUDE)

CODEX_OUTPUT = Knob(CODEX, ("tool_output_token_limit",), 10_000, _CODEX)
CODEX_COMPACTION = Knob(CODEX, ("model_auto_compact_token_limit",), None, _CODEX)
CODEX_EFFORT = Knob(
    CODEX,
    ("model_reasoning_effort",),
    levels=("none", "minimal", "low", "medium", "high", "xhigh"),
)
CODEX_AGENTS = Knob(CODEX, ("agents", "enabled"), True, _CODEX)
CODEX_RULE = Knob(CODEX, ("prefix_rule",), None, _CODEX, is_list=True)
CODEX_SERVER = Knob(CODEX, ("enabled",), True, _CODEX)
CODEX_SKILL = Knob(CODEX, ("skills", "config"), None, _CODEX, is_list=True)
