"""What clinic asks of a harness."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from clinic.logs.reader import LogReader
from clinic.logs.storage import Storage
from clinic.records import Session
from clinic.setups import Home, Setup

if TYPE_CHECKING:
    from clinic.adapters.controls import Controls


@dataclass(frozen=True, kw_only=True)
class Adapter:
    name: str
    """The harness's name in `--harness` and in JSON."""

    title: str
    """The harness's name as people write it."""

    storage: Storage

    parser: str
    """The module that has a `parse` like the one below. A report from the cache imports none."""

    headless_parser: str = ""
    """Likewise for its `HeadlessOutput`, if that is among its formats."""

    log_folders: Callable[[Home], list[Path]] = lambda home: []
    """Where the harness keeps its logs: folders or single files, whether or not they exist."""

    read_setup: Callable[[Home, Sequence[str]], Setup] | None = None
    """Read the settings of a home, and of those of its projects that are on this machine."""

    controls: str = "clinic.adapters.controls:Controls"
    """Its subclass of `Controls`, as `module:class`. By default it has no setting for any goal."""

    home_folder: str = ""
    """Its folder in a home, as users know it."""

    public_names: tuple[str, ...] = ()
    """Its own names for files and folders, in lower case, which an anonymized report may keep."""

    def is_in(self, home: Home) -> bool:
        """Whether the harness has left its folder or its logs in a home."""
        own = [home.path / self.home_folder] if self.home_folder else []
        return any(folder.exists() for folder in (*own, *self.log_folders(home)))

    def load_controls(self) -> "type[Controls]":
        controls: type[Controls] = resolve_name(self.controls)
        return controls

    def parse(self, paths: Sequence[str], reader: LogReader) -> list[Session]:
        """Read the sessions in one group of units."""
        sessions: list[Session] = import_module(self.parser).parse(paths, reader)
        return sessions

    def parse_headless(self, paths: Sequence[str], reader: LogReader) -> list[Session]:
        """Read the sessions in files of headless output, which may be in any order."""
        sessions: list[Session] = import_module(self.headless_parser).parse(paths, reader)
        return sessions
