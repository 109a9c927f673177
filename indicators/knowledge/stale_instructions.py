import os
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import (
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    count_families,
    group_by,
)
from clinic.indicators.detours import cost_of
from clinic.indicators.knowledge.citations import Citation
from clinic.indicators.knowledge.instruction_texts import Copy, Text, Work, copies, placed, texts
from clinic.indicators.knowledge.near_matches import Tree
from clinic.indicators.knowledge.trips import Trip, find_trips, programs_run
from clinic.money.bill import Place, PricedSession
from clinic.paths import below, identity, resolve
from clinic.provenance import as_path
from clinic.report import Confidence, Evidence, SessionSummary, Severity

_LIKE_A_LIBRARY = (".js", ".mjs", ".css", ".h", ".hpp")  # `lodash/fp.js`, `sys/types.h`
_MOST_UNKNOWN_SHARE = 0.2
_FEWEST_UNKNOWN = 3

Trips = list[tuple[SessionSummary, Trip]]


class StaleFacts(Struct):
    name: str
    file: str
    first_line: int
    lines: list[int]
    """Those that can be corrected, by putting one name in the place of the other."""
    instead: str
    """The near match, as the line would name it."""
    places: list[Place]


class Observation(Struct, array_like=True):
    trips: list[Trip]
    programs: list[str]
    copies: list[Copy]


class StaleInstructions(Indicator[Observation, StaleFacts], frozen=True):
    """An instruction file (`AGENTS.md`, `CLAUDE.md`) or a lesson names a path that does not exist,
    or tells the agent to run a program that is missing.

    Why: the agent trusts its instructions, and goes looking.

    Guards: the files are read from the repository's root down, with their `@` imports; from the
    home, those are only Markdown files that no other project imports. If the files are not on this
    machine, the latest copy in the logs is. Unless a session failed on it, a path must be
    unmistakable: a folder and a file name with the ending of a source file or document, outside
    code blocks, examples, placeholders, build output and sentences about creating or avoiding a
    file. A path that exists under any folder of the repository is not stale. A program counts only
    in code with arguments, and if no later session ran it. Low, or medium if a session failed on
    it. The check is not clear if over a fifth of the cited paths, and at least three or all, could
    not be checked, or if the instructions of over a fifth of the sessions are unknown.

    False alarms: a file that exists only on another branch, or only after a build.

    Remedy: correct the line, which `clinic instructions` does where there is a near match.
    """

    id = "K4"
    title = N_("Stale instructions")
    headline = N_("The agent's instructions name something that does not exist")
    needs = frozenset()
    is_rated = False
    target = "failure_rate"
    precedence = 6

    def observe(self, session: PricedSession) -> Observation:
        return Observation(list(find_trips(session)), programs_run(session), copies(session))

    def met(self, seen: Observed[Observation], environment: Environment) -> Iterator[list[str]]:
        for _session, observation in seen:
            parts = (trip.name.split("/") for trip in observation.trips)
            yield ["/".join(each[start:]) for each in parts for start in range(len(each))]

    def conclude(
        self, seen: Observed[Observation], environment: Environment
    ) -> Verdict[StaleFacts]:
        repositories = environment.repositories
        work = [placed(s, o.trips, o.programs, o.copies, repositories) for s, o in seen]
        tree_at = cache(Tree)
        signals: list[Signal[StaleFacts]] = []
        files = checked = unchecked = 0
        found = list(texts(work, environment))
        for text in found:
            tree = tree_at(repositories.top(text.folder)) if text.is_here else None
            files += bool(text.citations) or not text.lesson
            for cited in group_by(text.citations, lambda c: (c.name, c.is_program)).values():
                trips = _trips(text, cited[0])
                is_stale, instead = _judge(text, cited, trips, tree)
                if is_stale:
                    signals.append(self._signal(text, cited, trips, instead))
                if not cited[0].is_program:
                    checked += is_stale is not None
                    unchecked += is_stale is None
        known = {each.session.id for text in found if not text.lesson for each in text.readers}
        unseen = [each for each in work if not each.is_here and each.session.id not in known]
        if files:
            reason, judged = _coverage(files, checked, unchecked, len(unseen), len(work))
        else:
            reason = _("No instruction file was found on this machine or in the logs.")
            judged = False
        return Verdict(
            signals=signals,
            reason=reason,
            judged=judged,
            set_aside={
                _("cited paths that could not be checked"): unchecked,
                _("sessions whose instructions are neither here nor in the log"): len(unseen),
            },
            notes=list(_hints(unseen)),
        )

    def _signal(
        self, text: Text, cited: Sequence[Citation], trips: Trips, instead: str
    ) -> Signal[StaleFacts]:
        name, line = cited[0].name, cited[0].line
        can_correct = instead and " " not in instead and not text.lesson
        if cited[0].is_program:  # one session's way round may hold only for that day
            agreeing = [pair for pair in trips if pair[1].instead == instead]
            can_correct = can_correct and count_families(agreeing) > 1
        lines = [citation.line for citation in cited] if can_correct else []
        wasted = [trip.waste for _session, trip in trips]
        signal = self.signal(
            [session for session, _trip in trips],
            key=(text.lesson or text.path, name),
            subject=as_path(name),
            severity=Severity.MEDIUM if trips else Severity.LOW,
            confidence=Confidence.HIGH if trips else Confidence.MEDIUM,
            summary=" ".join(_sentences(text, cited[0], trips, instead)),
            caveat=(
                _("The file is not on this machine, so its latest copy in the logs was checked.")
                if text.logged_at
                else _("It may have been installed since.")
                if cited[0].is_program
                else _("It may exist on another branch, or only after a build.")
            ),
            evidence=[
                Evidence(text.locator(line), _("cited here")),
                *(Evidence(trip.locator, trip.note) for _session, trip in trips),
            ],
            cost=cost_of(wasted),
            # Without a correction, a recurring failure's own finding has the better advice.
            calls=[trip.locator for _session, trip in trips] if can_correct else (),
            facts=StaleFacts(
                name, text.path, line, lines, instead, [r for w in wasted for r in w.requests]
            ),
        )
        signal.project = text.folder
        return signal


