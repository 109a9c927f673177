"""Which files are Claude Code's logs, and which of them belong together.

projects/<project>/<session>.jsonl
projects/<project>/<session>/subagents/**/agent-<id>.jsonl
projects/<project>/<session>/subagents/model-calls/calls.jsonl.record
projects/<project>/agent-<id>.jsonl                 (older clients)
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import closing
from glob import escape, glob
from itertools import product
from pathlib import Path

from clinic.adapters.xcode import xcode_folders
from clinic.logs.files import File, walk
from clinic.logs.paths import is_url, join, unpacked
from clinic.logs.reader import LogReader
from clinic.logs.storage import JsonLines
from clinic.records import Problem
from clinic.setups import Home

AGENT_PREFIX = "agent-"

_DESKTOP_APP_PARENTS = (
    *("Library/Application Support", ".config", "AppData/Roaming", "AppData/Local"),
    "AppData/Local/Packages/*Claude_*/LocalCache/*",  # the Microsoft Store's build
)
_DESKTOP_APP_NAMES = ("Claude", "Claude-3p")  # the second, when it uses another provider's API


def config_folder(home: Home) -> Path:
    return home.folder("CLAUDE_CONFIG_DIR", ".claude")


def log_folders(home: Home) -> list[Path]:
    folders = [config_folder(home) / "projects"]
    if not home.variables.get("CLAUDE_CONFIG_DIR"):
        folders.append(home.folder("XDG_CONFIG_HOME", ".config") / "claude" / "projects")
        folders += xcode_folders(home, "ClaudeAgentConfig/projects")
        for parent, name in product(_DESKTOP_APP_PARENTS, _DESKTOP_APP_NAMES):
            sessions = f"{parent}/{name}/local-agent-mode-sessions"
            folders += home.matching(f"{sessions}/**/.claude/projects")
    return folders


def is_log(path: str) -> bool:
    folder, name = os.path.split(path)
    is_other = name == "journal.jsonl" or os.path.basename(folder) in ("tool-results", "memory")
    return is_side_file(path) or (name.endswith(".jsonl") and not is_other)


def is_side_file(path: str) -> bool:
    """Whether the file lists the requests that have no row in the transcript."""
    return unpacked(path).endswith(".jsonl.record")


def is_agent_file(path: str) -> bool:
    return os.path.basename(path).startswith(AGENT_PREFIX)


def recognises(row: Mapping[str, object]) -> bool:
    # Some bookkeeping rows name no session, and a file can open with many of them.
    return "type" in row and any(key in row for key in ("sessionId", "leafUuid", "snapshot"))


def recognises_output(row: Mapping[str, object]) -> bool:
    """Whether `claude -p` printed the row."""
    if "session_id" not in row or "sessionId" in row:
        return False
    if row.get("type") in ("assistant", "user"):
        return "parent_tool_use_id" in row
    return row.get("type") in ("system", "result") and "subtype" in row


def stem(path: str) -> str:
    return os.path.basename(unpacked(path)).removesuffix(".jsonl")


def transcript_of(path: str) -> str:
    """The main transcript in whose folder a file lies, or else the file itself."""
    separator = "/" if is_url(path) else os.sep
    session, nested, _rest = path.rpartition(f"{separator}subagents{separator}")
    return f"{session}.jsonl" if nested and _is_of_a_subagent(path) else path


def by_session(files: Sequence[File]) -> Iterable[list[File]]:
    groups: dict[str, list[File]] = {}
    for file in files:
        groups.setdefault(transcript_of(file.path), []).append(file)
    return groups.values()


def subagent_logs(transcripts: Set[str], problems: list[Problem]) -> Iterator[File]:
    sessions = {unpacked(path).removesuffix(".jsonl") for path in transcripts}
    for folder in sorted(join(session, "subagents") for session in sessions):
        # Most sessions have no such folder, which is no problem.
        yield from walk(folder, _is_of_a_subagent, problems if os.path.isdir(folder) else [])
    # Older clients put them beside the transcripts, where only their rows tell whose they are.
    for project in sorted({os.path.dirname(session) for session in sessions}):
        for path in sorted(glob(os.path.join(escape(project), f"{AGENT_PREFIX}*.jsonl*"))):
            with closing(JsonLines.samples(path, LogReader())) as rows:
                if os.path.join(project, str(next(rows, {}).get("sessionId"))) in sessions:
                    yield from walk(path, is_agent_file, problems)


def _is_of_a_subagent(path: str) -> bool:
    return is_agent_file(path) or is_side_file(path)
