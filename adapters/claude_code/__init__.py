"""Claude Code."""

from clinic.adapters.base import Adapter
from clinic.adapters.claude_code import layout, settings
from clinic.logs.storage import JsonLines, Storage

ADAPTER = Adapter(
    name="claude-code",
    title="Claude Code",
    log_folders=layout.log_folders,
    storage=Storage(
        formats=[JsonLines(is_log=layout.is_log, recognises=layout.recognises)],
        group=layout.by_session,
    ),
    parser=f"{__name__}.parser",
    read_setup=settings.read_setup,
)
