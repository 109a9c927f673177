"""Claude Code's settings for each goal, and which of its files decides them."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from clinic.adapters.claude_code.config import project_settings_paths, user_settings_path
from clinic.adapters.claude_code.layout import config_folder
from clinic.adapters.claude_code.settings import as_in_rules
from clinic.adapters.controls import (
    IN_PAGES,
    LIMIT_READS,
    TO_A_FILE,
    Change,
    CheaperModel,
    Controls,
    Installation,
    PlacedChange,
    ResultLimit,
    RuleReach,
    Setting,
    ruled_out,
)
from clinic.adapters.hooks import pre_tool_hook
from clinic.i18n import N_, _
from clinic.records import Kind, Load
from clinic.settings.assets import local_projects
from clinic.settings.documents import Document, Keys, Slot
from clinic.settings.edits import Set
from clinic.settings.instructions import from_root_down
from clinic.setups import Asset, Home, Plugin

_PROVEN = ("2.1.358",)
SHELL = Setting(
    ("env", "BASH_MAX_OUTPUT_LENGTH"), 30_000, _PROVEN, aliases=(("bashOutputMaxChars",),)
)
READ = Setting(("env", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"), 25_000, _PROVEN)
MCP = Setting(("env", "MAX_MCP_OUTPUT_TOKENS"), 25_000, _PROVEN)
WINDOW = Setting(
    ("autoCompactWindow",), None, _PROVEN, aliases=(("env", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"),)
)
CACHE = Setting(("promptCacheTtl",), "5m", _PROVEN)
EFFORT = Setting(("effortLevel",), "high", levels=("low", "medium", "high", "xhigh", "max"))
SUBAGENT_MODEL = Setting(
    ("env", "CLAUDE_CODE_SUBAGENT_MODEL"), None, _PROVEN, levels=("haiku", "sonnet")
)
NO_TITLES = Setting(("env", "CLAUDE_CODE_DISABLE_TERMINAL_TITLE"))
DENY = Setting(("permissions", "deny"), None, _PROVEN, is_list=True)
ASK = Setting(("permissions", "ask"), None, _PROVEN, is_list=True)
ALLOW = Setting(("permissions", "allow"), None, _PROVEN, is_list=True)
SKILL_OVERRIDES = Setting(("skillOverrides",), "on", _PROVEN)
DENIED_SERVERS = Setting(("deniedMcpServers",), None, _PROVEN, is_list=True)

_PREVIEW_CHARS = 2200
_RESERVE = 33_000  # it compacts this many tokens below its window
_PLAN_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList")
_SMALLEST_SCHEMA = 1000  # characters; a deferred tool costs only its name

_STATUS_LINE = ("statusLine",)
_REFRESH_SECONDS = 10  # without it, an idle session hears of its cache only once that has lapsed
# Only as clinic writes it: a pipe or a script around it is the user's own work.
_OUR_STATUS_LINE = re.compile(
    r"""(?:[^\s'";|&]|'[^']*'|"[^"]*")+ -P -m clinic statusline(?: --lang \w+)?"""
)


class ClaudeCodeControls(Controls):
    manual = "https://code.claude.com/docs/en/settings"
    usual_file = "~/.claude/settings.json"
    instruction_file = "CLAUDE.md"
    instructions_proven_on = ("2.1.358",)
    skill_folder = "~/.claude/skills"
    compaction_reserve = _RESERVE
    compaction_override = Setting(("env", "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"))
    script_model_step = N_(
        "Add `--model {model}` to the script's `claude -p`, or set `model` in its SDK options."
    )
    rule_reach = RuleReach(wildcards=True, powershell=True)
    allow_step = N_("Type `/permissions`, and allow only the exact commands that you trust.")
    accept_edits_step = N_("For edits, press Shift+Tab to accept them for one session.")

    def result_limits(self) -> list[ResultLimit]:
        shell, mcp = N_("Limit the size of shell output"), N_("Limit the size of MCP results")
        read = ResultLimit("read", LIMIT_READS, IN_PAGES, frozenset({Kind.READ}), READ, 4)
        if self.predates(READ):
            obstacle = _(
                "Your version, {version}, may refuse to read a longer file, where newer ones read "
                "it in pages.",
                version=self.version,
            )
            read = replace(read, obstacle=obstacle)
        return [
            ResultLimit(
                "shell", shell, TO_A_FILE, frozenset({Kind.SHELL}), SHELL, 1, _PREVIEW_CHARS
            ),
            read,
            ResultLimit("mcp", mcp, TO_A_FILE, frozenset({Kind.MCP}), MCP, 4, _PREVIEW_CHARS),
        ]

    def compact_at(self, tokens: int, retained: int) -> list[Change]:
        return [Change(WINDOW, tokens)]

    def compaction_note(self) -> str:
        return _("Claude Code compacts about {reserve} tokens below its window.", reserve=_RESERVE)

    def lower_effort(self) -> Change:
        return Change(EFFORT, "medium")

    def cheaper_subagent_model(self) -> CheaperModel:
        change = Change(SUBAGENT_MODEL, "sonnet")
        latest = _("the latest Sonnet")  # the subagents may run on an older one already
        return CheaperModel("sonnet", latest, latest, change)

    def cache_for_an_hour(self) -> Change:
        return Change(CACHE, "1h")

    def switch_off_titles(self) -> Change:
        return Change(NO_TITLES, "1")

    def switch_off_plans(self) -> tuple[frozenset[str], list[Change]]:
        return frozenset(_PLAN_TOOLS), [Change(DENY, tool) for tool in _PLAN_TOOLS]

    def switch_off_server(self, server: Asset) -> Change:
        # Claude Code may ignore a whole settings file in which a `serverName` is not plain.
        plain = as_in_rules(server.name)
        if plain == server.name:
            return Change(DENIED_SERVERS, {"serverName": plain})
        if "__" not in f"_{plain}_":  # two of them part the server from the tool
            return Change(DENY, f"mcp__{plain}")
        return ruled_out(
            _("No setting can name {server}: switch it off under `/mcp`.", server=server.name)
        )

    def switch_off_plugin(self, plugin: Plugin) -> Change:
        return Change(Setting(("enabledPlugins", plugin.id)), False)

    def switch_off_skill(self, skill: Asset) -> Change:
        if skill.plugin:
            reason = _(
                "No setting hides one skill of a plugin. If you can do without the rest of "
                "{plugin}, disable it under `/plugin`.",
                plugin=skill.plugin.id,
            )
            return ruled_out(reason)
        # Not in the skill's own file, which other agents, or the rest of a team, may load too.
        setting = replace(SKILL_OVERRIDES, keys=(*SKILL_OVERRIDES.keys, skill.name))
        own = [path for p in local_projects([skill.project]) for path in project_settings_paths(p)]
        slots = [Document(own[-1]).slot(setting.keys)] if own else None
        return Change(setting, "user-invocable-only", slots)

    def unlist(self, kind: Load, name: str, file: str) -> Change | None:
        if ":" in name:  # a plugin's
            return None
        if kind is Load.AGENTS:
            return Change(DENY, f"Agent({name})")
        return self.switch_off_skill(Asset(name=name, path=file))

    def switch_off_tools(
        self, uncalled: Mapping[str, int], called: set[str]
    ) -> tuple[list[str], list[Change]]:
        tools = sorted(t for t in uncalled if uncalled[t] >= _SMALLEST_SCHEMA and t.isalnum())
        return tools, [Change(DENY, tool) for tool in tools]

    def ask_before(self, starts: Sequence[str], powershell: bool = False) -> list[Change]:
        tool = "PowerShell" if powershell else "Bash"
        patterns = (pattern for start in starts for pattern in _patterns(start))
        due = (pattern for pattern in patterns if not self._is_guarded(pattern, tool))
        # Older clients know only `:*`.
        written = due if powershell else (re.sub(r"^([^*]*) \*$", r"\1:*", each) for each in due)
        return [Change(ASK, f"{tool}({pattern})") for pattern in written]

    def allow(self, commands: Sequence[str]) -> dict[str, Change]:
        return {c: Change(ALLOW, f"Bash({c}:*)") for c in commands if not self._is_guarded(c)}

    def install_hook(self, command: str) -> Installation:
        files = [Document(user_settings_path(self.home))] if self.home else []
        return pre_tool_hook(command, files, self.usual_file, _PROVEN)

    def install_status_line(self, home: Home, command: str) -> Installation:
        file = Document(user_settings_path(home))
        slot = file.slot(_STATUS_LINE)
        present = slot.value if isinstance(slot.value, dict) else {}
        wanted = {"type": "command", "command": command}
        wanted["refreshInterval"] = present.get("refreshInterval", _REFRESH_SECONDS)
        is_theirs = slot.value and not _OUR_STATUS_LINE.fullmatch(str(present.get("command")))
        theirs = _("{path} has a status line of your own.", path=file.path)
        switched_off = _("{path} switches all hooks off, and the status line too.", path=file.path)
        return Installation(
            edits=[Set(file.path, _STATUS_LINE, present | wanted, file.text)],
            proven_on=_PROVEN,
            risk=_("The status line must be installed again if clinic moves."),
            obstacle=switched_off if file.get(("disableAllHooks",)) is True else slot.obstacle,
            installed_in=file.path if present.get("command") == command else "",
            replaces=theirs if is_theirs else "",
        )

    def skills_in(self, home: Home) -> Path:
        return config_folder(home) / "skills"

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        """For each project, the strongest file that sets the value, or else the user's."""
        user = Document(user_settings_path(home)).slot(keys)
        if not user.line and keys[0] == "env" and (value := home.variables.get(str(keys[1]))):
            # The settings' `env` wins over the shell's, so the change still goes into the file.
            user = replace(user, value=value)
        local = local_projects(projects)
        found = {user.path: user} if len(local) < len(projects) or not projects else {}
        for project in local:
            paths = (p for f in from_root_down(project, home) for p in project_settings_paths(f))
            own = [Document(path).slot(keys) for path in paths]
            slot = next((slot for slot in reversed(own) if slot.line), user)
            found[slot.path] = slot
        return list(found.values())

    def place(self, change: Change, slot: Slot) -> PlacedChange:
        is_variable = slot.keys[:1] == ("env",)
        return PlacedChange(change, slot, str(change.value) if is_variable else change.value)

    def _is_guarded(self, command: str, tool: str = "Bash") -> bool:
        """Whether, in every project, a rule asks before the command or denies it."""
        return self.home is not None and all(
            any(_matches(rule, tool, command) for rule in _guards(self.home, project))
            for project in self.projects
        )


def _guards(home: Home, project: str) -> list[str]:
    """The rules that ask or deny. The lists of all layers are merged."""
    paths = [path for local in local_projects([project]) for path in project_settings_paths(local)]
    documents = [Document(path) for path in (user_settings_path(home), *paths)]
    found = (document.get(setting.keys) for document in documents for setting in (ASK, DENY))
    return [str(rule) for rules in found if isinstance(rules, list) for rule in rules]


def _patterns(start: str) -> list[str]:
    """The patterns for commands that start so. Only a lone wildcard can also match no word."""
    if start.endswith("*"):
        return [start]
    return [start, f"{start} *"] if "*" in start else [f"{start} *"]


def _matches(rule: str, tool: str, command: str) -> bool:
    """Whether a rule matches a command, in which `*` is a word that only a wildcard matches."""
    if not (specifier := re.fullmatch(rf"{tool}(?:\((.*)\))?", rule)):
        return False
    pattern = re.sub(r"[\[?]", r"[\g<0>]", re.sub(r":\*$", " *", specifier[1] or "*"))
    if tool == "PowerShell":
        pattern, command = pattern.lower(), command.lower()
    return fnmatchcase(command, pattern) or (pattern.count("*") == 1 and pattern == f"{command} *")
