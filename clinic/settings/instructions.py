"""Finding a project's files from its repository's root down, and following `@` imports."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from clinic.checkouts import upwards
from clinic.settings.assets import read_text
from clinic.setups import Home, InstructionFile

_MOST_HOPS = 5
_CODE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]{0,200}\w)")


def from_root_down(project: Path, home: Home) -> list[Path]:
    """A working folder after its parents, from the one with `.git`, or else from below the home."""
    folders = []
    for folder in map(Path, upwards(str(project), str(home.path))):
        folders.append(folder)
        if os.path.exists(folder / ".git"):
            break
    return folders[::-1]


def with_parents(projects: Iterable[Path], home: Home) -> list[Path]:
    return list(dict.fromkeys(f for project in projects for f in from_root_down(project, home)))


def with_imports(files: Iterable[InstructionFile], home: Home) -> list[InstructionFile]:
    """The files, then those of the same repository that they import."""
    found = {(os.path.realpath(file.path), file.project): file for file in files}
    latest = list(found.values())
    for _hop in range(_MOST_HOPS):
        imported = {
            (os.path.realpath(each.path), each.project): each
            for file in latest
            for each in _imports(file, home)
        }
        latest = [file for key, file in imported.items() if found.setdefault(key, file) is file]
    return list(found.values())


def _imports(file: InstructionFile, home: Home) -> Iterator[InstructionFile]:
    root = from_root_down(Path(file.project), home)[0]
    for name in _IMPORT.findall(_CODE.sub("", read_text(Path(file.path), []) or "")):
        path = Path(os.path.normpath(Path(file.path).parent / name))
        # What `package.json` or a source file names is not an instruction.
        is_prose = path.suffix.lower() in ("", ".md", ".mdc", ".txt")
        if is_prose and path.is_relative_to(root) and os.path.isfile(path):
            yield InstructionFile(str(path), file.project)
