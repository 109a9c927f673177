"""opencode's settings for each goal, and which of its files decides them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from clinic.adapters.controls import (
    LIMIT_OUTPUT,
    TO_A_FILE,
    Change,
    CheaperModel,
    Controls,
    PlacedChange,
    ResultLimit,
    RuleReach,
    Setting,
    ruled_out,
)
from clinic.adapters.opencode import config
from clinic.adapters.opencode.config import Rule, as_table, effect_of, rules_in
from clinic.adapters.opencode.settings import server_entries
from clinic.i18n import N_, _
from clinic.records import Kind
from clinic.settings.assets import local_projects
from clinic.settings.documents import Document, Keys, Slot, load, lookup
from clinic.settings.edits import Edit, Set
from clinic.setups import Asset, Home

_PROVEN = ("1.19.5", "2.2.5")
OUTPUT = Setting(("tool_output", "max_bytes"), 51_200, _PROVEN)
SERVER_ON = Setting(("enabled",), True, _PROVEN)
SERVER_OFF = Setting(("disabled",), False, ("2.2.5",))
PERMISSION = Setting(("permission",), None, _PROVEN)
PLAN_TOOL = Setting(("permission", "todowrite"), None, _PROVEN)
SUBAGENT_MODEL = Setting(("agent", "general", "model"), None, _PROVEN)

_RULE_LIST = ("permissions",)
_CUT_KINDS = frozenset({Kind.SHELL, Kind.MCP, Kind.WEB})  # reads and searches cap themselves


class OpencodeControls(Controls):
    manual = "https://opencode.ai/docs/config/"
    usual_file = "~/.config/opencode/opencode.json"
    instructions_proven_on = _PROVEN
    script_model_step = N_("Add `--model {model}` to the script's `opencode run`.")
    skill_folder = "~/.config/opencode/skills"
    rule_reach = RuleReach(wildcards=True)

    def result_limits(self) -> list[ResultLimit]:
        limit = ResultLimit("output", LIMIT_OUTPUT, TO_A_FILE, _CUT_KINDS, OUTPUT, 1)
        if self.predates(OUTPUT):
            obstacle = _(
                "Your version of opencode, {version}, may refuse to start with this setting.",
                version=self.version,
            )
            limit = replace(limit, obstacle=obstacle)
        return [limit]

    def cheaper_subagent_model(self) -> CheaperModel | None:
        # A model's name starts with its provider's, and only the settings say which the user has.
        models = [slot.value for slot in self.slots(Setting(("model",)))]
        slots = self.slots(SUBAGENT_MODEL)
        slots += self.slots(replace(SUBAGENT_MODEL, keys=("agent", "explore", "model")))
        if any(slot.value for slot in slots) or not all(
            str(m).startswith("anthropic/") for m in models
        ):
            return None
        change = Change(SUBAGENT_MODEL, "anthropic/claude-sonnet-4-6", slots, "agent.*.model")
        return CheaperModel("claude-sonnet-4-6", "Sonnet 4.6", "Sonnet 4.6", change)

    def switch_off_plans(self) -> tuple[frozenset[str], list[Change]]:
        if any(slot.value for slot in self.slots(Setting(_RULE_LIST))):
            reason = _("Your `permissions` list would win over it: deny `todowrite` there.")
            return frozenset({"todowrite"}), [ruled_out(reason)]
        # A bare effect, since 1.x does not start if this tool has a table of patterns.
        return frozenset({"todowrite"}), [Change(PLAN_TOOL, "deny")]

    def switch_off_server(self, server: Asset) -> Change:
        file = Document(Path(server.path), has_comments=True)
        for keys, entry in server_entries(file):
            if keys[-1] == server.name:
                is_2x = "servers" in keys[:-1] or "disabled" in entry
                setting = SERVER_OFF if is_2x else SERVER_ON
                slot = file.slot((*keys, *setting.keys))
                return Change(setting, is_2x, [slot], Setting(slot.keys).name)
        return ruled_out(_("{path} cannot be read or parsed.", path=server.path))

    def switch_off_skill(self, skill: Asset) -> Change:
        return self._add_rule(Rule("skill", skill.name, "deny"))

    def ask_before(self, starts: Sequence[str], powershell: bool = False) -> list[Change]:
        rules = (Rule("bash", f"{start} *", "ask") for start in starts)
        return [self._add_rule(rule) for rule in rules if not self._is_guarded(rule)]

    def skills_in(self, home: Home) -> Path:
        return config.config_folder(home) / "skills"

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        files = _deciding(home, projects, lambda file: file.get(keys) is not None)
        return [file.slot(keys) for file in files]

    def place(self, change: Change, slot: Slot) -> PlacedChange:
        if slot.keys != _RULE_LIST:
            return super().place(change, slot)
        _permission, action, resource = change.setting.keys
        rule = Rule("shell" if action == "bash" else str(action), str(resource), change.value)
        listed = Change(replace(change.setting, keys=_RULE_LIST, is_list=True), rule._asdict())
        return PlacedChange(listed, slot, listed.value)

    def edits(self, changes: Sequence[PlacedChange]) -> list[Edit]:
        """A bare effect, as in `"bash": "allow"`, must become a table before it takes a rule."""
        path, text = changes[0].slot.path, changes[0].slot.text
        settings = load(path, text or "")
        widened: dict[Keys, Edit] = {}
        for keys in (each.slot.keys[:depth] for each in changes for depth in (1, 2)):
            if keys[0] == "permission" and isinstance(effect := lookup(settings, keys), str):
                widened[keys] = Set(path, keys, as_table(effect), text)
        return [*widened.values(), *super().edits(changes)]

    def _add_rule(self, rule: Rule) -> Change:
        """The last matching rule wins, so this one goes into the last file that has such a rule."""
        setting = replace(PERMISSION, keys=("permission", rule.action, rule.resource))
        if self.home is None:
            return Change(setting, rule.effect)

        def has_a_say(file: Document) -> bool:
            return bool(effect_of(rules_in(file.data), rule.action, rule.resource))

        slots = []
        for file in _deciding(self.home, self.projects, has_a_say):
            slot = file.slot(_RULE_LIST if isinstance(file.get(_RULE_LIST), list) else setting.keys)
            if _clashes(file, rule, slot.keys):
                obstacle = _(
                    "The order of the rules in {path} matters for {pattern}; add that one by hand.",
                    path=file.path,
                    pattern=rule.resource,
                )
                slot = replace(slot, obstacle=obstacle)
            slots.append(slot)
        return Change(setting, rule.effect, slots)

    def _is_guarded(self, rule: Rule) -> bool:
        """Whether, in every project, a rule already asks before the command or denies it."""
        return self.home is not None and all(
            effect_of(
                (r for file in files for r in rules_in(file.data)), rule.action, rule.resource
            )
            in ("ask", "deny")
            for files in _layers(self.home, self.projects)
        )


def _layers(home: Home, projects: Sequence[str]) -> list[list[Document]]:
    """For each project, the files that apply to it, weakest first."""
    user, overriding = config.user_files(home), config.overriding_files(home)
    own = [config.project_files(home, project) for project in local_projects(projects)]
    if len(own) < len(projects) or not projects:
        own.append([])
    return [user + files + overriding for files in own]


def _deciding(
    home: Home, projects: Sequence[str], has_a_say: Callable[[Document], bool]
) -> list[Document]:
    """For each project, the strongest file that has a say, or else the user's own."""
    new = Document(config.config_folder(home) / "opencode.json", has_comments=True)
    usual = [new, *config.user_files(home)][-1]
    chosen = ([usual, *filter(has_a_say, files)][-1] for files in _layers(home, projects))
    return list({file.path: file for file in chosen}.values())


def _clashes(file: Document, rule: Rule, keys: Keys) -> bool:
    """Whether the rule would lift a narrower denial, or be overruled by one that stays after it."""
    rules = list(rules_in(file.data))
    denied = (r for r in rules if r.effect == "deny" and r.action == rule.action)
    if rule.effect != "deny" and any(rule.matches(r.action, r.resource) for r in denied):
        return True
    if keys == _RULE_LIST:
        return False
    table = dict(as_table(file.get(("permission",))))
    table[rule.action] = {**as_table(table.get(rule.action)), rule.resource: rule.effect}
    return effect_of(rules_in({"permission": table}), rule.action, rule.resource) != rule.effect
