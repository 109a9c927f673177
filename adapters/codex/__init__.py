"""OpenAI's Codex CLI."""

from clinic.adapters import TITLES
from clinic.adapters.base import Adapter
from clinic.adapters.codex import layout, settings, subagents
from clinic.logs.headless import HeadlessOutput
from clinic.logs.storage import JsonLines, Storage

ADAPTER = Adapter(
    name="codex",
    title=TITLES["codex"],
    log_folders=settings.log_folders,
    storage=Storage(
        formats=[
            JsonLines(is_log=layout.is_log, recognises=layout.recognises),
            HeadlessOutput(recognises=layout.recognises_output, marker=b'"thread.started"'),
        ],
        group=layout.threads,
        subagent_logs=subagents.logs_of,
    ),
    parser=f"{__name__}.parser",
    headless_parser=f"{__name__}.headless",
    read_setup=settings.read_setup,
    controls=f"{__name__}.controls:CodexControls",
    home_folder=".codex",
    public_names=(".codex", "archived_sessions"),
)
