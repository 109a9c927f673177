"""From "this setting should have that value" to a prescription, or to why there is none."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from clinic import redact
from clinic.changes.edits import Append, Edit, Set, nested
from clinic.changes.splice import snippet
from clinic.i18n import N_, _
from clinic.indicators.base import group_by
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.harnesses import DSH, HARNESSES
from clinic.prescriptions.knobs import Knob
from clinic.report import Basis, Confidence, SettingChange, Snippet, Withdrawn
from clinic.settings.documents import Keys, Slot, syntax

_MERGE = N_("Merge the snippet into the file, and start a new session.")
_STEPS = {
    "yml": N_(
        "Add the snippet to the end of the file, in place of `[]` if that is all it holds, and "
        "restart DSH."
    ),
    "toml": N_(
        "Merge the snippet into the file, and start a new session. Top-level keys go above the "
        "first table, and no table or key may appear twice."
    ),
    "md": N_("Add the line to the skill's front matter, and start a new session."),
}


class Wish(Struct, frozen=True):
    knob: Knob
    value: Any
    slots: Sequence[Slot] | None = None
    """By default, those that decide the knob in the projects of the findings."""
    key: str = ""
    """What to call it, if the knob's name does not tell."""
    goes_along: bool = False
    """It is wanted only in the files that another wish changes."""


class _Turn(Struct, frozen=True):
    """A wish, in one place."""

    wish: Wish
    slot: Slot

    @property
    def value(self) -> Any:
        return str(self.wish.value) if self.slot.keys[:1] == ("env",) else self.wish.value

    @property
    def current(self) -> Any:
        knob, slot = self.wish.knob, self.slot
        is_default = slot.value is None and not (slot.line and knob.is_off_if_omitted)
        return knob.default if is_default else slot.value


def tune(case: Case, advice: Advice, *wishes: Wish) -> Advice | Withdrawn:
    """Complete the advice with what it takes to grant the wishes."""
    turns = [
        _Turn(wish, slot)
        for wish in wishes
        for slot in (slots(case, wish.knob) if wish.slots is None else wish.slots)
    ]
    obstacles = list(dict.fromkeys(turn.slot.obstacle for turn in turns if turn.slot.obstacle))
    free = [turn for turn in turns if not turn.slot.obstacle]
    due = [turn for turn in free if not (case.home and _is_as_good(turn))]
    changed = {turn.slot.path for turn in due if not turn.wish.goes_along}
    due = [turn for turn in due if turn.slot.path in changed]
    if not due:
        reasons = [_already(free[0])] if free else []
        reason = " ".join(reasons + obstacles) or _("The setting was not found in any file.")
        return advice.withdrawn(reason, is_done=bool(free))
    by_file = group_by(due, lambda turn: turn.slot.path)
    placing = dict.fromkeys(_(_STEPS.get(syntax(path), _MERGE)) for path in by_file)
    advice.steps = [*placing, *advice.steps, *obstacles]
    advice.obstacles = obstacles
    if obstacles and advice.saving:  # the logs may come from where it has no effect
        advice.saving = replace(advice.saving, basis=Basis.BOUND)
    advice.snippets = [Snippet(path, _snippet(own)) for path, own in by_file.items()]
    by_key = group_by(due, lambda turn: (turn.slot.path, turn.slot.keys))
    advice.settings = list(dict.fromkeys(_setting(case, own) for own in by_key.values()))
    _state_proof(case, advice, min((t.wish.knob for t in due), key=lambda k: len(k.proven_on)))
    if case.home and advice.proven_on:
        advice.edits = [edit for own in by_file.values() for edit in _edits(own)]
        advice.applicable = True
    return advice


def slots(case: Case, knob: Knob) -> list[Slot]:
    harness = HARNESSES[knob.harness]
    if case.home is None:
        row = str(knob.keys[0]) if knob.harness == DSH else ""
        return [Slot(path=harness.usual_file, keys=knob.keys, row=row)]
    # The user's own list applies in every project, whatever the project adds to it.
    projects = () if knob.is_list else case.projects
    own = harness.slots(case.home, projects, knob.keys)
    spelled = (s for keys in knob.aliases for s in harness.slots(case.home, projects, keys))
    if others := [slot for slot in spelled if slot.value is not None]:
        covered = {slot.path for slot in others}
        return [s for s in own if s.value is not None or s.path not in covered] + others
    return own


