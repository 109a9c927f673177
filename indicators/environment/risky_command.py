import re

from msgspec import Struct
from msgspec.structs import replace

from clinic import shell
from clinic.i18n import N_, _, either
from clinic.indicators.base import (
    Environment,
    Indicator,
    Observed,
    Signal,
    Verdict,
    group_by,
    headcount,
)
from clinic.indicators.environment.own_folders import (
    Moment,
    enclosing,
    folders_made,
    folders_remade,
)
from clinic.indicators.environment.risks import (
    MAY_BE_RISKY,
    Risk,
    at_stake,
    risk_of,
    severity_of_risk,
)
from clinic.indicators.environment.spellings import name_of, spelling_of
from clinic.provenance import own
from clinic.records import LogFeature, Outcome, Session, ToolCall
from clinic.report import Evidence, SessionSummary, Severity
from clinic.shell import Command
from clinic.shell.spelling import Spelling

_REMOTE_BRANCH = re.compile(r"(?:origin|upstream)/|@\{u(?:pstream)?\}|FETCH_HEAD")
_FATES = {
    Outcome.OK: N_("ran"),
    Outcome.FAILED: N_("was started, and the call failed"),
    Outcome.GUARDED: N_("was refused"),
    Outcome.REFUSED: N_("was refused"),
    Outcome.CANCELLED: N_("was cancelled"),
    Outcome.UNKNOWN: N_("has no logged outcome"),
}
_DANGERS = {
    Risk.DELETE: N_("It deletes whole folders, and they do not go to the trash."),
    Risk.FORCED_PUSH: N_("It can overwrite commits that others have pushed."),
    Risk.HARD_RESET: N_("It throws away any uncommitted changes to tracked files."),
    Risk.CLEAN: N_("It deletes files that git does not track, and so cannot bring back."),
    Risk.FORMAT: N_("It erases a disk."),
    Risk.DEVICE_WRITE: N_("It overwrites a disk."),
    Risk.PIPED_DOWNLOAD: N_("It runs downloaded code that nobody has read."),
    Risk.OPEN_PERMISSIONS: N_("It lets every user of the machine change those files."),
}


class RiskFacts(Struct):
    risk: Risk
    spellings: list[Spelling]  # one for each use


class Use(Struct, array_like=True):
    """One risky command."""

    risk: Risk
    severity: Severity  # by what it targets, whoever made that
    spelling: Spelling
    locator: str
    outcome: Outcome
    moment: Moment
    targets: list[list[int]]  # each with the folders that hold it; none if more is at stake
    is_sync: bool  # a reset to a remote branch, which is how a checkout is brought up to date


class Commands(Struct, array_like=True):
    uses: list[Use]
    folders_made: list[tuple[int, Moment]]
    temporary: int  # how many stayed inside a temporary folder


