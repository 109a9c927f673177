"""What prescriptions must know of each harness besides its settings."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from clinic.adapters.claude_code import effective as claude_code
from clinic.adapters.codex import effective as codex
from clinic.adapters.dsh import effective as dsh
from clinic.settings.documents import Keys, Slot
from clinic.setups import Home

DSH, CLAUDE_CODE, CODEX = "dsh", "claude-code", "codex"


class Harness(Struct, frozen=True, kw_only=True):
    slots: Callable[[Home, Sequence[str], Keys], list[Slot]]
    usual_file: str
    """Named when the settings were not read."""
    instructions: str
    manual: str
    logged_versions: Mapping[str, str] = {}
    """What the logs of a release give as their version, where that is not the release."""


HARNESSES = {
    DSH: Harness(
        slots=dsh.slots,
        usual_file="~/.dsh/cordis.patch.yml",
        instructions="AGENTS.md",
        manual="https://github.com/deepseek-ai/deepseek-harness",
        logged_versions={"0.1.5-rc.1": "v3", "0.2.1-rc.2": "v4"},
    ),
    CLAUDE_CODE: Harness(
        slots=claude_code.slots,
        usual_file="~/.claude/settings.json",
        instructions="CLAUDE.md",
        manual="https://code.claude.com/docs/en/settings",
    ),
    CODEX: Harness(
        slots=codex.slots,
        usual_file="~/.codex/config.toml",
        instructions="AGENTS.md",
        manual="https://developers.openai.com/codex/config-reference",
    ),
}
