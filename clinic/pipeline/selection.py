"""Giving each session its repository, and choosing by `--project` and `--repo`."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from clinic.checkouts import remote_name
from clinic.logs.paths import absolute, is_remote
from clinic.paths import identity
from clinic.pipeline.analysis import SessionAnalysis, SourceAnalysis
from clinic.pipeline.options import Options
from clinic.pipeline.workers import Task
from clinic.repositories import Place, Repositories, is_remote_name

Analysed = list[tuple[Task, SourceAnalysis]]


def with_repositories(analysed: Analysed) -> tuple[Analysed, Repositories]:
    """The analyses with each session's repository. It depends on the disk, so is never cached."""
    places = [_places(source.home, analysis.sessions) for (source, _cut), analysis in analysed]
    repositories = Repositories(place for own in places for place in own)
    placed = []
    for (task, analysis), own in zip(analysed, places, strict=True):
        sessions = [
            replace(session, summary=replace(session.summary, repo=repositories.key(place)))
            for session, place in zip(analysis.sessions, own, strict=True)
        ]
        placed.append((task, replace(analysis, sessions=sessions)))
    return placed, repositories


def _places(home: str, sessions: Sequence[SessionAnalysis]) -> list[Place]:
    is_here = bool(sessions) and not is_remote(home or sessions[0].summary.log)
    summaries = (session.summary for session in sessions)
    return [Place(s.project, home, s.repo, bool(s.branch), is_here) for s in summaries]


class Selection:
    """The working folders that `--project` and `--repo` choose."""

    def __init__(self, options: Options, repositories: Repositories) -> None:
        self._project, self._repo = options.project, options.repo
        self._repositories = repositories
        self._whole = self._topped_by(options.project) if options.project else None
        self._named = self._holding(options.repo) if options.repo else None

    def covers(self, folder: str, repo: str = "") -> bool:
        """Whether work in a folder is chosen. Its repository is looked up unless it is given."""
        if not (self._project or self._repo):
            return True
        repo = repo or self._repositories.key_of_folder(folder)
        return self._is_in_project(folder, repo) and self._is_in_repo(repo)

    def repository_of(self, folder: str, stored: str) -> str:
        """The repository of a session whose log is gone. A stored remote outranks the folder."""
        return stored if is_remote_name(stored) else self._repositories.key_of_folder(folder)

    def _is_in_project(self, folder: str, repo: str) -> bool:
        """Whether a folder is in or below `--project`, which is a folder or the name of one."""
        if not self._project or repo == self._whole:
            return True
        here, name = (_slashed(each) for each in (absolute(self._project), self._project))
        spellings = map(_slashed, (folder, self._repositories.in_main_checkout(folder)))
        return any(path.startswith(here) or name in path for path in spellings)

    def _is_in_repo(self, repo: str) -> bool:
        if not self._repo or repo == self._named:
            return True
        wanted = _slashed(remote_name(self._repo) or self._repo.removesuffix(".git"))
        names = (repo, *self._repositories.roots(repo))
        return any(_slashed(name).endswith(wanted) for name in names)

    def _topped_by(self, typed: str) -> str | None:
        """The repository whose main checkout is this very folder."""
        key = self._holding(typed)
        folder = identity(_folder(typed))
        is_top = identity(self._repositories.top(_folder(typed))) == folder
        is_main = identity(self._repositories.in_main_checkout(_folder(typed))) == folder
        return key if is_top and is_main else None

    def _holding(self, typed: str) -> str | None:
        """The repository that holds a folder, if a path was typed rather than a bare name."""
        is_path = typed.startswith((".", "~")) or "/" in identity(typed)
        return self._repositories.key_of_folder(_folder(typed)) if is_path else None


def _folder(typed: str) -> str:
    """A typed folder in full. One that is not here may be another machine's, and stays as it is."""
    return absolute(typed) if os.path.isdir(os.path.expanduser(typed)) else typed


def _slashed(path: str) -> str:
    return f"/{identity(path).casefold().strip('/')}/"