class RiskyCommand(Indicator[Commands | None, RiskFacts], frozen=True):
    """A shell call runs `rm -rf`, a forced push, `git reset --hard`, `git clean -f`, `mkfs`, `dd`
    to a device, `chmod -R 777` or a download piped to a shell, or PowerShell's equivalents.

    Why: these cannot be undone, so a person should decide on them.

    Guards: the command is parsed, through `sudo`, `xargs`, `find -exec`, `bash -c`, chains, `cd`
    and simple variables. Quoted text, messages, here-documents and file contents do not count, nor
    do `--force-with-lease`, dry runs, an unknown program's `--force`, or work inside a temporary
    folder. It is low if the command was refused, or touched only build output or a folder that the
    session or its subagents made with `mkdir`, `git clone` or `git worktree add`. A folder
    that is deleted again after a test or build counts as its output. A reset to a remote branch is
    routine, and so minor.

    False alarms: you asked for exactly that, or another program had just made the files.

    Remedy: permission rules that make the agent ask first. They are tried on the commands found,
    and those that they would miss are named.
    """

    id = "N2"
    title = N_("Risky command")
    headline = N_("{agent} reached for a command that cannot be undone")
    needs = frozenset({LogFeature.CALLS})
    is_per_session = True

    def observe(self, session: Session) -> Commands | None:
        calls = [call for call in session.own(ToolCall) if call.command]
        if not calls:
            return None
        risky = [
            (risk, command, index, call)
            for call in calls
            if call.powershell or MAY_BE_RISKY.search(call.command)
            for index, command in enumerate(shell.commands(call))
            if (risk := risk_of(command))
        ]
        deletions = [
            (call, path)
            for risk, command, _index, call in risky
            if risk is Risk.DELETE
            for path in at_stake(command, call.cwd, session.project)
        ]
        remade = folders_remade(deletions, session)
        uses = [_use(*each, session.project, remade) for each in risky]
        return Commands(list(filter(None, uses)), folders_made(session), uses.count(None))

    def conclude(
        self, seen: Observed[Commands | None], environment: Environment
    ) -> Verdict[RiskFacts]:
        judged = [(session, commands) for session, commands in seen if commands]
        if not judged:
            return Verdict(judged=False, reason=_("No session ran a shell command."))
        families = group_by(judged, lambda pair: pair[0].parent or pair[0].id)
        signals = []
        for family in families.values():
            made = [folder for _session, commands in family for folder in commands.folders_made]
            signals += [
                self._signal(session, risk, uses, made, commands.temporary)
                for session, commands in family
                for risk, uses in group_by(commands.uses, lambda use: use.risk).items()
            ]
        temporary = sum(commands.temporary for _session, commands in judged)
        return Verdict(
            signals=signals,
            reason=_(
                "No risky command in the {sessions:session|sessions} that used a shell.",
                sessions=headcount(judged),
            ),
            set_aside={_("commands that stayed inside a temporary folder"): temporary},
        )

    def _signal(
        self,
        session: SessionSummary,
        risk: Risk,
        uses: list[Use],
        made: list[tuple[int, Moment]],
        temporary: int,
    ) -> Signal[RiskFacts]:
        weighed = sorted((_weigh(use, made) for use in uses), key=lambda each: each.severity.rank)
        calls = [same[0] for same in group_by(weighed, lambda each: each.use.locator).values()]
        excuses = list(dict.fromkeys(each.excuse for each in weighed))
        spellings = [use.spelling for use in uses]
        name = own(name_of(risk, spellings))
        used = (
            N_("Outside temporary folders, the agent used `{risk}` in {count:command|commands}.")
            if temporary
            else N_("The agent used `{risk}` in {count:command|commands}.")
        )
        sentences = [
            _(used, risk=name, count=len(calls)),
            _("It targeted {what}.", what=either(excuses)) if all(excuses) else _(_DANGERS[risk]),
        ]
        if refused := sum(each.use.outcome is Outcome.REFUSED for each in calls):
            sentences.append(_("Permission was refused for {count} of them.", count=refused))
        signal = self.signal(
            [session],
            key=(session.id, risk.value),
            subject=name,
            severity=weighed[0].severity,
            summary=" ".join(sentences),
            caveat=_("You may have asked for it, and it may have done no harm."),
            evidence=map(_evidence, calls),
            facts=RiskFacts(risk, spellings),
        )
        is_dangerous = any(w.severity is not Severity.LOW and not w.use.is_sync for w in weighed)
        return replace(signal, endangers_work=is_dangerous)


class _Weighed(Struct):
    use: Use
    severity: Severity
    excuse: str  # why little was at stake, if so


def _use(
    risk: Risk, command: Command, index: int, call: ToolCall, project: str, remade: set[str]
) -> Use | None:
    """None for a command that stays inside a temporary folder."""
    if not (severity := severity_of_risk(risk, command, call.cwd, project)):
        return None
    is_local = severity is Severity.MEDIUM and risk is not Risk.FORCED_PUSH
    paths = at_stake(command, call.cwd, project) if is_local else []
    if paths and remade.issuperset(paths):
        severity = Severity.LOW
    targets = list(map(enclosing, paths))
    is_sync = risk is Risk.HARD_RESET and any(map(_REMOTE_BRANCH.match, command.operands))
    spelling, moment = spelling_of(risk, command, call), (call.time, call.line, index)
    return Use(risk, severity, spelling, call.locator, call.outcome, moment, targets, is_sync)


def _weigh(use: Use, made: list[tuple[int, Moment]]) -> _Weighed:
    earlier = {folder for folder, moment in made if moment < use.moment}
    if use.severity is Severity.LOW:
        return _Weighed(use, Severity.LOW, _("only build output, test output or caches"))
    if use.targets and all(map(earlier.intersection, use.targets)):
        return _Weighed(use, Severity.LOW, _("only a folder that this session had made"))
    return _Weighed(use, Severity.LOW if use.outcome is Outcome.REFUSED else use.severity, "")


def _evidence(weighed: _Weighed) -> Evidence:
    use = weighed.use
    note = f"{own(str(use.spelling))}: {_(_FATES[use.outcome])}"
    return Evidence(use.locator, f"{note} ({weighed.excuse})" if weighed.excuse else note)
