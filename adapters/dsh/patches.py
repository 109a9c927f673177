"""DSH's settings: layers of YAML patches over a list of plugin rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from clinic.i18n import _
from clinic.records import Problem
from clinic.settings.documents import Computed, Document, Keys
from clinic.setups import Home

PATCH_NAME = "cordis.patch.yml"


class Entry(NamedTuple):
    """A place in a patch file that inserts a row, or changes one."""

    document: Document
    at: Keys

    def get(self, *keys: str | int) -> Any:
        return self.document.get((*self.at, *keys))

    @property
    def line(self) -> int:
        return self.document.line_of(self.at)


class Row(Struct):
    """A plugin row as the user's patches leave it."""

    id: str
    origin: Entry
    disabled: bool | None = False  # None if it is a `!!js` expression
    config: Any = None


def dsh_home(home: Home) -> Path:
    return home.folder("DSH_HOME", ".dsh")


def layers_by_profile(home: Home) -> list[list[Document]]:
    """For each profile, its patch files in the order in which they apply."""
    root = dsh_home(home)
    if replacement := home.variables.get("AGENT_CLINIC_PROFILE_PATCH"):
        paths = [Path(replacement).expanduser().absolute()]
    else:
        paths = sorted(root.glob(f"profiles/*/{PATCH_NAME}"))
    shared = Document(root / PATCH_NAME)
    return [[Document(path), shared] for path in paths] or [[shared]]


def problems_of(patch: Document) -> list[Problem]:
    if isinstance(patch.data, list | None):
        return patch.problems
    return [Problem(patch.path, _("not a YAML list of patches"))]


def entries(layers: Sequence[Document]) -> Iterator[Entry]:
    """The places in these files that insert or change a row, weakest first."""
    for document in layers:
        for index in range(len(document.data) if isinstance(document.data, list) else 0):
            if isinstance(inserted := document.get((index, "insert")), list):
                yield from (Entry(document, (index, "insert", n)) for n in range(len(inserted)))
            else:
                yield Entry(document, (index,))


def compose(layers: Sequence[Document]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for entry in entries(layers):
        if not isinstance(fields := entry.get(), dict):
            continue
        row_id = text(fields.get("id")) or f"{entry.document.path}:{entry.line}"
        if "insert" in entry.at or row_id not in rows:
            rows[row_id] = Row(row_id, entry)
        row = rows[row_id]
        if "disabled" in fields:
            switch = fields["disabled"]
            row.disabled = None if isinstance(switch, Computed) else text(switch).lower() == "true"
        if "config" in fields:
            row.config = fields["config"]  # replaced whole, never merged
    return rows


def text(value: object) -> str:
    """The value as text; empty if it is absent, a collection or computed."""
    return str(value) if isinstance(value, str | int | float) else ""
