import posixpath
import re
from collections import Counter

from msgspec import Struct

from clinic import shell
from clinic.i18n import N_, _, all_of
from clinic.indicators.base import (
    Count,
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    add_counts,
    count_families,
    group_by,
)
from clinic.indicators.costs import carrying_cost, severity_of
from clinic.indicators.execution.outputs import outputs
from clinic.indicators.wording import too_few_sessions
from clinic.money.bill import Place, PricedSession
from clinic.paths import below, last_name, resolve
from clinic.records import Kind, LogFeature, Outcome, ToolCall
from clinic.report import Evidence, SessionSummary
from clinic.repositories import Repositories

_INSTRUCTIONS = frozenset({"SKILL.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"})
_PRINTERS = frozenset({"cat", "nl", "bat", "get-content", "gc"})
_PLAIN_OPTIONS = frozenset({"--", "-n", "-b", "-ba", "-p", "-raw", "-path", "-literalpath"})
_ONE_FILE = re.compile(r"[^-*?{$][^*?{$]*")
_MOST_NAMED = 3


class WholeRead(Struct, array_like=True):
    path: str
    locator: str
    chars: int
    usd: float
    place: Place


class WholeReads(Struct, array_like=True):
    reads: list[WholeRead]
    set_aside: dict[str, int]


class BigFile(Struct):
    path: str  # from the top of the repository, unless it lies outside
    sessions: int
    reads: list[tuple[SessionSummary, WholeRead]]

    @property
    def is_inside(self) -> bool:
        return self.path != self.reads[0][1].path

    @property
    def usd(self) -> float:
        return sum(read.usd for _session, read in self.reads)


