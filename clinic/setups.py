"""How a harness is set up, in terms that are the same for every harness."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from clinic.locators import locate
from clinic.records import Problem


class Home(Struct, frozen=True):
    """A user's home folder, with the environment variables that apply to it."""

    path: Path
    variables: Mapping[str, str] = {}
    is_here: bool = True
    """False for one in an archive or behind a URL, of which only the layout is asked."""

    def matching(self, pattern: str) -> list[Path]:
        """The paths that match a glob. For a home that is not here, the pattern stands for them."""
        return sorted(self.path.glob(pattern)) if self.is_here else [self.path / pattern]

    def folder(self, variable: str, default: str) -> Path:
        moved = self.variables.get(variable)
        return Path(moved).expanduser().absolute() if moved else self.path / default


class Plugin(Struct, frozen=True):
    """A package of servers and skills. Its files are not the user's to edit."""

    id: str
    name: str
    skills: frozenset[str]
    does_more: bool  # it has servers, hooks or other parts besides


class Asset(Struct, frozen=True, kw_only=True):
    """An MCP server or a skill of the user's own, and the line that declares it."""

    name: str
    path: str
    line: int = 1
    enabled: bool | None = True  # None if that is computed when the harness starts
    project: str = ""  # empty if it applies to all projects
    installed: float = 0
    last_used: float = 0  # as the harness itself keeps count, which outlasts its logs
    plugin: Plugin | None = None  # that it came with

    @property
    def locator(self) -> str:
        return locate(self.path, self.line)


class InstructionFile(Struct, frozen=True):
    path: str
    project: str


class LessonText(InstructionFile, frozen=True):
    """One lesson of the many in a file."""

    id: str
    lines: list[tuple[int, str]]


class Retention(Struct, frozen=True):
    """The setting by which a harness deletes its old logs."""

    setting: str
    days: int
    path: str  # of the file that sets it, or that would


class Setup(Struct, kw_only=True):
    harness: str
    home: str
    servers: list[Asset] = []
    skills: list[Asset] = []
    instructions: list[InstructionFile] = []
    retention: Retention | None = None
    problems: list[Problem] = []
