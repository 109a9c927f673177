import os
from collections.abc import Iterator

from clinic.i18n import N_, _
from clinic.indicators.base import Environment, Indicator, Observed, Signal, Verdict
from clinic.indicators.failures import Cause, cause, describe_failure
from clinic.indicators.knowledge.citations import cited_paths, missing_from
from clinic.locators import locate
from clinic.logs.reader import LogReader
from clinic.provenance import as_path
from clinic.records import Outcome, Session, ToolCall
from clinic.report import Confidence, Evidence, Severity
from clinic.setups import InstructionFile, LessonText


class StaleInstructions(Indicator[list[Evidence]], frozen=True):
    """An instruction file (`AGENTS.md`, `CLAUDE.md`) or a lesson cites a project path that does not
    exist.

    Why: the agent trusts its instructions, and goes looking.

    Guards: only projects on this machine, and only unmistakable paths: a folder and a file name
    with the ending of a source file or document, outside code blocks, examples, placeholders, build
    output and sentences about creating or avoiding a file. A path that exists under any folder of
    the project is not stale, nor is one that may be a library's, such as `lodash/fp.js`. Low, or
    medium if a session failed on that path.

    False alarms: a file that exists only on another branch, or only after a build.

    Remedy: correct the path, or remove the line.
    """

    id = "K4"
    title = N_("Stale instructions")
    needs = frozenset()
    is_rated = False
    target = "failure_rate"

    def observe(self, session: Session) -> list[Evidence]:
        """The calls that failed on a missing path."""
        failed = (call for call in session.own(ToolCall) if call.outcome is Outcome.FAILED)
        return [Evidence(c.locator, describe_failure(c)) for c in failed if cause(c) is Cause.PATH]

    def conclude(self, seen: Observed[list[Evidence]], environment: Environment) -> Verdict:
        signals: list[Signal] = []
        read = checked = doubtful = 0
        for file, lines in _texts(environment):
            cited = list(cited_paths(lines))
            claimed = {path: line for line, path, is_claim in reversed(cited) if is_claim}
            read += bool(claimed) or not isinstance(file, LessonText)
            checked += len(claimed)
            doubtful += sum(not is_claim for _line, _path, is_claim in cited)
            signals += [
                self._signal(file, path, claimed[path], len(claimed), seen)
                for path in sorted(missing_from(file.project, claimed))
            ]
        projects = {session.project for session, _failures in seen}
        covered = {file.project for setup in environment.setups for file in setup.instructions}
        if not read:
            reason = _(
                "No instruction file could be read on this machine for "
                "{projects:project|projects}.",
                projects=len(projects),
            )
            return Verdict(judged=False, reason=reason)
        return Verdict(
            signals=signals,
            reason=_(
                "Checked {paths:path|paths} cited in "
                "{files:instruction file or lesson|instruction files or lessons}; none is missing.",
                paths=checked,
                files=read,
            ),
            set_aside={
                _("paths in examples, code blocks or build output"): doubtful,
                _("projects without an instruction file on this machine"): len(projects - covered),
            },
        )

    def _signal(
        self,
        file: InstructionFile,
        path: str,
        line: int,
        cited: int,
        seen: Observed[list[Evidence]],
    ) -> Signal:
        spellings = (path, "/".join(path.split("/")[-3:]))
        failures = [
            (session, failure)
            for session, missed in seen
            if session.project == file.project
            for failure in missed
            if any(spelling in failure.note for spelling in spellings)
        ]
        signal = self.signal(
            [session for session, _failure in failures],
            key=(file.id if isinstance(file, LessonText) else file.path, path),
            subject=as_path(path),
            severity=Severity.MEDIUM if failures else Severity.LOW,
            confidence=Confidence.HIGH if failures else Confidence.MEDIUM,
            summary=_(
                "{file} cites {path}, which does not exist (of {cited:path|paths} cited); "
                "{count:call|calls} failed on it.",
                file=os.path.basename(file.path),
                path=as_path(path),
                cited=cited,
                count=len(failures),
            ),
            caveat=_("It may exist on another branch, or only after a build."),
            evidence=[
                Evidence(locate(file.path, line), _("cited here")),
                *(failure for _session, failure in failures),
            ],
        )
        signal.project = file.project
        return signal


def _texts(environment: Environment) -> Iterator[tuple[InstructionFile, list[tuple[int, str]]]]:
    """Each instruction file that can be read, and each lesson, with its numbered lines."""
    files = dict.fromkeys(file for setup in environment.setups for file in setup.instructions)
    for file in {os.path.realpath(file.path): file for file in reversed(files)}.values():
        reader = LogReader()
        lines = [(n, line.decode(errors="replace")) for n, line in reader.lines(file.path)]
        if lines or not reader.problems:
            yield file, lines
    yield from ((lesson, lesson.lines) for lesson in environment.lessons)