def _trips(text: Text, cited: Citation) -> Trips:
    """The calls that failed on what is cited, in the sessions that had the text."""
    trips: Trips = []
    for work in text.readers:
        if cited.is_program and cited.name in work.programs:
            trips.clear()  # it has been installed since, or the PATH mended
        elif work.trips:
            folders = (text.folder, posixpath.dirname(resolve(text.path)), work.folder)
            paths = {identity(resolve(folder, cited.name)) for folder in folders}
            names = {cited.name} if cited.is_program else paths
            trips += [(work.session, trip) for trip in work.trips if identity(trip.name) in names]
    return trips


def _judge(
    text: Text, cited: Sequence[Citation], trips: Trips, tree: Tree | None
) -> tuple[bool | None, str]:
    """Whether a name is stale, or None if that cannot be told; and its near match."""
    name = cited[0].name
    used = Counter(trip.instead for _session, trip in trips if trip.instead)
    instead = max(used, key=used.__getitem__, default="")
    if cited[0].is_program:
        return bool(trips), instead
    if tree:
        exists = tree.holds(name, os.path.dirname(text.path) if not text.lesson else text.folder)
        if exists or (exists is None and not trips):
            return None if exists is None else False, ""
        instead = tree.nearest(resolve(text.folder, name))
    elif instead.endswith(f"/{name}"):  # the line names it from a folder further down
        return False, ""
    instead = (instead and below(instead, text.folder)) or ""
    if {citation.line for citation in cited} <= {
        c.line for c in text.citations if c.name == instead
    }:
        return False, ""  # a line that names both tells them apart
    if not any(citation.is_claim for citation in cited):
        return bool(trips and instead) or None, instead
    return bool(trips or (tree and _is_unmistakable(name, instead, tree))) or None, instead


def _is_unmistakable(path: str, instead: str, tree: Tree) -> bool:
    folder, has_folder, _rest = path.partition("/")
    if not has_folder:  # a bare name may be any project's, unless its twin is right there
        return path.replace(".yaml", ".yml") == instead.replace(".yaml", ".yml")
    return not path.endswith(_LIKE_A_LIBRARY) or tree.has_folder(folder)


def _sentences(text: Text, cited: Citation, trips: Trips, instead: str) -> Iterator[str]:
    where = {"line": str(cited.line), "file": os.path.basename(text.path)}
    if cited.is_program:
        yield _(
            "Line {line} of {file} says to run `{name}`. That program was not found in at least "
            "{count:session|sessions}.",
            count=count_families(trips),
            name=cited.name,
            **where,
        )
    else:
        yield _(
            "Line {line} of {file} names {name}, which does not exist.",
            name=as_path(cited.name),
            **where,
        )
    if instead and cited.is_program:
        yield _("One way round it was `{name}`.", name=instead)
    elif instead:
        yield _("It most likely means {name}.", name=as_path(instead))
    if trips and not cited.is_program:
        yield _("At least {count:session|sessions} tripped on it.", count=count_families(trips))


def _coverage(
    files: int, checked: int, unchecked: int, unseen: int, sessions: int
) -> tuple[str, bool]:
    """How much was checked, and whether that is enough to call it clear."""
    reason = _(
        "Checked {checked} of the {cited:path|paths} named in "
        "{files:instruction file or lesson|instruction files or lessons}, and found none missing.",
        checked=checked,
        cited=checked + unchecked,
        files=files,
    )
    is_many = unchecked >= _FEWEST_UNKNOWN or not checked
    is_patchy = is_many and unchecked > _MOST_UNKNOWN_SHARE * (checked + unchecked)
    if is_patchy:
        reason += " " + _("The others may be examples, or their repository is not on this machine.")
    if is_blind := unseen > _MOST_UNKNOWN_SHARE * sessions:
        reason += " " + _(
            "The instructions of {count:session|sessions} are neither here nor in the logs.",
            count=unseen,
        )
    return reason, not (is_patchy or is_blind)


def _hints(unseen: Sequence[Work]) -> Iterator[str]:
    """A wrong name that session after session comes up with is likely in their instructions."""
    respelled = (
        (work.session, trip)
        for work in unseen
        for trip in work.trips
        if trip.instead and posixpath.dirname(trip.instead) == posixpath.dirname(trip.name)
    )
    for (wrong, right), trips in group_by(
        respelled, lambda pair: tuple(map(posixpath.basename, (pair[1].name, pair[1].instead)))
    ).items():
        if count_families(trips) >= _FEWEST_UNKNOWN:
            yield _(
                "{count:session|sessions} tried {wrong} and then used {right}. Their instruction "
                "files are neither on this machine nor in the logs: search those for the wrong "
                "name.",
                count=count_families(trips),
                wrong=as_path(wrong),
                right=as_path(right),
            )
