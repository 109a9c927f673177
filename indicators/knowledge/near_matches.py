"""What a folder holds, and which file a wrong path most likely means."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice

from clinic.paths import resolve

GENERATED = frozenset(
    """.git .next .venv venv node_modules vendor build dist out target tmp
    coverage""".split()  # noqa: SIM905
)
_MOST_FOLDERS = 20_000
_ALIKE = 0.9
_TWIN_ENDINGS = ("ya?ml", "[cm]?[jt]sx?", "json[c5]?", "mdx?|rst", "s?css", "kts?", "cc|cpp")
_EVERYDAY_NAME = re.compile(
    r"(?:index|main|mod|lib|__init__|readme|utils?|types?|config|package|page|route|skill)\.",
    re.IGNORECASE,
)


class Tree:
    """The files under a folder. It is walked at most once, and only if a path is not found."""

    def __init__(self, root: str) -> None:
        self._root = root

    def holds(self, path: str, folder: str) -> bool | None:
        """Whether a path exists from `folder`, above it or anywhere in the tree.

        None if the tree is too large to tell.
        """
        start = os.path.join(folder, "")
        while start != (start := os.path.dirname(start)):
            if os.path.lexists(os.path.join(start, path)):
                return True
        if self._by_name is None:
            return None
        return any(file.endswith(f"/{path}") for file in self._named(posixpath.basename(path)))

    def has_folder(self, name: str) -> bool:
        return any(os.path.isdir(each) for each in self._named(name))

    def nearest(self, path: str) -> str:
        """The file that a full path most likely means, or else nothing."""
        folder, name = posixpath.split(path)
        try:
            siblings = [posixpath.join(folder, each) for each in os.listdir(folder)]
        except OSError:
            siblings = []
        return nearest(path, [*siblings, *self._named(name)])

    def _named(self, name: str) -> list[str]:
        return (self._by_name or {}).get(name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[str]] | None:
        entries = defaultdict(list)
        walk = os.walk(self._root)
        for folder, subfolders, files in islice(walk, _MOST_FOLDERS):
            # A worktree inside the checkout is a second copy of every file.
            subfolders[:] = [n for n in subfolders if n not in GENERATED and "worktrees" not in n]
            plain = resolve(folder)
            for name in (*subfolders, *files):
                entries[name].append(f"{plain}/{name}")
        return None if next(walk, None) else entries


def nearest(missing: str, files: Iterable[str]) -> str:
    """The one file that is the missing one respelled or moved; empty if none is, or several."""
    folder, name = posixpath.split(missing)
    others = {posixpath.split(file) for file in files if file != missing}
    respelled = [each for each in others if each[0] == folder and _is_respelled(name, each[1])]
    moved = [each for each in others if each[1] == name and not _EVERYDAY_NAME.match(name)]
    found = respelled or moved
    return posixpath.join(*found[0]) if len(found) == 1 else ""


def _is_respelled(name: str, other: str) -> bool:
    (stem, ending), (other_stem, other_ending) = map(_plain, (name, other))
    if stem == other_stem:
        twins = (kind for kind in _TWIN_ENDINGS if re.fullmatch(kind, ending))
        return ending == other_ending or any(re.fullmatch(kind, other_ending) for kind in twins)
    same_numbers = re.findall(r"\d+", stem) == re.findall(r"\d+", other_stem)
    is_alike = SequenceMatcher(None, stem, other_stem).ratio() >= _ALIKE
    return ending == other_ending and same_numbers and is_alike


def _plain(name: str) -> tuple[str, str]:
    stem, _dot, ending = name.casefold().rpartition(".")
    return re.sub(r"^\.|[_-]", "", stem), ending
