"""From "this setting should have that value" to a prescription, or to why there is none."""

import json
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from clinic import redact
from clinic.adapters.controls import Change, PlacedChange, Setting
from clinic.i18n import _
from clinic.indicators.base import group_by
from clinic.locators import locate
from clinic.prescriptions.base import Advice, Case
from clinic.provenance import named_within
from clinic.report import Basis, Confidence, SettingChange, Snippet, Withdrawn
from clinic.settings.documents import Slot


def tune(case: Case, advice: Advice, *changes: Change) -> Advice | Withdrawn:
    """Complete the advice with the current values, the snippets and the edits for the changes."""
    controls = case.controls
    placed = [
        controls.place(change, slot)
        for change in changes
        for slot in (controls.slots(change.setting) if change.slots is None else change.slots)
    ]
    obstacles = list(dict.fromkeys(each.slot.obstacle for each in placed if each.slot.obstacle))
    free = [each for each in placed if not each.slot.obstacle]
    due = [each for each in free if not (case.home and _is_as_good(each))]
    changed = {each.slot.path for each in due if not each.change.goes_along}
    due = [each for each in due if each.slot.path in changed]
    if not due:
        reasons = [_already(free[0])] if free else []
        reason = " ".join(reasons + obstacles) or _("The setting was not found in any file.")
        return advice.withdrawn(reason, is_done=bool(free))
    by_file = group_by(due, lambda each: each.slot.path)
    advice.steps = [*dict.fromkeys(map(controls.pasting_step, by_file)), *advice.steps, *obstacles]
    advice.obstacles = obstacles
    advice.source = controls.manual or advice.source
    if obstacles and advice.saving:  # the logs may come from where it has no effect
        advice.saving = replace(advice.saving, basis=Basis.BOUND)
    advice.snippets = [Snippet(path, controls.snippet(own)) for path, own in by_file.items()]
    by_key = group_by(due, lambda each: (each.slot.path, each.slot.keys))
    advice.settings = list(dict.fromkeys(_describe(case, own) for own in by_key.values()))
    _state_proof(case, advice, min((e.change.setting for e in due), key=lambda s: len(s.proven_on)))
    if case.home and advice.proven_on:
        advice.edits = [edit for own in by_file.values() for edit in controls.edits(own)]
        advice.applicable = True
    return advice


def mark_names(advice: Advice, names: list[str]) -> None:
    """Mark the user's names in the advice's snippets and settings, for `--anonymize` to replace."""
    advice.snippets = [replace(s, text=named_within(s.text, names)) for s in advice.snippets]
    advice.settings = [replace(s, key=named_within(s.key, names)) for s in advice.settings]


def _current(placed: PlacedChange) -> Any:
    setting, slot = placed.change.setting, placed.slot
    is_default = slot.value is None and not (slot.line and setting.is_off_if_omitted)
    return setting.default if is_default else slot.value


def _is_as_good(placed: PlacedChange) -> bool:
    setting, current, wanted = placed.change.setting, _current(placed), placed.change.value
    if setting.is_list:
        return isinstance(current, list) and wanted in current
    if current in setting.levels:
        return setting.levels.index(current) <= setting.levels.index(wanted)
    if type(wanted) in (int, float):
        with suppress(TypeError, ValueError):
            return bool(0 < float(current) <= wanted)
    return str(current) == str(wanted)


def _already(placed: PlacedChange) -> str:
    key, place = placed.change.label or placed.change.setting.name, origin(placed.slot)
    if placed.change.setting.is_list:
        return _("Nothing to change: it is already in {key} ({origin}).", key=key, origin=place)
    value = _shown(_current(placed))
    return _(
        "Nothing to change: {key} is already {value} ({origin}).",
        key=key,
        value=value,
        origin=place,
    )


def _describe(case: Case, changes: list[PlacedChange]) -> SettingChange:
    """The report's line on the changes to one key of one file."""
    first = changes[0]
    setting, slot = first.change.setting, first.slot
    key = first.change.label or (Setting(slot.keys) if setting.aliases else setting).name
    current = _("unset") if _current(first) is None else _shown(_current(first))
    suggested = json.dumps(first.value)
    if setting.is_list:  # the items that it has are none of the report's business
        items = len(slot.value) if isinstance(slot.value, list) else 0
        current = _("{count:item|items}", count=items)
        suggested = _("{count} more, as in the snippet", count=len(changes))
    if case.home is None:
        return SettingChange(key, "", _("the current value was not read"), suggested)
    return SettingChange(key, current, origin(slot), suggested)


def origin(slot: Slot) -> str:
    """Where a setting's current value comes from."""
    if slot.line:
        return locate(slot.path, slot.line)
    return _("the agent's default") if slot.value is None else _("an environment variable")


def _shown(value: object) -> str:
    return redact.mask_secrets(json.dumps(value, ensure_ascii=False, default=str))[:200]


def _state_proof(case: Case, advice: Advice, setting: Setting) -> None:
    advice.proven_on = list(setting.proven_on)
    if not setting.proven_on:
        advice.proof = _("Not proven on any version, so `clinic apply` leaves it to you.")
        return
    versions = ", ".join(setting.proven_on)
    if case.version in case.controls.proofs_as_logged(setting) or not case.version:
        advice.proof = _("Seen to take effect on {versions}.", versions=versions)
    else:
        advice.proof = _(
            "Seen to take effect on {versions}; not proven on {version}, which wrote your latest "
            "log.",
            versions=versions,
            version=case.version,
        )
    if case.controls.predates(setting):
        advice.steps.insert(
            0, _("Update the agent first: an older version may ignore the setting.")
        )
        advice.confidence = Confidence.MEDIUM
