"""What clinic asks of a harness."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from clinic.logs.files import File
from clinic.logs.reader import LogReader
from clinic.records import Session
from clinic.setups import Home, Setup


@dataclass(frozen=True, kw_only=True)
class Adapter:
    name: str
    """As in `--harness` and in JSON."""

    title: str
    """As people write it."""

    log_folders: Callable[[Home], list[Path]]
    """Where the harness keeps its logs, whether or not those folders exist."""

    is_log: Callable[[str], bool]
    """Whether a file in those folders is, by its path, a log or a part of one."""

    recognises: Callable[[Mapping[str, object]], bool]
    """Whether one of a file's first rows shows that this harness wrote it."""

    group: Callable[[Sequence[File]], Iterable[Sequence[File]]]
    """Put together the files that must be parsed together, and drop superseded ones."""

    parser: str
    """The module that has a `parse` like the one below. A report from the cache imports none."""

    read_setup: Callable[[Home, Sequence[str]], Setup]
    """Read the settings of a home, and of those of its projects that are on this machine."""

    def parse(self, paths: Sequence[str], reader: LogReader) -> list[Session]:
        """Read the sessions in one group of files."""
        sessions: list[Session] = import_module(self.parser).parse(paths, reader)
        return sessions
