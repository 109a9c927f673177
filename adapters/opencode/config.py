"""opencode's settings files, weakest first, and the permission rules in them."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from clinic.settings.documents import Document
from clinic.settings.instructions import from_root_down
from clinic.setups import Home

_NAMES = ("opencode.json", "opencode.jsonc")


def config_folder(home: Home) -> Path:
    return home.folder("XDG_CONFIG_HOME", ".config") / "opencode"


def extra_folders(home: Home) -> list[Path]:
    is_set = home.variables.get("OPENCODE_CONFIG_DIR")
    return [home.folder("OPENCODE_CONFIG_DIR", "")] if is_set else []


def user_files(home: Home) -> list[Document]:
    paths = [config_folder(home) / name for name in ("config.json", *_NAMES)]
    if home.variables.get("OPENCODE_CONFIG"):
        paths.append(home.folder("OPENCODE_CONFIG", ""))
    return _existing(paths)


def project_files(home: Home, project: Path) -> list[Document]:
    folders = from_root_down(project, home)
    folders += [folder / ".opencode" for folder in folders]
    return _existing(folder / name for folder in folders for name in _NAMES)


def overriding_files(home: Home) -> list[Document]:
    """The user's files that outrank a project's."""
    return _existing(folder / name for folder in extra_folders(home) for name in _NAMES)


def _existing(paths: Iterable[Path]) -> list[Document]:
    documents = (Document(path, has_comments=True) for path in dict.fromkeys(paths))
    return [document for document in documents if document.text or document.problems]


class Rule(NamedTuple):
    action: str
    resource: str
    effect: str

    def matches(self, action: str, resource: str) -> bool:
        return _matches(self.action, action) and _matches(self.resource, resource)


def rules_in(settings: Any) -> Iterator[Rule]:
    """Yield the rules of 1.x's `permission`, and of 2.x's `permissions`, where bash is `shell`."""
    if not isinstance(settings, dict):
        return
    for action, by_resource in as_table(settings.get("permission")).items():
        for resource, effect in as_table(by_resource).items():
            yield Rule(action, resource, str(effect))
    listed = settings.get("permissions")
    for rule in listed if isinstance(listed, list) else ():
        if isinstance(rule, dict):
            action, resource, effect = (str(rule.get(key)) for key in Rule._fields)
            yield Rule("bash" if action == "shell" else action, resource, effect)


def effect_of(rules: Iterable[Rule], action: str, resource: str) -> str:
    """The last rule that matches decides. Empty if none does."""
    return ["", *(rule.effect for rule in rules if rule.matches(action, resource))][-1]


def as_table(value: Any) -> dict[str, Any]:
    """A bare effect stands for `{"*": effect}`."""
    return {"*": value} if isinstance(value, str) else value if isinstance(value, dict) else {}


def _matches(pattern: str, text: str) -> bool:
    """Only `*` and `?` are special, and `git push *` also matches a bare `git push`."""
    literal = pattern.replace("[", "[[]")
    return fnmatchcase(text, literal) or (
        literal.endswith(" *") and fnmatchcase(text, literal[:-2])
    )
