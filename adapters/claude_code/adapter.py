"""Where Claude Code keeps its logs and settings, and what reads them."""

from clinic.adapters import TITLES
from clinic.adapters.base import Adapter
from clinic.adapters.claude_code import layout, settings
from clinic.logs.headless import HeadlessOutput
from clinic.logs.storage import JsonLines, Storage

ADAPTER = Adapter(
    name="claude-code",
    title=TITLES["claude-code"],
    log_folders=layout.log_folders,
    storage=Storage(
        formats=[
            JsonLines(is_log=layout.is_log, recognises=layout.recognises),
            HeadlessOutput(recognises=layout.recognises_output, marker=b'"session_id"'),
        ],
        group=layout.by_session,
        subagent_logs=layout.subagent_logs,
    ),
    parser=f"{__package__}.parser",
    headless_parser=f"{__package__}.headless",
    read_setup=settings.read_setup,
    controls=f"{__package__}.controls:ClaudeCodeControls",
    home_folder=".claude",
    public_names=(".claude", "claude", ".claude.json", "claude.md", "settings.local.json"),
)
