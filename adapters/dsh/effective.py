"""Which of DSH's patches decides a setting. A log does not name its profile, so all count."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from clinic.adapters.dsh.patches import Entry, dsh_home, entries, layers_by_profile
from clinic.adapters.dsh.settings import log_folders
from clinic.i18n import _
from clinic.settings.documents import Document, Keys, Slot
from clinic.setups import Home

# The web app switches these rows off, and runs copies of them inside its agent presets.
_IN_PRESETS = ("tool-", "compaction-basic", "agent-instructions")
_WEB_BUNDLE = "@deepseek-ai/dsh-web-app"
_OFF_AS_SHIPPED = {("acp", "session-title-llm"), ("sdk", "session-title-llm")}


class RowSlot(Slot, frozen=True, kw_only=True):
    """A place in a list of patches."""

    row: str = ""
    """The row's id, if it has one."""
    row_line: int = 0
    """The line of the patch to change; 0 if none sets this part of the row, so one is added."""
    config: Any = None
    """All that this patch sets, which a later one would replace whole."""


def slots(home: Home, keys: Keys) -> list[Slot]:
    """Where a value is set. `keys` are a row's id, `disabled` or `config`, and the way into it."""
    row = str(keys[0])
    found: dict[tuple[str, Keys], Slot] = {}
    for layers in layers_by_profile(home):
        profile = Path(layers[0].path).parent
        named = [entry for entry in entries(layers) if entry.get("id") == row]
        slot = replace(_slot(layers, named, keys), row=row)
        if slot.value is None and (profile.name, row) in _OFF_AS_SHIPPED:
            continue
        if row.startswith(_IN_PRESETS) and _is_web(profile):
            obstacle = _(
                "The {profile} profile ignores patches to {row}: it runs a copy of that row in "
                "its agent presets.",
                profile=profile.name,
                row=row,
            )
            slot = RowSlot(path=layers[0].path, keys=keys, obstacle=obstacle)
        elif keys[1] == "config" and (switch := _slot(layers, named, (row, "disabled"))).value:
            slot = replace(slot, obstacle=_("{path} disables {row}.", path=switch.path, row=row))
        elif (ui := Document(dsh_home(home) / "settings.yaml")).get((row,)) is not None:
            slot = replace(slot, obstacle=_("{path} overrides {row}.", path=ui.path, row=row))
        found[slot.path, slot.keys] = slot
    return list(found.values())


def server_switches(home: Home, server: str) -> list[Slot]:
    """The `disabled` of a server's row, in each profile that loads it."""
    found: dict[tuple[str, Keys], Slot] = {}
    for layers in layers_by_profile(home):
        for entry in entries(layers):
            if str(entry.get("config", "serverName")) == server:
                row = entry.get("id")
                named = [other for other in entries(layers) if row and other.get("id") == row]
                slot = _slot(layers, named or [entry], (server, "disabled"))
                found[slot.path, slot.keys] = replace(slot, row=str(row or ""))
    return list(found.values())


def has_run_0_2(home: Home) -> bool:
    """Whether 0.2 has run here, which renamed some keys. Only a log's format tells."""
    return any(any(folder.glob("*/*/session.v[4-9].*")) for folder in log_folders(home))


def _slot(layers: list[Document], named: list[Entry], keys: Keys) -> RowSlot:
    """The slot that the row's entries (`named`, weakest first) decide. Configs are never merged."""
    for document in layers:
        if not document.is_readable:
            return RowSlot(**asdict(document.slot(keys)))
    setting = [entry for entry in named if entry.get(keys[1]) is not None]
    if not setting and not (named and keys[1] == "disabled"):
        return RowSlot(path=layers[0].path, keys=keys, text=layers[0].text)
    document, at = (setting or named)[-1]
    slot, row_line = document.slot((*at, *keys[1:])), document.line_of(at)
    line = row_line if setting and not slot.line else slot.line
    config = document.get((*at, "config")) if keys[1] == "config" else None
    return RowSlot(**asdict(replace(slot, line=line)), row_line=row_line, config=config)


def _is_web(profile: Path) -> bool:
    bundles = Document(profile / "package.json").get(("dsh", "profile", "bundles"))
    return profile.name in ("web", "desktop") or (
        isinstance(bundles, list) and _WEB_BUNDLE in bundles
    )
