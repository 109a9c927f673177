"""How a harness meets each goal of a remedy: which setting to change, where, and in what words.

A harness subclasses `Controls` and overrides what it has a setting for. For the rest, the remedies
give advice that holds in any harness. Sentences in attributes are marked with `N_`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.records import Kind, Load
from clinic.settings.documents import Document, Keys, Slot, syntax
from clinic.settings.edits import Append, Edit, Set, Write
from clinic.settings.splice import snippet
from clinic.setups import Asset, Home, Plugin

LIMIT_READS = N_("Limit the size of file reads")
LIMIT_OUTPUT = N_("Limit the size of tool output")
TO_A_FILE = N_("Longer results go to a file, and only a preview stays in the context.")
IN_PAGES = N_("A longer file is read in pages, so the agent takes only the part that it needs.")
OUTPUT_KINDS = frozenset({Kind.SHELL, Kind.SEARCH, Kind.WEB, Kind.MCP, Kind.POLL, Kind.OTHER})

_MERGE = N_("Merge the snippet into the file, and start a new session.")
_PASTING_STEPS = {
    "toml": N_(
        "Merge the snippet into the file, and start a new session. Top-level keys go above the "
        "first table, and no table or key may appear twice."
    ),
    "md": N_("Add the line to the skill's front matter, and start a new session."),
}


class Setting(Struct, frozen=True):
    """One of a harness's settings."""

    keys: Keys
    default: object = None
    """The default value; None if there is none, or it depends on the model."""
    proven_on: tuple[str, ...] = ()
    """The versions on which it was seen to work, oldest first. `clinic apply` needs one."""
    is_list: bool = False
    levels: tuple[str, ...] = ()
    """Its named values, lowest first. As with numbers, a lower one is as good."""
    aliases: tuple[Keys, ...] = ()
    """Other keys for the same setting."""
    is_off_if_omitted: bool = False
    """The default is lost once a file sets the keys beside it."""

    @property
    def name(self) -> str:
        return ".".join(map(str, self.keys))


class Change(Struct, frozen=True):
    """A value to give a setting, or an item to add to a list."""

    setting: Setting
    value: Any
    slots: Sequence[Slot] | None = None
    """Where to make it; by default, wherever the setting is decided."""
    label: str = ""
    """What to call it, if the setting's name does not tell."""
    goes_along: bool = False
    """Whether it is wanted only in the files that another change touches."""


def ruled_out(reason: str) -> Change:
    """A change that cannot be made. The report gives the reason."""
    return Change(Setting(()), None, [Slot(path="", keys=(), obstacle=reason)])


def shared(skill: Asset) -> Change:
    """For a skill that could be switched off only in a file that is not this harness's alone."""
    reason = _(
        "Other agents or people may load {path} too, so clinic does not edit it. If none needs it, "
        "move it away.",
        path=skill.path,
    )
    return ruled_out(reason)


class PlacedChange(Struct, frozen=True):
    """A change in one of its slots, with the value as that slot takes it."""

    change: Change
    slot: Slot
    value: Any


class ResultLimit(Struct, frozen=True):
    """A setting that caps the size of some kinds of tool result."""

    name: str
    """Ends the prescription's id."""
    title: str
    rationale: str
    kinds: frozenset[Kind]
    setting: Setting
    chars_per_unit: float
    kept_chars: int | None = None
    """What stays of a result that is cut; by default as much as the setting allows."""
    risk: str = N_(
        "It holds for all sessions, and the agent may need another call for what was cut."
    )
    obstacle: str = ""
    """Why it must not be lowered here, already translated."""
    loses_text: bool = False
    """Whether what it cuts is gone, rather than kept in a file or offered as the next page."""

    @property
    def counts_tokens(self) -> bool:
        return self.chars_per_unit > 2  # a byte is about one character


class CheaperModel(Struct, frozen=True):
    """A model that subagents can be moved to."""

    id: str
    """The model's id in the table of prices."""
    title: str
    family: str
    """What the change asks for, which may be a later model than the one that is priced."""
    change: Change


class RuleReach(Struct, frozen=True, kw_only=True):
    """What a harness's rules can match, besides the first words of a step in a POSIX script."""

    wildcards: bool = False  # `*` can stand between words
    any_script: bool = True  # False if a variable, wildcard or redirect hides all of a script
    powershell: bool = False


class Installation(Struct, frozen=True, kw_only=True):
    """How a part of clinic is added to the harness. Its sentences are translated."""

    edits: Sequence[Edit]
    proven_on: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    """What is left to do after the edits."""
    risk: str = ""
    obstacle: str = ""
    installed_in: str = ""
    """The file that has it already."""
    replaces: str = ""
    """A sentence on what of the user's own the edits would take the place of."""


