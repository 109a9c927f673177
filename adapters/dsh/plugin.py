"""Installing the plugin through which DSH runs clinic's hook.

The plugin is copied into DSH's own folder. Loaded from clinic's, it would go when clinic does, and
DSH 0.1 does not start if a plugin's file is missing.
"""

import json
import re
from contextlib import suppress
from importlib.resources import files

from clinic.adapters.controls import Installation
from clinic.adapters.dsh.patches import PATCH_NAME, compose, dsh_home, layers_by_profile
from clinic.adapters.hooks import runs_hook
from clinic.i18n import _
from clinic.settings.assets import read_text
from clinic.settings.documents import Document
from clinic.settings.edits import Append, Edit, Write
from clinic.setups import Home

_ID = "clinic-lessons"
_FILE = f"{_ID}.mjs"
_ROW = {"id": _ID, "name": f"./{_FILE}"}
_COMMAND = re.compile(r'(?m)(?<=^const COMMAND = )".*"')


def installation(home: Home | None, command: str, proven_on: tuple[str, ...]) -> Installation:
    """How to load the plugin in every profile. Without a home, the usual files are named."""
    folder = dsh_home(home) if home else None
    patch = Document(folder / PATCH_NAME) if folder else None
    present = (folder and read_text(folder / _FILE, [])) or ""
    path = str(folder / _FILE) if folder else f"~/.dsh/{_FILE}"
    profiles = [compose(layers) for layers in layers_by_profile(home)] if home else []
    rows = [profile[_ID] for profile in profiles if _ID in profile]
    edits: list[Edit] = [Write(path, (), _source(command))]
    obstacle = patch.slot(()).obstacle if patch else ""
    if rows and all(row.disabled for row in rows):
        obstacle = _("{path} disables {row}.", path=rows[0].origin.document.path, row=_ID)
    row = Append(patch.path if patch else f"~/.dsh/{PATCH_NAME}", (), {"insert": [_ROW]})
    return Installation(
        edits=edits if rows else [*edits, row],
        proven_on=proven_on,
        risk=_("It has been tried only in the acp and headless profiles."),
        obstacle=obstacle,
        installed_in=path if rows and _is_current(present) else "",
    )


def _source(command: str) -> str:
    template = (files(__package__) / "lessons.mjs").read_text(encoding="utf-8")
    return _COMMAND.sub(lambda _match: json.dumps(command), template)


def _is_current(source: str) -> bool:
    """Whether it is this release's plugin, with a command that still works."""
    with suppress(ValueError):
        if found := _COMMAND.search(source):
            command = json.loads(found[0])
            return runs_hook(command) and source.splitlines() == _source(command).splitlines()
    return False
