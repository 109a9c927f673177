"""Codex's tools: their names, their kinds, and what their arguments say."""

import ntpath
import posixpath
import re
import shlex
from typing import Any

from clinic.adapters.common import Place, asks_for_all, hash_arguments, kinds_by_name, text_argument
from clinic.records import Kind, Plan, ToolCall

CODE_CELL = "exec"
PLAN_TOOL = "update_plan"
POLL_TOOL = "write_stdin"
AGENTS_NAMESPACE = "collaboration"

_UNWRITTEN_NAMESPACES = ("", "functions", AGENTS_NAMESPACE)
_KINDS = kinds_by_name(
    {
        Kind.SHELL: "exec_command shell_command shell local_shell container.exec",
        Kind.READ: "view_image read_file curr_time",
        Kind.SEARCH: "tool_search list_dir grep_files list_agent_models",
        Kind.EDIT: "apply_patch",
        Kind.PLAN: "update_plan create_goal get_goal update_goal",
        Kind.DELEGATE: "spawn_agent followup_task send_message send_input resume_agent",
        Kind.POLL: "write_stdin wait wait_agent sleep list_agents interrupt_agent close_agent",
        Kind.ASK: "request_user_input request_user_input_async send_message_to_user_async "
        "request_permissions",
        Kind.WEB: "web_search web__run",
        Kind.MCP: "list_mcp_resources list_mcp_resource_templates read_mcp_resource",
    }
)
_WAITING_TOOLS = ("wait", "wait_agent", "list_agents")
_SCRIPT_FLAGS = ("-c", "-lc", "-command", "/c")
_POWERSHELL = re.compile("powershell|pwsh", re.IGNORECASE)
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_PATCH_COMMAND = re.compile(r"\s*(?:cd [^\n&]+&& *)?apply_?patch\s")
_PATCHED_FILE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)")


def full_name(namespace: str | None, name: str) -> str:
    """The name that a tool has inside a code cell, which is the same in every kind of log."""
    if namespace is None or namespace in _UNWRITTEN_NAMESPACES:
        return name
    return f"{namespace.removesuffix('__')}__{name}"


def mcp_name(server: str, tool: str) -> str:
    return re.sub(r"\W", "_", f"mcp__{server}__{tool}")


def as_arguments(value: object) -> dict[str, Any]:
    """A call's arguments. A free-form tool, such as `apply_patch`, takes one text."""
    return value if isinstance(value, dict) else {"input": value}


def new_call(name: str, arguments: dict[str, Any], cwd: str, at: Place) -> ToolCall:
    if name.startswith("mcp__"):
        kind = Kind.MCP
    else:
        kind = _KINDS.get(name) or _KINDS.get(name.partition("__")[2], Kind.OTHER)
    call = ToolCall(**at, name=name, kind=kind, arguments_hash=hash_arguments(arguments))
    if kind is Kind.SHELL:
        call.cwd = resolve(cwd, text_argument(arguments, "workdir", "working_directory"))
        shell = text_argument(arguments, "shell")
        call.powershell = bool(_POWERSHELL.search(shell) if shell else _WINDOWS_PATH.match(cwd))
        set_command(call, arguments.get("cmd") or arguments.get("command"))
        if _PATCH_COMMAND.match(call.command):  # Codex applies this itself, with no shell
            call.kind, call.targets = Kind.EDIT, _patched_files(call.command, call.cwd)
            call.command = ""
    elif kind is Kind.EDIT:
        call.targets = _patched_files(text_argument(arguments, "input", "patch"), cwd)
    elif kind is Kind.READ and (target := text_argument(arguments, "path", "file_path")):
        call.targets = (resolve(cwd, target),)
        call.whole_file = name == "read_file" and asks_for_all(arguments, "offset", "limit")
    elif kind is Kind.POLL:
        call.only_waits = _only_waits(name, arguments)
    elif kind is Kind.MCP and name in _KINDS:
        call.server = text_argument(arguments, "server")
    return call


def _only_waits(name: str, arguments: dict[str, Any]) -> bool:
    if name == POLL_TOOL:  # a cell that computes all the arguments may be typing
        return "session_id" in arguments and arguments.get("chars") in (None, "")
    return name.rpartition("__")[2] in _WAITING_TOOLS and not arguments.get("terminate")


def set_command(call: ToolCall, command: object) -> None:
    call.command = script_of(command)
    if isinstance(command, list) and command:
        call.powershell = bool(_POWERSHELL.search(str(command[0])))


def script_of(command: object) -> str:
    """The shell text of a command, which may be given as `["bash", "-lc", text]`."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [word for word in command if isinstance(word, str)]
    runs_script = len(words) > 2 and words[-2].lower() in _SCRIPT_FLAGS
    is_shell = runs_script and words[0].lower().removesuffix(".exe").endswith(
        ("sh", "shell", "cmd")
    )
    return words[-1] if is_shell else shlex.join(words)


def resolve(folder: str, path: str) -> str:
    """Join paths by the rules of the machine that wrote the log."""
    if not path:
        return folder
    flavour = ntpath if _WINDOWS_PATH.match(folder) else posixpath
    return str(flavour.normpath(flavour.join(folder, path)))


def asks_to_escalate(arguments: dict[str, Any]) -> bool:
    return (
        arguments.get("sandbox_permissions") == "require_escalated"
        or arguments.get("with_escalated_permissions") is True
    )


def plan(arguments: dict[str, Any], at: Place) -> Plan:
    steps = arguments.get("plan")
    if not isinstance(steps, list):
        return Plan(**at, items=None)
    states = [text_argument(step, "status") if isinstance(step, dict) else "" for step in steps]
    return Plan(**at, items=len(states) if all(states) else None, done=states.count("completed"))


def _patched_files(patch: str, cwd: str) -> tuple[str, ...]:
    found = (m for m in _PATCHED_FILE.finditer(patch) if patch[m.start() - 1] == "\n")
    return tuple(dict.fromkeys(resolve(cwd, match[1].strip()) for match in found))
