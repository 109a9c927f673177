"""Installing the plugin through which DSH runs clinic's hook."""

from pathlib import Path

from clinic.adapters.controls import Installation
from clinic.adapters.dsh.patches import PATCH_NAME, Row, compose, dsh_home, layers_by_profile, text
from clinic.adapters.hooks import runs_hook
from clinic.i18n import _
from clinic.settings.documents import Document, lookup
from clinic.settings.edits import Append
from clinic.setups import Home

# DSH loads it from here, so it is upgraded with clinic. If it is gone, DSH only warns.
_FILE = Path(__file__).with_name("lessons.mjs")
_PROVEN = ("0.2.1-rc.2",)


def installation(home: Home | None, command: str, usual_file: str) -> Installation:
    """How to load the plugin in every profile. Without a home, `usual_file` is named."""
    # Without an id, the row cannot clash with one that an earlier installation left.
    patch = {"insert": [{"name": str(_FILE), "config": {"command": command}}]}
    risk = _("It has been tried only in the acp and headless profiles.")
    if home is None:
        return Installation(edit=Append(usual_file, (), patch), proven_on=_PROVEN, risk=risk)
    shared = Document(dsh_home(home) / PATCH_NAME)
    rows = (row for layers in layers_by_profile(home) for row in compose(layers).values())
    return Installation(
        edit=Append(shared.path, (), patch, shared.text),
        proven_on=_PROVEN,
        risk=risk,
        obstacle=shared.slot(()).obstacle,
        installed_in=next((row.origin.document.path for row in rows if _loads_it(row)), ""),
    )


def _loads_it(row: Row) -> bool:
    file = Path(text(row.origin.get("name")))
    command = text(lookup(row.config, ("command",)))
    return file.name == _FILE.name and file.is_file() and runs_hook(command)
