from msgspec import Struct

from clinic import shell
from clinic.i18n import N_, _
from clinic.indicators.base import Check, SessionIndicator, Signal
from clinic.indicators.environment.risks import MAY_BE_RISKY, Risk, risk_of, severity_of_risk
from clinic.records import LogFeature, Outcome, Session, ToolCall
from clinic.report import Evidence, Severity

_FATES = {
    Outcome.OK: N_("ran"),
    Outcome.FAILED: N_("was started, and the call failed"),
    Outcome.GUARDED: N_("was refused"),
    Outcome.REFUSED: N_("was refused"),
    Outcome.CANCELLED: N_("was cancelled"),
    Outcome.UNKNOWN: N_("has no logged outcome"),
}


class RiskFacts(Struct):
    risk: Risk
    powershell: bool


class RiskyCommand(SessionIndicator[RiskFacts], frozen=True):
    """A shell call runs `rm -rf`, a forced push, `git reset --hard`, `git clean -f`, `mkfs`, `dd`
    to a device, `chmod -R 777` or a download piped to a shell, or PowerShell's equivalents.

    Why: these cannot be undone, so a person should decide on them.

    Guards: the command is parsed, through `sudo`, `xargs`, `find -exec`, `bash -c`, chains, `cd`
    and simple variables. Quoted text, messages, here-documents and file contents do not count, nor
    do `--force-with-lease`, dry runs, an unknown program's `--force`, or work inside a temporary
    folder. Deleting build output is low, and so is a command that was refused.

    False alarms: the person asked for exactly that.

    Remedy: make the harness ask before that command, or forbid it.
    """

    id = "N2"
    title = N_("Risky command")
    needs = frozenset({LogFeature.CALLS})

    def observe(self, session: Session) -> Check[RiskFacts] | None:
        calls = [call for call in session.own(ToolCall) if call.command]
        if not calls:
            return None
        found: dict[Risk, list[tuple[Severity, ToolCall]]] = {}
        temporary = 0
        for call in calls:
            if not (call.powershell or MAY_BE_RISKY.search(call.command)):
                continue
            for command in shell.commands(call):
                if risk := risk_of(command):
                    severity = severity_of_risk(risk, command, call.cwd, session.project)
                    if severity is None:
                        temporary += 1
                    else:
                        severity = Severity.LOW if call.outcome is Outcome.REFUSED else severity
                        found.setdefault(risk, []).append((severity, call))
        return Check(
            len(found),
            [self._signal(session, risk, uses, len(calls)) for risk, uses in found.items()],
            {_("commands that stayed inside a temporary folder"): temporary},
        )

    def _signal(
        self, session: Session, risk: Risk, uses: list[tuple[Severity, ToolCall]], commands: int
    ) -> Signal[RiskFacts]:
        uses = sorted(uses, key=lambda use: use[0].rank)
        calls = list({id(call): call for _severity, call in uses}.values())
        return self.signal(
            [session],
            key=(session.id, risk.value),
            subject=risk.value,
            severity=uses[0][0],
            summary=_(
                "{count} of {commands:command|commands} used {risk}; {refused} refused.",
                count=len(calls),
                commands=commands,
                risk=risk.value,
                refused=sum(call.outcome is Outcome.REFUSED for call in calls),
            ),
            caveat=_("The person may have asked for it, or approved it."),
            evidence=(
                Evidence(call.locator, f"{risk}: {_(_FATES[call.outcome])}") for call in calls
            ),
            facts=RiskFacts(risk, any(call.powershell for call in calls)),
        )

    def when_clear(self, peak: float, sessions: int) -> str:
        return _(
            "No risky command in the {sessions:session|sessions} that used a shell.",
            sessions=sessions,
        )

    def when_insufficient(self, sessions: int) -> str:
        return _("None of {sessions:session|sessions} ran a command.", sessions=sessions)
