"""Gemini CLI."""

from clinic.adapters import TITLES
from clinic.adapters.base import Adapter
from clinic.adapters.gemini_cli import layout, settings
from clinic.logs.documents import JsonDocuments
from clinic.logs.storage import JsonLines, Storage

ADAPTER = Adapter(
    name="gemini-cli",
    title=TITLES["gemini-cli"],
    log_folders=layout.log_folders,
    storage=Storage(
        formats=[
            JsonLines(is_log=layout.is_jsonl_log, recognises=layout.recognises),
            JsonDocuments(is_log=layout.is_json_log, recognises=layout.recognises),
        ],
        group=layout.chats,
    ),
    parser=f"{__name__}.parser",
    read_setup=settings.read_setup,
    controls=f"{__name__}.controls:GeminiCliControls",
    home_folder=".gemini",
    public_names=(".gemini", "chats", "gemini.md"),
)
