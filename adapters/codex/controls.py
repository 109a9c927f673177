"""Codex's settings for each goal, and which of its files decides them."""

import ast
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from clinic import provenance
from clinic.adapters.codex.settings import codex_home, project_config, user_config
from clinic.adapters.controls import (
    LIMIT_OUTPUT,
    OUTPUT_KINDS,
    Change,
    Controls,
    Installation,
    ResultLimit,
    RuleReach,
    Setting,
    ruled_out,
)
from clinic.adapters.hooks import pre_tool_hook
from clinic.i18n import N_, _
from clinic.records import Kind, Load
from clinic.settings.assets import local_projects
from clinic.settings.documents import Document, Keys, Slot, rule_calls
from clinic.settings.instructions import from_root_down
from clinic.setups import Asset, Home

_PROVEN = ("0.177.3",)
OUTPUT = Setting(("tool_output_token_limit",), 10_000, _PROVEN)
COMPACTION = Setting(("model_auto_compact_token_limit",), None, _PROVEN)
EFFORT = Setting(
    ("model_reasoning_effort",), levels=("none", "minimal", "low", "medium", "high", "xhigh")
)
AGENTS = Setting(("agents", "enabled"), True, _PROVEN)
PLAN_TOOL = Setting(("tools", "update_plan", "enabled"), None, _PROVEN)
RULES = Setting(("prefix_rule",), None, _PROVEN, is_list=True)
SERVER_ON = Setting(("enabled",), True, _PROVEN)
SKILLS = Setting(("skills", "config"), None, _PROVEN, is_list=True)

_AGENT_TOOLS = frozenset(
    {"spawn_agent", "followup_task", "send_message", "wait_agent", "interrupt_agent", "list_agents"}
)


class CodexControls(Controls):
    manual = "https://developers.openai.com/codex/config-reference"
    usual_file = "~/.codex/config.toml"
    instructions_proven_on = ("0.177.3",)
    subagent_model_step = N_(
        "Set `default_subagent_model` under `[agents]` in config.toml to a smaller model of "
        "your plan. It takes Codex 0.177 or later."
    )
    rule_reach = RuleReach(any_script=False)
    # The sandbox has no network, and keeps `.git` read-only even in a folder that it may write to.
    needs_more_than_a_folder = frozenset({"git", "gh", "glab", "curl", "wget", "ssh", "docker"})
    sandbox_step = N_(
        "If the commands write to one folder, such as a build cache, add it to "
        "`writable_roots` under `[sandbox_workspace_write]` in config.toml."
    )

    def result_limits(self) -> list[ResultLimit]:
        cut = N_("Codex keeps the start and the end of a longer result, and drops the middle.")
        risk = N_(
            "It holds for all sessions, and for files too, which Codex reads through the shell. "
            "No read in these logs was that long, but a longer one would lose its middle."
        )
        kinds = OUTPUT_KINDS | {Kind.READ}
        return [
            ResultLimit("output", LIMIT_OUTPUT, cut, kinds, OUTPUT, 4.8, risk=risk, loses_text=True)
        ]

    def compact_at(self, tokens: int, retained: int) -> list[Change]:
        return [Change(COMPACTION, tokens)]

    def lower_effort(self) -> Change:
        if self.home and not any(slot.line for slot in self.slots(EFFORT)):
            return ruled_out(_("You have not set the reasoning effort above the model's default."))
        return Change(EFFORT, "medium")

    def how_to_wait(self, tools: frozenset[str]) -> str:
        if tools.isdisjoint(("write_stdin", "wait")):
            return _("check once a minute: call `wait_agent` with `timeout_ms: 60000`.")
        # `exec_command` waits 30 s at most, and a cell yields on a clock of its own.
        return _(
            "poll once a minute: pass `yield_time_ms: 60000` to `write_stdin` and `wait`, and "
            "start any `exec` cell that polls with `{pragma}`.",
            pragma=provenance.own('// @exec: {"yield_time_ms": 70000}'),
        )

    def switch_off_plans(self) -> tuple[frozenset[str], list[Change]]:
        return frozenset({"update_plan"}), [Change(PLAN_TOOL, False)]

    def switch_off_server(self, server: Asset) -> Change:
        keys = ("mcp_servers", server.name, "enabled")
        if server.plugin:
            return Change(Setting(("plugins", server.plugin.id, *keys), True), False)
        return Change(SERVER_ON, False, [Document(Path(server.path)).slot(keys)], ".".join(keys))

    def switch_off_skill(self, skill: Asset) -> Change:
        if skill.plugin:  # its path changes with each version
            return Change(
                Setting(SKILLS.keys, is_list=True), {"name": skill.name, "enabled": False}
            )
        # By path, since older releases do not start on an entry that has only a name.
        return Change(SKILLS, {"path": skill.path, "enabled": False})

    def unlist(self, kind: Load, name: str, file: str) -> Change | None:
        # A plugin's path changes with each version, and a shortened one is of no use in a setting.
        is_lasting = ":" not in name and (file.startswith("/") or file[1:2] == ":")
        return self.switch_off_skill(Asset(name=name, path=file)) if is_lasting else None

    def switch_off_tools(
        self, uncalled: Mapping[str, int], called: set[str]
    ) -> tuple[list[str], list[Change]]:
        if called & _AGENT_TOOLS:
            return [], []
        return sorted(uncalled.keys() & _AGENT_TOOLS), [Change(AGENTS, False)]

    def ask_before(self, starts: Sequence[str], powershell: bool = False) -> list[Change]:
        slot = Slot(path="~/.codex/rules/default.rules", keys=())
        if self.home:
            file = Document(codex_home(self.home) / "rules" / "default.rules")
            slot, starts = file.slot(()), [s for s in starts if not _is_guarded(file, s)]
        patterns = (json.dumps(start.split()) for start in starts)
        return [
            Change(RULES, f'prefix_rule(pattern={p}, decision="prompt")', [slot]) for p in patterns
        ]

    def install_hook(self, command: str) -> Installation:
        names = ("hooks.json", "config.toml")
        files = [Document(codex_home(self.home) / name) for name in names] if self.home else []
        return replace(
            pre_tool_hook(command, files, "~/.codex/hooks.json", _PROVEN),
            steps=(_("In Codex, review and trust the hook under /hooks."),),
            risk=_("Codex skips it in silence until you trust it under /hooks."),
        )

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        """For each project, its own config if it is trusted and sets the value, else the user's."""
        user = user_config(home)
        local = local_projects(projects)
        found = {user.path: user} if len(local) < len(projects) or not projects else {}
        for project in local:
            configs = (project_config(f, user) for f in reversed(from_root_down(project, home)))
            decides = next((own for own in configs if own and own.get(keys) is not None), user)
            found[decides.path] = decides
        return [document.slot(keys) for document in found.values()]


def _is_guarded(rules: Document, command: str) -> bool:
    """Whether a rule already asks before the command, or forbids it."""
    words = command.split()
    for call in rule_calls(rules.text) if rules.is_readable else ():
        with suppress(ValueError, TypeError, KeyError):  # it is not written out in literals
            rule = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            choices = [[part] if isinstance(part, str) else part for part in rule["pattern"]]
            matches = (w in c for w, c in zip(words[: len(choices)], choices, strict=True))
            if rule["decision"] in ("prompt", "forbidden") and all(matches):
                return True
    return False
