"""Reading all that a run covers, up to the point where indicators can conclude."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from clinic.adapters import ADAPTERS
from clinic.indicators.base import Environment
from clinic.lessons.entries import Lesson
from clinic.logs.files import unreadable
from clinic.pipeline.analysis import SessionAnalysis
from clinic.pipeline.conclude import Conclusion, conclude
from clinic.pipeline.config import Config
from clinic.pipeline.discover import chosen_adapters
from clinic.pipeline.history import History
from clinic.pipeline.logs import read_logs
from clinic.pipeline.options import Options
from clinic.pipeline.overlaps import with_repeats_marked
from clinic.pipeline.prompts import MarksByHome
from clinic.pipeline.selection import Analysed
from clinic.pipeline.sources import Analyses, Progress
from clinic.pipeline.workers import Task
from clinic.records import Problem
from clinic.report import Searched
from clinic.repositories import Repositories
from clinic.settings.assets import local_projects, read_text
from clinic.setups import Setup


class Inputs(Struct, frozen=True, kw_only=True):
    options: Options
    config: Config
    searched: list[Searched]
    analyses: Analyses
    analysed: Analysed
    sessions: list[SessionAnalysis]
    environment: Environment
    lessons: list[Lesson]
    history: History
    unsaved_prompts: MarksByHome
    problems: list[Problem]
    unfinished_logs: int

    @property
    def tasks(self) -> list[Task]:
        """What `load_sessions` takes to give the records behind `sessions` again."""
        return [task for task, _analysis in self.analysed]

    def conclude(self, ids: Iterable[str], dismissed: Mapping[str, str] = {}) -> list[Conclusion]:
        indicators = (self.config.indicators[id_] for id_ in ids)
        return with_repeats_marked(
            [conclude(each, self.sessions, self.environment, dismissed) for each in indicators]
        )


def read_inputs(options: Options, progress: Progress | None = None) -> Inputs:
    logs = read_logs(options, progress)
    sessions, repositories, selection = logs.sessions, logs.repositories, logs.selection
    memory, book, history = logs.memory, logs.book, logs.history
    prompts, unsaved_prompts = memory.recall(sessions, selection)
    setups, unread_setups, setup_problems = _read_setups(options, sessions, repositories)
    environment = Environment(
        now=min(options.now, options.until or options.now).timestamp(),
        zone=options.zone,
        titles={name: adapter.title for name, adapter in ADAPTERS.items()},
        lessons=[text for text in book.texts() if selection.covers(text.project)],
        partial=bool(options.project or options.repo or options.paths),
        repositories=repositories,
        since=options.since.timestamp() if options.since else None,
        total_usd=sum(session.summary.cost_usd for session in sessions),
        setups=setups,
        unread_setups=unread_setups,
        prompts=prompts,
        past_uses=history.uses(),
    )
    problems = {*logs.problems, *memory.problems, *book.problems, *setup_problems}
    return Inputs(
        options=options,
        config=logs.config,
        searched=logs.searched,
        analyses=logs.analyses,
        analysed=logs.analysed,
        sessions=sessions,
        environment=environment,
        lessons=book.lessons,
        history=history,
        unsaved_prompts=unsaved_prompts,
        problems=sorted(problems),
        unfinished_logs=sum(analysis.unfinished for _task, analysis in logs.analysed),
    )


def _read_setups(
    options: Options, sessions: list[SessionAnalysis], repositories: Repositories
) -> tuple[list[Setup], list[Setup], list[Problem]]:
    """The set-ups of the harnesses that were read, of those that were left out, and problems."""
    setups, unread, problems = [], [], []
    projects: dict[tuple[str, str], set[str]] = {}
    for session in sessions:
        summary = session.summary
        projects.setdefault((summary.home, summary.harness), set()).add(summary.project)
    projects = {key: {_lasting(f, repositories) for f in own} for key, own in projects.items()}
    chosen = chosen_adapters(options)
    for home in options.resolved_homes():
        for adapter in ADAPTERS.values():
            if adapter.read_setup is None:
                continue
            try:
                if worked_in := projects.get((str(home.path), adapter.name)):
                    setups.append(adapter.read_setup(home, sorted(worked_in)))
                elif adapter not in chosen and any(map(os.path.isdir, adapter.log_folders(home))):
                    everywhere = sorted(set().union(*projects.values()))
                    unread.append(adapter.read_setup(home, everywhere))
            except OSError as error:  # without a set-up, what needs one is not judged
                problems.append(unreadable(error.filename or str(home.path), error))
    for path in {file.path for setup in setups for file in setup.instructions}:
        read_text(Path(path), problems)  # for its faults alone, which K4 cannot report
    return setups, unread, problems + [problem for setup in setups for problem in setup.problems]


def _lasting(folder: str, repositories: Repositories) -> str:
    """A folder in the main checkout, if that is here: a worktree's files go when it does."""
    main = repositories.in_main_checkout(folder)
    return main if local_projects([main]) else folder
