"""DSH's settings for each goal, and how a change to one is written as a patch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from clinic.adapters.controls import (
    IN_PAGES,
    LIMIT_OUTPUT,
    LIMIT_READS,
    OUTPUT_KINDS,
    TO_A_FILE,
    Change,
    Controls,
    Installation,
    PlacedChange,
    ResultLimit,
    Setting,
    as_numbers,
    ruled_out,
    shared,
)
from clinic.adapters.dsh import effective, plugin
from clinic.adapters.dsh.effective import RowSlot
from clinic.adapters.dsh.patches import dsh_home
from clinic.adapters.dsh.tools import ROW_OF_TOOL
from clinic.i18n import N_, _
from clinic.records import Kind
from clinic.settings.documents import Document, Keys, Slot, syntax
from clinic.settings.edits import Append, Edit, Set
from clinic.settings.splice import snippet
from clinic.setups import Asset, Home

_ON_0_1, _ON_0_2 = ("0.1.5-rc.1",), ("0.2.1-rc.2",)
_ON_BOTH = _ON_0_1 + _ON_0_2
SPILL_TOKENS = Setting(
    ("spill-policy", "config", "maxInlineTokens"), 12_500, _ON_0_2, is_off_if_omitted=True
)
SPILL_BYTES = Setting(
    ("spill-policy", "config", "maxInlineBytes"), 50_000, _ON_0_1, is_off_if_omitted=True
)
READ = Setting(("tool-fs", "config", "readMaxBytes"), 51_200, _ON_BOTH)
COMPACTION = Setting(("compaction-basic", "config", "thresholdRatio"), 0.8, _ON_BOTH)
RETAINED = Setting(("compaction-basic", "config", "retainTokens"), None, _ON_BOTH)
RETAINED_SHARE = Setting(("compaction-basic", "config", "retainRatio"), 0.16)
EFFORT = Setting(
    ("llm-deepseek", "config", "reasoningEffort"), "high", levels=("off", "low", "high", "max")
)
NO_TITLES = Setting(("session-title-llm", "disabled"), False, _ON_0_2)
ROW_OFF = Setting(("ROW", "disabled"), False, _ON_BOTH)
SERVER_OFF = Setting(("disabled",), False, _ON_BOTH)
SKILL_OFF = Setting(("disable-model-invocation",), False, _ON_BOTH)

_DEEPSEEK_WINDOW = 1_000_000


class DshControls(Controls):
    manual = "https://github.com/deepseek-ai/deepseek-harness"
    usual_file = "~/.dsh/cordis.patch.yml"
    logged_versions: ClassVar[Mapping[str, str]] = {"0.1.5-rc.1": "v3", "0.2.1-rc.2": "v4"}
    compaction_override = Setting(("compaction-basic", "config", "auto"))
    sandbox_step = N_("Start DSH in a folder that holds all that these commands write to.")

    def result_limits(self) -> list[ResultLimit]:
        is_0_2 = as_numbers(self.version) >= [4] or (self.home and effective.has_run_0_2(self.home))
        spill, unit = (SPILL_TOKENS, 4) if is_0_2 else (SPILL_BYTES, 1)
        risk = N_(
            "DSH 0.1 calls this key maxInlineBytes and 0.2 calls it maxInlineTokens; with"
            " the wrong one, nothing is cut. Check it when you upgrade."
        )
        return [
            ResultLimit("output", LIMIT_OUTPUT, TO_A_FILE, OUTPUT_KINDS, spill, unit, risk=risk),
            # Line numbers are added to the bytes that are read.
            ResultLimit("read", LIMIT_READS, IN_PAGES, frozenset({Kind.READ}), READ, 1.2),
        ]

    def compact_at(self, tokens: int, retained: int) -> list[Change]:
        if any("deepseek" not in model for model in self.models):
            why = _(
                "DSH sets this as a share of the model's context window, whose size clinic "
                "knows only for DeepSeek."
            )
            return [ruled_out(why)]
        # What is retained must stay below the threshold, and can be set in only one of two ways.
        shares = self.slots(RETAINED_SHARE)
        taken = {slot.path for slot in shares if slot.value is not None}
        in_tokens = [slot for slot in self.slots(RETAINED) if slot.path not in taken]
        as_share = [slot for slot in shares if slot.path in taken]
        return [
            Change(COMPACTION, tokens / _DEEPSEEK_WINDOW),
            Change(RETAINED, retained, in_tokens, goes_along=True),
            Change(RETAINED_SHARE, retained / _DEEPSEEK_WINDOW, as_share, goes_along=True),
        ]

    def lower_effort(self) -> Change:
        return Change(EFFORT, "low")

    def switch_off_titles(self) -> Change:
        return Change(NO_TITLES, True)

    def switch_off_server(self, server: Asset) -> Change:
        label = f"{server.name}: disabled"
        if self.home is None:
            return replace(_switch_off_row(f"<{server.name}>"), label=label)
        return Change(SERVER_OFF, True, effective.server_switches(self.home, server.name), label)

    def switch_off_skill(self, skill: Asset) -> Change:
        # DSH has only the skill's own file to go by, and other agents or people may load that too.
        path = Path(skill.path)
        if not (self.home and path.resolve().is_relative_to(dsh_home(self.home).resolve())):
            return shared(skill)
        slot = Document(path).slot(SKILL_OFF.keys)
        return Change(SKILL_OFF, True, [slot], f"{skill.name}: {SKILL_OFF.name}")

    def switch_off_tools(
        self, uncalled: Mapping[str, int], called: set[str]
    ) -> tuple[list[str], list[Change]]:
        needed = {ROW_OF_TOOL.get(tool) for tool in called} | {"tool-subagent", "tool-web"}
        tools = sorted(t for t in uncalled if t in ROW_OF_TOOL and ROW_OF_TOOL[t] not in needed)
        return tools, [_switch_off_row(row) for row in sorted({ROW_OF_TOOL[t] for t in tools})]

    def install_hook(self, command: str) -> Installation:
        return plugin.installation(self.home, command, _ON_BOTH)

    def skills_in(self, home: Home) -> Path:
        return home.folder("DSH_AGENTS_HOME", ".agents") / "skills"

    def locate(self, home: Home, projects: Sequence[str], keys: Keys) -> list[Slot]:
        return effective.slots(home, keys)

    def slots(self, setting: Setting) -> list[Slot]:
        if self.home is None:
            return [RowSlot(path=self.usual_file, keys=setting.keys, row=str(setting.keys[0]))]
        return super().slots(setting)

    def edits(self, changes: Sequence[PlacedChange]) -> list[Edit]:
        new = [(slot, own) for slot, own in _by_row(changes) if slot.row and not slot.row_line]
        in_place = [each for each in changes if not any(each in own for _slot, own in new)]
        added = [Append(slot.path, (), _row(slot, own), slot.text) for slot, own in new]
        return [*super().edits(in_place), *added]

    def snippet(self, changes: Sequence[PlacedChange]) -> str:
        patches = [_patch(slot, own) for slot, own in _by_row(changes)]
        return "\n".join(patches) or super().snippet(changes)

    def pasting_step(self, path: str) -> str:
        if syntax(path) != "yml":
            return super().pasting_step(path)
        return _(
            "Add the snippet to the end of the file, in place of `[]` if that is all it holds, and "
            "restart DSH."
        )


def _switch_off_row(row: str) -> Change:
    return Change(replace(ROW_OFF, keys=(row, "disabled")), True)


def _by_row(changes: Sequence[PlacedChange]) -> list[tuple[RowSlot, list[PlacedChange]]]:
    """The changes to each row, with the first one's slot. Those to a skill's file are left out."""
    rows: dict[tuple[str, int], tuple[RowSlot, list[PlacedChange]]] = {}
    for each in changes:
        if isinstance(slot := each.slot, RowSlot):
            rows.setdefault((slot.row, slot.row_line), (slot, []))[1].append(each)
    return list(rows.values())


def _row(slot: RowSlot, changes: list[PlacedChange]) -> dict[str, Any]:
    row: dict[str, Any] = {"id": slot.row} if slot.row else {}
    for each in changes:
        keys = each.change.setting.keys
        (row.setdefault("config", {}) if "config" in keys else row)[str(keys[-1])] = each.value
    return row


def _patch(slot: RowSlot, changes: list[PlacedChange]) -> str:
    """Text that does no harm when pasted, although a patch replaces a row's whole config."""
    row = _row(slot, changes)
    config = slot.config if isinstance(slot.config, dict) else {}
    others = {key: value for key, value in config.items() if key not in row["config"]}
    # Only numbers and flags are restated, since any text may be a secret.
    if not (slot.row and all(isinstance(value, int | float) for value in others.values())):
        remark = _("In the entry on line {line}, set this and keep the rest:", line=slot.row_line)
        row.pop("id", None)
        lines = [remark, *snippet([Set(slot.path, (), row)]).split("\n")]
        return "\n".join(f"# {line}" for line in lines)
    if others:
        row["config"] = others | row["config"]
    patch = snippet([Append(slot.path, (), row)])
    if "config" in row and slot.text is None:
        remark = _("This replaces the entry's whole config, so add the keys that you have set.")
        return f"# {remark}\n{patch}"
    return patch
