"""Finding a project's files from its repository's root down, and following `@` imports."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from clinic.checkouts import upwards
from clinic.settings.assets import read_text
from clinic.setups import Home, InstructionFile

_MOST_HOPS = 5
_CODE = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1|`[^`\n]*`", re.DOTALL | re.MULTILINE)
_IMPORT = re.compile(r"(?<!\S)@((?:~/)?[\w./-]{0,200}\w)")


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
    """The files, then those that they import from the same repository or by `@~/`."""
    found = {(os.path.realpath(file.path), file.project): file for file in files}
    given = latest = list(found.values())
    for _hop in range(_MOST_HOPS):
        imported = {
            (os.path.realpath(each.path), each.project): each
            for file in latest
            for each in _imports(file, home)
        }
        latest = [file for key, file in imported.items() if found.setdefault(key, file) is file]
    # A file in the home that several projects import may be right for any one of them.
    importers = Counter(path for path, _project in found)
    return [
        file
        for (path, _project), file in found.items()
        if importers[path] == 1
        or file in given
        or _is_in_repository(Path(file.path), file.project, home)
    ]


def _imports(file: InstructionFile, home: Home) -> Iterator[InstructionFile]:
    for name in _IMPORT.findall(_CODE.sub("", read_text(Path(file.path), []) or "")):
        in_home = name.startswith("~/")
        folder = home.path if in_home else Path(file.path).parent
        path = Path(os.path.normpath(folder / name.removeprefix("~/")))
        # What `package.json` or a source file names is not an instruction.
        is_prose = path.suffix.lower() in ("", ".md", ".mdc", ".txt")
        is_personal = in_home and path.suffix.lower() == ".md" and path.is_relative_to(home.path)
        is_shared = is_prose and _is_in_repository(path, file.project, home)
        if (is_personal or is_shared) and os.path.isfile(path):
            yield InstructionFile(str(path), file.project)


def _is_in_repository(path: Path, project: str, home: Home) -> bool:
    return path.is_relative_to(from_root_down(Path(project), home)[0])
