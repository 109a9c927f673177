"""Settings files, skill folders and instruction files, which all harnesses lay out alike."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from clinic.i18n import _
from clinic.logs.files import open_binary, unreadable
from clinic.records import Problem
from clinic.setups import Asset, Home, InstructionFile

MAX_SETTINGS_BYTES = 64 << 20

FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
# Front matter is often not valid YAML, and harnesses accept it all the same.
_SCALAR = re.compile(r"""^([\w-]+):[ \t]*["']?([^"'#\r\n]*)""", re.MULTILINE)


def read_text(path: Path, problems: list[Problem]) -> str | None:
    """The text of a settings file, line ends untouched; None if it is absent or unreadable."""
    try:
        with open_binary(str(path)) as file:
            data = file.read(MAX_SETTINGS_BYTES + 1)
        if len(data) <= MAX_SETTINGS_BYTES:
            return data.decode("utf-8-sig")
        reason = _("larger than {size} MiB", size=MAX_SETTINGS_BYTES >> 20)
        problems.append(Problem(str(path), reason))
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        problems.append(unreadable(str(path), error))
    except UnicodeDecodeError:
        is_wide = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        reason = _("it is UTF-16 text; save it as UTF-8") if is_wide else _("not UTF-8 text")
        problems.append(Problem(str(path), reason))
    return None


def local_projects(projects: Iterable[str]) -> list[Path]:
    """The logged working directories that are on this machine."""
    # A log must not make clinic reach for a network share.
    local = (p for p in projects if os.path.isabs(p) and not p.startswith(("//", "\\\\")))
    return [Path(project) for project in local if os.path.isdir(project)]


def read_skills(
    home: Home,
    folders: Iterable[tuple[Path, str]],
    problems: list[Problem],
    patterns: Sequence[str] = ("*/SKILL.md",),
) -> list[Asset]:
    """The skills in some folders, each given with the project it belongs to, or ""."""
    if replacement := home.variables.get("AGENT_CLINIC_SKILL_DIRS"):
        folders = [
            (Path(p).expanduser().absolute(), "") for p in replacement.split(os.pathsep) if p
        ]
    skills: dict[Path, Asset] = {}
    for folder, project in folders:
        for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
            if path not in skills and (text := read_text(path, problems)) is not None:
                header = front_matter(text)
                own_name = path.parent.name if path.name == "SKILL.md" else path.stem
                if header or path.name == "SKILL.md":
                    skills[path] = skill_at(path, header.get("name") or own_name, header, project)
    return list(skills.values())


def skill_at(path: Path, name: str, header: dict[str, str], project: str) -> Asset:
    """The skill in a file whose front matter is `header`."""
    enabled = header.get("disable-model-invocation", "").lower() != "true"
    installed = path.stat().st_mtime
    return Asset(name=name, path=str(path), enabled=enabled, project=project, installed=installed)


def front_matter(text: str) -> dict[str, str]:
    block = FRONT_MATTER.match(text)
    return {key: value.strip() for key, value in _SCALAR.findall(block[1])} if block else {}


def instruction_files(projects: Iterable[Path], names: Sequence[str]) -> Iterator[InstructionFile]:
    for project in projects:
        for name in names:
            if os.path.isfile(project / name):
                yield InstructionFile(str(project / name), str(project))
