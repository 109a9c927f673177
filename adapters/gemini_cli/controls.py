"""Gemini CLI's settings for each goal, and which of its files decides them."""

from collections.abc import Sequence
from pathlib import Path

from clinic.adapters.controls import (
    TO_A_FILE,
    Change,
    CheaperModel,
    Controls,
    ResultLimit,
    RuleReach,
    Setting,
    ruled_out,
)
from clinic.adapters.gemini_cli.layout import JSONL_RELEASES, user_folder
from clinic.adapters.gemini_cli.settings import INSTRUCTIONS, project_settings, texts, user_settings
from clinic.i18n import N_, _
from clinic.records import Kind
from clinic.settings.documents import Document, Keys, Slot, lookup
from clinic.setups import Asset, Home

_PROVEN = ("0.72.0",)
OUTPUT = Setting(("tools", "truncateToolOutputThreshold"), 40_000, _PROVEN)
COMPRESSION = Setting(("model", "compressionThreshold"), 0.5, _PROVEN)
MODEL_OVERRIDES = Setting(("modelConfigs", "customOverrides"), None, _PROVEN, is_list=True)
AGENT_MODEL = Setting(("agents", "overrides", "generalist", "modelConfig", "model"), None, _PROVEN)
EXCLUDED_SERVERS = Setting(("mcp", "excluded"), None, _PROVEN, is_list=True)
EXCLUDED_TOOLS = Setting(("tools", "exclude"), None, _PROVEN, is_list=True)
DISABLED_SKILLS = Setting(("skills", "disabled"), None, _PROVEN, is_list=True)
RULES = Setting(("rule",), None, _PROVEN, is_list=True)

_WINDOW_TOKENS = 1_048_576
_SHELL = "run_shell_command"
_THINKING = ("modelConfig", "generateContentConfig", "thinkingConfig")


class GeminiCliControls(Controls):
    manual = "https://geminicli.com/docs/reference/configuration"
    rule_reach = RuleReach()
    usual_file = "~/.gemini/settings.json"
    instruction_file = INSTRUCTIONS
    instructions_proven_on = _PROVEN
    skill_folder = "~/.gemini/skills"
    compact_command = "/compress"
    logged_versions = {"0.72.0": JSONL_RELEASES}  # noqa: RUF012

    def result_limits(self) -> list[ResultLimit]:
        title = N_("Limit the size of shell output")
        return [ResultLimit("shell", title, TO_A_FILE, frozenset({Kind.SHELL}), OUTPUT, 1)]

    def compact_at(self, tokens: int, retained: int) -> list[Change]:
        return [Change(COMPRESSION, max(1, tokens * 100 // _WINDOW_TOKENS) / 100)]

    def compaction_note(self) -> str:
        return _(
            "Gemini CLI takes it as a share of about a million tokens. It summarises only the work "
            "before your latest prompt, so one long task can still grow past it."
        )

    def lower_effort(self) -> Change | None:
        """For the latest Pro model in use. Those before Gemini 3 take no level."""
        models = [model for model in self.models if model.startswith("gemini-3")]
        if not models:
            return None
        model = max(models, key=lambda model: ("-pro" in model, model))
        for slot in self.slots(MODEL_OVERRIDES):
            for entry in slot.value if isinstance(slot.value, list) else ():
                if lookup(entry, ("match", "model")) == model and lookup(entry, _THINKING):
                    return ruled_out(
                        _("You have already set how much {model} thinks.", model=model)
                    )
        config = {"generateContentConfig": {"thinkingConfig": {"thinkingLevel": "LOW"}}}
        return Change(MODEL_OVERRIDES, {"match": {"model": model}, "modelConfig": config})

    def cheaper_subagent_model(self) -> CheaperModel:
        """Each agent has a setting of its own. The other built-in ones run on Flash already."""
        files = sorted(user_folder(self.home).glob("agents/*.md")) if self.home else []
        agents = [(Document(file), file.stem) for file in files]
        names = [
            str(agent.get(("name",)) or stem)
            for agent, stem in agents
            if agent.get(("model",)) in (None, "inherit")
        ]
        slots = [
            slot
            for name in dict.fromkeys(["generalist", *names])
            for slot in self.slots(Setting(("agents", "overrides", name, "modelConfig", "model")))
        ]
        change = Change(AGENT_MODEL, "flash", slots)
        return CheaperModel("gemini-3.8-flash", "Gemini 3.8 Flash", "Flash", change)

    def how_to_wait(self, tools: frozenset[str]) -> str:
        return _("check once a minute: call `read_background_output` with `delay_ms: 60000`.")

    def switch_off_plans(self) -> tuple[frozenset[str], list[Change]]:
        # Not `update_topic`: the system prompt goes on asking for it when it is excluded.
        return frozenset({"write_todos"}), [Change(EXCLUDED_TOOLS, "write_todos")]

    def switch_off_server(self, server: Asset) -> Change:
        return Change(EXCLUDED_SERVERS, server.name)

    def switch_off_skill(self, skill: Asset) -> Change:
        return Change(DISABLED_SKILLS, skill.name)

    def ask_before(self, starts: Sequence[str], powershell: bool = False) -> list[Change]:
        slot = Slot(path="~/.gemini/policies/clinic.toml", keys=RULES.keys)
        if self.home:
            folder = user_folder(self.home) / "policies"
            slot = Document(folder / "clinic.toml").slot(RULES.keys)
            guarded = _guarded_prefixes(folder)
            starts = [start for start in starts if not f"{start} ".startswith(guarded)]
        # The lowest priority lets every rule of the user's own win, and still outranks yolo mode.
        rules = (
            {"toolName": _SHELL, "commandPrefix": prefix, "decision": "ask_user", "priority": 0}
            for prefix in starts
        )
        return [Change(RULES, rule, [slot]) for rule in rules]

    def skills_in(self, home: Home) -> Path:
        return user_folder(home) / "skills"

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        """For each project, its own settings if they set the value, else the user's."""
        user, own = user_settings(home), project_settings(home, projects)
        setting = [file for file in own.values() if file.get(keys) is not None]
        files = setting if setting and len(setting) == len(projects) else [user, *setting]
        return [file.slot(keys) for file in files]


def _guarded_prefixes(folder: Path) -> tuple[str, ...]:
    """What the commands start with that a rule asks before, or denies."""
    prefixes = []
    for file in map(Document, sorted(folder.glob("*.toml"))):
        rules = file.get(RULES.keys)
        for index in range(len(rules) if isinstance(rules, list) else 0):
            if file.get(("rule", index, "decision")) in ("ask_user", "deny"):
                prefixes += [f"{p} " for p in texts(file, ("rule", index, "commandPrefix"))]
    return tuple(prefixes)
