"""Reading the logs and the history, which is all that a view without findings needs."""

from msgspec import Struct

from clinic.lessons.book import LessonBook, consult
from clinic.pipeline.analysis import AnalysisSettings, SessionAnalysis
from clinic.pipeline.config import Config, load_config
from clinic.pipeline.discover import discover
from clinic.pipeline.history import History
from clinic.pipeline.options import Options
from clinic.pipeline.prompts import PromptMemory
from clinic.pipeline.selection import Analysed, Selection, with_repositories
from clinic.pipeline.sources import Analyses, Progress
from clinic.records import Problem
from clinic.report import Searched
from clinic.repositories import Repositories


class Logs(Struct, frozen=True, kw_only=True):
    config: Config
    searched: list[Searched]
    memory: PromptMemory
    book: LessonBook
    analyses: Analyses
    analysed: Analysed
    """The sources that touch the period, whichever folders they worked in."""
    repositories: Repositories
    selection: Selection
    sessions: list[SessionAnalysis]
    """Those that the options choose."""
    history: History
    problems: set[Problem]


def read_logs(options: Options, progress: Progress | None = None) -> Logs:
    config = load_config(options)
    found = discover(options)
    memory = PromptMemory(options)
    book = LessonBook() if options.isolated else consult()
    untied = tuple(lesson for lesson in book.lessons if lesson.anchors and not lesson.findings)
    settings = AnalysisSettings(config, memory.salt, options.language, untied)
    analyses = Analyses(found.sources, settings, options, progress)
    analysed, repositories = with_repositories(analyses.within(options.since, options.until))
    selection = Selection(options, repositories)
    sessions = [
        session
        for _task, analysis in analysed
        for session in analysis.sessions
        if selection.covers(session.summary.project, session.summary.repo)
    ]
    history = History(options, analysed, selection, analyses.session_ids())
    problems = {*found.problems, *history.problems}
    return Logs(
        config=config,
        searched=found.searched,
        memory=memory,
        book=book,
        analyses=analyses,
        analysed=analysed,
        repositories=repositories,
        selection=selection,
        sessions=sessions,
        history=history,
        problems=problems.union(*(analysis.problems for _task, analysis in analysed)),
    )
