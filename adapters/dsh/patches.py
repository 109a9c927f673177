"""DSH's settings: layers of YAML patches over a list of plugin rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from clinic.adapters.assets import read_text
from clinic.i18n import _
from clinic.records import Problem
from clinic.setups import Home

if TYPE_CHECKING:
    from ruamel.yaml.nodes import Node

PATCH_NAME = "cordis.patch.yml"
_COMPUTED = "tag:yaml.org,2002:js"


class Row(Struct):
    """A plugin row as the user's patches leave it. Values stay YAML nodes, and nothing is run."""

    id: str
    path: str
    line: int
    plugin: str = ""
    disabled: bool | None = False  # None if it is a `!!js` expression
    config: dict[str, "Node"] = field(default_factory=dict)


def dsh_home(home: Home) -> Path:
    return home.folder("DSH_HOME", ".dsh")


def layers_by_profile(home: Home) -> list[list[Path]]:
    """For each profile, its patch files in the order in which they apply."""
    root = dsh_home(home)
    if replacement := home.variables.get("AGENT_CLINIC_PROFILE_PATCH"):
        profiles = [Path(replacement).expanduser().absolute()]
    else:
        profiles = sorted(root.glob(f"profiles/*/{PATCH_NAME}"))
    return [[profile, root / PATCH_NAME] for profile in profiles] or [[root / PATCH_NAME]]


def compose(layers: list[Path], problems: list[Problem]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for path in layers:
        for node, inserted in _entries(path, problems):
            fields = mapping(node)
            line = node.start_mark.line + 1
            row_id = scalar(fields.get("id")) or f"{path}:{line}"
            if inserted or row_id not in rows:
                rows[row_id] = Row(row_id, str(path), line, scalar(fields.get("name")) or "")
            row = rows[row_id]
            if "disabled" in fields:
                value = scalar(fields["disabled"])
                row.disabled = None if value is None else value.lower() == "true"
            if "config" in fields:
                row.config = mapping(fields["config"])  # replaced whole, never merged
    return rows


def mapping(node: "Node | None") -> dict[str, "Node"]:
    if node is None or node.id != "mapping":  # type: ignore[attr-defined]
        return {}
    return {key.value: value for key, value in node.value if isinstance(key.value, str)}


def sequence(node: "Node | None") -> list["Node"]:
    return node.value if node is not None and node.id == "sequence" else []  # type: ignore[attr-defined]


def scalar(node: "Node | None") -> str | None:
    """The text of a plain value; None if it is absent, a collection or computed."""
    if node is None or node.tag == _COMPUTED or not isinstance(node.value, str):
        return None
    return node.value


def _entries(path: Path, problems: list[Problem]) -> Iterator[tuple["Node", bool]]:
    """Each row that a patch file names, and whether it inserts that row."""
    if (text := read_text(path, problems)) is None:
        return
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        document = YAML().compose(text)
    except (YAMLError, RecursionError) as error:
        # The parser's own message quotes the file, which may hold secrets.
        mark = getattr(error, "problem_mark", None)
        reason = _("not valid YAML, near line {line}", line=mark.line + 1 if mark else 1)
        problems.append(Problem(str(path), reason))
        return
    if document is not None and document.id != "sequence":
        problems.append(Problem(str(path), _("not a YAML list of patches")))
    for entry in sequence(document):
        if inserted := mapping(entry).get("insert"):
            yield from ((row, True) for row in sequence(inserted))
        else:
            yield entry, False