class BigFiles(Indicator[WholeReads | None, list[BigFile]], frozen=True):
    """One file is read whole, at over `min_chars` characters, in at least `min_sessions` sessions.

    Why: the agent seldom needs more than a part, yet every later request of the session pays for
    all of it again. One line that names the files helps every session in the repository.

    Guards: a read counts if it asked for no range, or if a shell command did nothing but print that
    one file. It counts even if the file is then edited. Skills and instruction files are meant to
    be read whole. A session and its subagents count as one, and so do a file's copies in worktrees.
    A read in a code cell with other calls does not count, as its own length is not known. There is
    one finding for each repository.

    False alarms: a specification that each session does need in full.

    Remedy: name the files in the instruction file, so that the agent searches them and reads
    ranges; or split them.
    """

    id = "E7"
    title = N_("Big files read whole")
    headline = N_("{agent} reads the same big files whole in many sessions")
    needs = frozenset({LogFeature.CALLS})
    is_pooled = True
    precedence = 1

    min_chars: Count = 20_000
    min_sessions: Count = 3

    def observe(self, session: PricedSession) -> WholeReads | None:
        bill = session.bill
        if not session.own(ToolCall):
            return None
        reads, set_aside = [], Counter[str]()
        for output in outputs(session):
            call = output.main
            if call.chars <= self.min_chars or not (file := _read_whole(call)):
                continue
            if len(output.calls) > 1:
                set_aside[_("reads that share one result with other calls")] += 1
                continue
            if last_name(file) in _INSTRUCTIONS:
                set_aside[_("reads of skills and instruction files")] += 1
                continue
            path, usd = resolve(session.project, call.cwd, file), bill.carried_usd(call)
            reads.append(WholeRead(path, call.locator, call.chars, usd, bill.place(call)))
        return WholeReads(reads, set_aside)

    def conclude(
        self, seen: Observed[WholeReads | None], environment: Environment
    ) -> Verdict[list[BigFile]]:
        active = [(session, observed) for session, observed in seen if observed]
        if (sessions := count_families(active)) < self.min_sessions:
            return Verdict(judged=False, reason=too_few_sessions(sessions, self.min_sessions))
        reads = [(session, read) for session, observed in active for read in observed.reads]
        total_usd = sum(session.cost_usd for session, _observed in seen)
        signals, peak = [], 0
        for own in group_by(reads, lambda pair: pair[0].repo).values():
            by_path = group_by(own, lambda pair: _path_in_repo(*pair, environment.repositories))
            files = [BigFile(path, count_families(each), each) for path, each in by_path.items()]
            peak = max(peak, *(file.sessions for file in files))
            if often := [file for file in files if file.sessions >= self.min_sessions]:
                signals.append(self._signal(often, total_usd, environment))
        return Verdict(
            signals=signals,
            reason=_(
                "No file was read whole, at over {size} characters, in {needed} sessions; the most "
                "was {peak}.",
                size=self.min_chars,
                peak=peak,
                needed=self.min_sessions,
            ),
            set_aside=add_counts(observed.set_aside for _session, observed in active),
        )

    def _signal(
        self, files: list[BigFile], total_usd: float, environment: Environment
    ) -> Signal[list[BigFile]]:
        files.sort(key=lambda file: (-file.usd, -len(file.reads), file.path))
        pairs = [pair for file in files for pair in file.reads]
        reads = [(file.path, read) for file in files for _session, read in file.reads]
        reads.sort(key=lambda pair: (-pair[1].usd, -pair[1].chars))
        tokens = sum(read.place.tokens for _path, read in reads)
        cost = carrying_cost(tokens, sum(file.usd for file in files))
        named = [
            _("`{path}` in {count} sessions", path=file.path, count=file.sessions)
            for file in files[:_MOST_NAMED]
        ]
        summary = _(
            "The agent read `{path}` whole {reads} times in {count} sessions, and got over {size} "
            "characters each time.",
            path=files[0].path,
            reads=len(reads),
            count=files[0].sessions,
            size=self.min_chars,
        )
        if files[1:]:
            summary = _(
                "{files} big files were each read whole in {sessions} or more sessions: {reads} "
                "reads in all, of over {size} characters each. These cost most: {which}.",
                files=len(files),
                sessions=self.min_sessions,
                reads=len(reads),
                size=self.min_chars,
                which=all_of(named),
            )
        repo = pairs[0][0].repo
        return self.signal(
            [session for session, _read in pairs],
            key=repo,
            subject=environment.repository(repo),
            severity=severity_of(cost, of_total=total_usd),
            summary=summary,
            caveat=_(
                "The agent may have needed all of a file, as when it reviews or rewrites it. "
                "Reads by subagents, and of files that were then edited, are counted too."
            ),
            evidence=(
                Evidence(r.locator, _("{call}: {chars} characters", call=path, chars=r.chars))
                for path, r in reads
            ),
            cost=cost,
            calls=[read.locator for _path, read in reads],
            facts=files,
        )


def _read_whole(call: ToolCall) -> str:
    """The one file that the call asked for in full, if any."""
    if call.outcome not in (Outcome.OK, Outcome.UNKNOWN):
        return ""
    if call.kind is Kind.READ and call.whole_file and len(call.targets) == 1:
        return call.targets[0]
    # With any other program in the command, the result's length is not that of the file.
    steps = [command for command in shell.commands(call) if command.program != "cd"]
    if len(steps) != 1 or steps[0].program.lower() not in _PRINTERS:
        return ""
    (printer,) = steps
    files = [argument for argument in printer.arguments if argument.lower() not in _PLAIN_OPTIONS]
    if len(files) != 1 or not _ONE_FILE.fullmatch(files[0]):
        return ""
    return posixpath.join(printer.folder, files[0])


def _path_in_repo(session: SessionSummary, read: WholeRead, repositories: Repositories) -> str:
    """The path from the top of the checkout that holds the file, which may be another worktree."""
    folder = read.path.rpartition("/")[0]
    tops = [repositories.top(session.project), *repositories.roots(session.repo)]
    if repositories.in_main_checkout(folder) != folder:
        tops.insert(0, repositories.top(folder))
    return next(filter(None, (below(read.path, top) for top in tops if top)), read.path)
