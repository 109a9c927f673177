"""E7: searching big files instead of reading them whole."""

from collections.abc import Iterator

from clinic.i18n import _
from clinic.indicators.base import Signal
from clinic.indicators.execution.big_files import BigFile
from clinic.money.changes import AddRequests, ShrinkContent
from clinic.prescriptions.base import Advice, Case, about
from clinic.prescriptions.lines import Line, id_ending, offer_lines, quoted_path
from clinic.report import Withdrawn

_RANGE_CHARS = 8000  # about 200 lines
_MORE_REQUESTS = 2  # a search, and a second range
_MOST_FILES = 5


def name_big_files(case: Case[list[BigFile]]) -> Iterator[Advice | Withdrawn]:
    title = _("Have the agent search your biggest files instead of reading them whole")
    for signal in case.signals:
        files = [file for file in signal.facts if file.is_inside and quoted_path(file.path)][
            :_MOST_FILES
        ]
        if not files:
            reason = _("No instruction file can name these files by their path in a repository.")
            yield case.withdraw(id_ending(case, signal), title, reason)
            continue
        yield from offer_lines(
            case,
            [_big_files_line(signal, files)],
            title=title,
            rationale=_("Every later request of a session pays again for all that it has read."),
            effect=_whole_reads(files),
            risk=_("The agent may miss something in the part that it skips, or not obey."),
        )


def _whole_reads(files: list[BigFile]) -> str:
    facts = {"path": files[0].path, "reads": sum(len(file.reads) for file in files)}
    if len(files) == 1:
        return _("The agent read all of `{path}` {reads} times.", **facts)
    return _(
        "The agent read {files:big file|big files} whole, {reads} times; `{path}` cost the most.",
        files=len(files),
        **facts,
    )


def _big_files_line(signal: Signal, files: list[BigFile]) -> Line:
    reads = [read for file in files for _session, read in file.reads if read.chars > _RANGE_CHARS]
    return Line(
        repo=signal.repo,
        text=_(
            "Search these big files, and read only the lines that you need: {files}.",
            files=", ".join(quoted_path(file.path) for file in files),
        ),
        signals=[signal],
        forecast=about(
            _(
                "each read replayed as a search and two shorter reads of {size} characters in all, "
                "if the agent obeys",
                size=_RANGE_CHARS,
            ),
            ShrinkContent(read.place.part(1 - _RANGE_CHARS / read.chars) for read in reads),
            AddRequests((read.place for read in reads), _MORE_REQUESTS),
        ),
    )
