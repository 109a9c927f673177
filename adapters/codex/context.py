"""What Codex itself puts into the context: injected text, and the tools on offer."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import msgspec

from clinic.adapters.codex.tools import AGENTS_NAMESPACE, CODE_CELL, PLAN_TOOL, full_name
from clinic.adapters.common import json_chars, text_argument
from clinic.records import Load, ToolSchema

FROM_A_HOOK = "hooks.additional_context"

_REQUEST_HEADING = re.compile(r"## My request(?: for Codex)?:")
_SYSTEM_PROMPT = "model.base_instructions"
_TAG = re.compile(r"\s*<([a-z_]{1,40})[ >]")
# A person's own prompt may begin with a tag too.
_TAGS_IN_THE_USERS_NAME = frozenset(
    {"environment_context", "skill", "turn_aborted", "user_shell_command", "user_action"}
    | {"subagent_notification", "goal_context", "hook_prompt", "recommended_plugins"}
)
_INSTRUCTIONS = "# AGENTS.md instructions"
_PROJECT_INSTRUCTIONS = re.compile(rf"{_INSTRUCTIONS} for ([^\n]+)\n\n<INSTRUCTIONS>\n")
_SKILL = re.compile(r"\s*<skill>\s*<name>([^<\n]{1,200})</name>")
_WITHDRAWAL = "The following tools are no longer available"
_WITHDRAWN = re.compile(r"^- (?:(\w+)\.)?(\w+)$", re.MULTILINE)
_NESTED_TOOL = re.compile(r"^(?=### `(\w+)`)", re.MULTILINE)
_LOADS = {
    "skills_instructions": Load.SKILLS,
    "hooks": Load.HOOKS,
    "permissions": Load.SYSTEM,
    "environment_context": Load.SYSTEM,
    "collaboration_mode": Load.SYSTEM,
}
_REMOVABLE = (PLAN_TOOL, "web_search", "web__run", "mcp__")


def injection_source(text: str, role: str | None, kind: str | None) -> str | None:
    """Where one part of a message comes from; None for a prompt or the system prompt."""
    if kind and (kind == _SYSTEM_PROMPT or kind.startswith("user.")):
        return None
    if text.startswith((_INSTRUCTIONS, "<user_instructions>")):
        return "AGENTS.md"
    labelled = kind.partition(".")[0] if kind and kind != "unknown" else None
    tag = match[1] if (match := _TAG.match(text)) else None
    if role == "user":
        return tag if tag in _TAGS_IN_THE_USERS_NAME else labelled
    return tag or labelled or "developer"


def loads(text: str, source: str) -> list[tuple[Load, str]]:
    """The parts of the start-up context in an injected text."""
    if source == "AGENTS.md":  # older releases append the skills to it
        own, heading, skills = text.partition("\n## Skills\nA skill is")
        return [(Load.INSTRUCTIONS, own), *([(Load.SKILLS, heading + skills)] if skills else [])]
    return [(_LOADS[source], text)] if source in _LOADS else []


def split_request(text: str) -> tuple[str, str]:
    """What an editor puts before a prompt, such as its open files; and the prompt."""
    *before, prompt = _REQUEST_HEADING.split(text)
    return "".join(before), prompt


def project_instructions(text: str) -> tuple[str, str] | None:
    """The path and the text of the project's `AGENTS.md`, within what Codex puts around it."""
    if not (found := _PROJECT_INSTRUCTIONS.match(text)):
        return None
    own = text[found.end() :].split("--- project-doc ---\n\n", 1)[-1]
    return f"{found[1]}/AGENTS.md", own.partition("\n## Skills\nA skill is")[0]


def skill_named(text: str) -> str | None:
    match = _SKILL.match(text)
    return match[1].strip() if match else None


def withdrawn_tools(text: str) -> list[str]:
    if not text.startswith(_WITHDRAWAL):
        return []
    return [full_name(namespace, name) for namespace, name in _WITHDRAWN.findall(text)]


@lru_cache(maxsize=8)  # most sessions are offered the same tools
def schemas(tools: bytes) -> tuple[ToolSchema, ...]:
    found: list[ToolSchema] = []
    for entry in msgspec.json.decode(tools, type=list[dict[str, Any]] | None) or ():
        if isinstance(members := entry.get("tools"), list):
            for tool in msgspec.convert(members, list[dict[str, Any]]):
                found += _schemas_of(tool, text_argument(entry, "name"))
        else:
            found += _schemas_of(entry, "")
    return tuple(found)


def _schemas_of(tool: dict[str, Any], namespace: str) -> Iterator[ToolSchema]:
    name = full_name(namespace, text_argument(tool, "name", "type"))
    chars = json_chars(tool)
    if name == CODE_CELL:
        # The tools that a cell can call are declared inside its description.
        sections = _NESTED_TOOL.split(text_argument(tool, "description"))
        for nested, text in zip(sections[1::2], sections[2::2], strict=True):
            chars -= len(text)
            yield ToolSchema(nested, len(text), removable=nested.startswith(_REMOVABLE))
    removable = namespace == AGENTS_NAMESPACE or name.startswith(_REMOVABLE)
    yield ToolSchema(name, chars, removable, is_cell=name == CODE_CELL)