def _is_as_good(turn: _Turn) -> bool:
    knob, current, wanted = turn.wish.knob, turn.current, turn.wish.value
    if knob.is_list:
        return isinstance(current, list) and wanted in current
    if current in knob.levels:
        return knob.levels.index(current) <= knob.levels.index(wanted)
    if type(wanted) in (int, float):
        with suppress(TypeError, ValueError):
            return bool(0 < float(current) <= wanted)
    return str(current) == str(wanted)


def _already(turn: _Turn) -> str:
    key, place = turn.wish.key or turn.wish.knob.name, origin(turn.slot)
    if turn.wish.knob.is_list:
        return _("Already in {key} ({origin}).", key=key, origin=place)
    value = _shown(turn.current)
    return _("Already as good: {key} is {value} ({origin}).", key=key, value=value, origin=place)


def _setting(case: Case, turns: list[_Turn]) -> SettingChange:
    first = turns[0]
    knob, slot = first.wish.knob, first.slot
    key = first.wish.key or replace(knob, keys=slot.keys if knob.aliases else knob.keys).name
    current = _("unset") if first.current is None else _shown(first.current)
    suggested = json.dumps(first.value)
    if knob.is_list:  # the items that it has are none of the report's business
        items = len(slot.value) if isinstance(slot.value, list) else 0
        current = _("{count:item|items}", count=items)
        suggested = _("{count} more, as in the snippet", count=len(turns))
    if case.home is None:
        return SettingChange(key, "", _("the current value was not read"), suggested)
    return SettingChange(key, current, origin(slot), suggested)


def origin(slot: Slot) -> str:
    if slot.line:
        return f"{slot.path}#L{slot.line}"
    return _("shipped default") if slot.value is None else _("environment variable")


def _shown(value: object) -> str:
    return redact.mask_secrets(json.dumps(value, ensure_ascii=False, default=str))[:200]


def _edits(turns: list[_Turn]) -> Iterator[Edit]:
    """Of one file."""
    path, text = turns[0].slot.path, turns[0].slot.text
    for turn in turns:
        if not turn.slot.is_new_row:
            kind = Append if turn.wish.knob.is_list else Set
            yield kind(path, turn.slot.keys, turn.value, text)
    new_rows = group_by((turn for turn in turns if turn.slot.is_new_row), lambda t: t.slot.row)
    yield from (Append(path, (), _row(own), text) for own in new_rows.values())


def _row(turns: list[_Turn]) -> dict[str, Any]:
    row: dict[str, Any] = {"id": turns[0].slot.row} if turns[0].slot.row else {}
    for turn in turns:
        keys: Keys = turn.wish.knob.keys
        if "config" in keys:
            row.setdefault("config", {}).update(nested(keys[-1:], turn.value))
        else:
            row[str(keys[-1])] = turn.value
    return row


def _snippet(turns: list[_Turn]) -> str:
    path = turns[0].slot.path
    if turns[0].wish.knob.harness != DSH or syntax(path) == "md":
        return snippet(list(_edits(turns))).strip("-\n")
    by_row = group_by(turns, lambda turn: (turn.slot.row, turn.slot.row_line))
    return "\n".join(map(_patch, by_row.values()))


def _patch(turns: list[_Turn]) -> str:
    """Text that does no harm when pasted, although a patch replaces a row's whole config."""
    slot, row = turns[0].slot, _row(turns)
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
        remark = _("This replaces the whole config of the row, so add the keys that you have set.")
        return f"# {remark}\n{patch}"
    return patch


def _state_proof(case: Case, advice: Advice, knob: Knob) -> None:
    advice.proven_on = list(knob.proven_on)
    if not knob.proven_on:
        advice.proof = _("Not proven on any version, so `clinic apply` leaves it to you.")
        return
    versions = ", ".join(knob.proven_on)
    if case.version in _as_logged(knob) or not case.version:
        advice.proof = _("Proven on {versions}.", versions=versions)
    else:
        advice.proof = _(
            "Proven on {versions}; not proven on {version}, which wrote your latest log.",
            versions=versions,
            version=case.version,
        )
    if is_older(case, knob):
        advice.steps.insert(0, _("Update the harness: an older version may ignore the setting."))
        advice.confidence = Confidence.MEDIUM


def is_older(case: Case, knob: Knob) -> bool:
    """Whether the latest log is of a version before any on which the knob is proven."""
    return bool(case.version) and as_numbers(case.version) < as_numbers(_as_logged(knob)[0])


def _as_logged(knob: Knob) -> list[str]:
    return [HARNESSES[knob.harness].logged_versions.get(v, v) for v in knob.proven_on]


def as_numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", version)]