@dataclass(frozen=True)
class Controls:
    """One user's installation of a harness. None, or nothing, means that it has no such setting."""

    home: Home | None
    """The home that holds the settings; None if they were not read."""
    projects: Sequence[str]
    """Where the change must take effect."""
    version: str
    """The harness's version in the latest log."""
    models: frozenset[str]
    """All that the logs name."""

    manual: ClassVar[str] = ""
    """The address of the harness's own page on its settings."""
    usual_file: ClassVar[str] = ""
    """The settings file to name when the settings were not read."""
    instruction_file: ClassVar[str] = "AGENTS.md"
    instructions_proven_on: ClassVar[tuple[str, ...]] = ()
    """The versions on which a line that `clinic apply` wrote was seen to reach the model."""
    skill_folder: ClassVar[str] = "~/.agents/skills"
    compact_command: ClassVar[str] = "/compact"
    logged_versions: ClassVar[Mapping[str, str]] = {}
    """What the logs of a release give as their version, where that is not the release."""

    compaction_override: ClassVar[Setting | None] = None
    """A setting under which `compact_at` would not do what it says, unless it is unset or true."""
    compaction_reserve: ClassVar[int] = 0
    """How many tokens below the value given to `compact_at` the harness compacts."""
    subagent_model_step: ClassVar[str] = ""
    """How to choose a cheaper model by hand, where clinic cannot name one."""
    script_model_step: ClassVar[str] = ""
    """How a script chooses its `{model}`."""
    rule_reach: ClassVar[RuleReach | None] = None
    """None if no rule can make it ask before a command."""
    needs_more_than_a_folder: ClassVar[frozenset[str]] = frozenset()
    """The programs that leave the sandbox whichever folders it may write to."""
    sandbox_step: ClassVar[str] = ""
    """How to keep work in the sandbox, for a harness that asks only before leaving it."""
    allow_step: ClassVar[str] = N_(
        "In the agent's settings, allow only the exact commands that you trust."
    )
    accept_edits_step: ClassVar[str] = ""

    # The goals

    def result_limits(self) -> list[ResultLimit]:
        return []

    def compact_at(self, tokens: int, retained: int) -> list[Change]:
        """Compact a context of `tokens`, and keep about `retained` of its latest history."""
        return []

    def compaction_note(self) -> str:
        """A sentence on how the harness reads the suggested value."""
        return ""

    def lower_effort(self) -> Change | None:
        return None

    def cheaper_subagent_model(self) -> CheaperModel | None:
        return None

    def cache_for_an_hour(self) -> Change | None:
        return None

    def switch_off_titles(self) -> Change | None:
        return None

    def how_to_wait(self, tools: frozenset[str]) -> str:
        """The end of an instruction that begins "While a command runs, ". `tools` polled it."""
        return _("check on it at most once a minute, and give each check a timeout that long.")

    def switch_off_plans(self) -> tuple[frozenset[str], list[Change]]:
        """The tools that keep the to-do list, and how to take them away."""
        return frozenset(), []

    def switch_off_server(self, server: Asset) -> Change | None:
        return None

    def switch_off_skill(self, skill: Asset) -> Change | None:
        return None

    def unlist(self, kind: Load, name: str, file: str) -> Change | None:
        """Hide a skill or an agent that is known only from a list in the logs."""
        return None

    def switch_off_plugin(self, plugin: Plugin) -> Change | None:
        return None

    def switch_off_tools(
        self, uncalled: Mapping[str, int], called: set[str]
    ) -> tuple[list[str], list[Change]]:
        """The built-in tools that can go, and how. `uncalled` has each schema's characters."""
        return [], []

    def ask_before(self, starts: Sequence[str], powershell: bool = False) -> list[Change]:
        """Rules, within `rule_reach`, for the commands that start so and are not guarded yet."""
        return []

    def allow(self, commands: Sequence[str]) -> dict[str, Change] | None:
        """A rule for each command, leaving out those that the user has chosen to guard."""
        return None

    def install_hook(self, command: str) -> Installation | None:
        """Run the command for each tool call, and hand its answer to the agent."""
        return None

    def install_status_line(self, home: Home, command: str) -> Installation | None:
        """Show what the command prints under the prompt."""
        return None

    def install_skill(self, home: Home, text: str) -> Installation:
        """Offer the agent clinic's skill, in every project."""
        file = Document(self.skills_in(home) / "clinic" / "SKILL.md")
        other = _("{path} holds another skill, or another version of this one.", path=file.path)
        return Installation(
            edits=[Write(file.path, (), text, file.text)],
            obstacle=file.slot(("name",)).obstacle,
            installed_in=file.path if file.text.splitlines() == text.splitlines() else "",
            replaces=other if file.text else "",
        )

    def skills_in(self, home: Home) -> Path:
        """Where `skill_folder` is in this home. A variable may have moved it."""
        return home.path / self.skill_folder.removeprefix("~/")

    # Where a setting is decided, and how a change is written

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        """The places that decide these keys in these projects; without projects, the user's own."""
        return []

    def slots(self, setting: Setting) -> list[Slot]:
        """The places that decide a setting, under any of its names."""
        if self.home is None:
            return [Slot(path=self.usual_file, keys=setting.keys)]
        # The user's own list applies in every project, whatever the project adds to it.
        projects = () if setting.is_list else self.projects
        own = self.locate(self.home, projects, setting.keys)
        aliased = (s for keys in setting.aliases for s in self.locate(self.home, projects, keys))
        others = [slot for slot in aliased if slot.value is not None]
        covered = {slot.path for slot in others}
        return [s for s in own if s.value is not None or s.path not in covered] + others

    def place(self, change: Change, slot: Slot) -> PlacedChange:
        return PlacedChange(change, slot, change.value)

    def edits(self, changes: Sequence[PlacedChange]) -> list[Edit]:
        """The edits that make these changes, which are all in one file."""
        return [
            (Append if each.change.setting.is_list else Set)(
                each.slot.path, each.slot.keys, each.value, changes[0].slot.text
            )
            for each in changes
        ]

    def snippet(self, changes: Sequence[PlacedChange]) -> str:
        """The same, as text to paste."""
        return snippet(self.edits(changes)).strip("-\n")

    def pasting_step(self, path: str) -> str:
        return _(_PASTING_STEPS.get(syntax(path), _MERGE))

    def proofs_as_logged(self, setting: Setting) -> list[str]:
        return [self.logged_versions.get(version, version) for version in setting.proven_on]

    def predates(self, setting: Setting) -> bool:
        """Whether the latest log is of a version before any on which the setting is proven."""
        first = self.proofs_as_logged(setting)[0]
        return bool(self.version) and as_numbers(self.version) < as_numbers(first)


def as_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]
