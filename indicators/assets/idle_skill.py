import re
from collections.abc import Iterable, Sequence

from clinic.i18n import N_, _
from clinic.indicators.assets.idle import DAY, IdleFacts, IdleIndicator, Installed, Window
from clinic.indicators.base import Environment, Observed, Signal, group_by
from clinic.provenance import named
from clinic.records import Kind, Load, Session, SkillUse, ToolCall, once_per_session
from clinic.report import Confidence, Evidence, Severity
from clinic.setups import Setup

_SKILL_FILE = re.compile(r"([^\s/\\\"']{1,100})[/\\]SKILL\.md")


@once_per_session
def skills_used(session: Session) -> list[str]:
    """The skills that were invoked, or whose file was read."""
    names = {use.name for use in session.own(SkillUse)}
    for call in session.own(ToolCall):
        if call.kind is not Kind.EDIT:
            for text in (call.command, *call.targets):
                if "SKILL.md" in text:
                    names.update(_SKILL_FILE.findall(text))
    return sorted(names)


class IdleSkill(IdleIndicator, frozen=True):
    """A skill is installed, yet was never triggered in a window of at least `min_days` days, from
    the agent's first session until now.

    Why: it is listed to the model in every session. If it should have been used, its description
    does not match how the work is asked for.

    Guards: only the user's own skills and their plugins', not those bundled with an agent. A typed
    `/name` or `$name` is a use, and so is reading its `SKILL.md`. A skill that agents share is
    idle only if it is idle in all. The finding says if the skill was installed recently.

    False alarms: a skill that is kept for a rare task.

    Remedy: switch it off, or reword its description.
    """

    id = "A2"
    title = N_("Idle skill")
    headline = N_("Skills are offered in every request but never used")

    def observe(self, session: Session) -> list[str]:
        return skills_used(session)

    def installed(self, setups: Sequence[Setup]) -> Iterable[Installed]:
        pairs = ((setup, skill) for setup in setups for skill in setup.skills)
        return group_by(pairs, lambda pair: (pair[0].home, pair[1].name)).values()

    def is_used(self, places: Installed, seen: Observed[list[str]]) -> bool:
        setup, skill = places[0]
        names = {skill.name.lower()}
        if plugin := skill.plugin:  # its name can be left out, where no other skill is called so
            names.add(skill.name.removeprefix(f"{plugin.name}:").lower())
        # A skill's folder need not bear its name.
        names.update(f.lower() for _setup, asset in places for f in _SKILL_FILE.findall(asset.path))
        if plugin:
            names |= {f"{plugin.name.lower()}:{name}" for name in names}
        first = min((s.started.timestamp() for s, _skills in seen if s.started), default=1)
        return any(asset.last_used >= first for _setup, asset in places) or any(
            used.lower() in names
            for session, skills in seen
            if session.home == setup.home
            for used in skills
        )

    def idle(
        self, places: Installed, window: Window, environment: Environment
    ) -> Signal[IdleFacts]:
        setup, skill = places[0]
        age = (environment.now - max(asset.installed for _setup, asset in places)) / DAY
        is_in_one = all(other.harness == setup.harness for other, _asset in places)
        is_recent = 0 <= age < self.min_days
        return self.signal(
            [],
            key=(skill.name, setup.home),
            subject=named(skill.name),
            severity=Severity.LOW,
            confidence=Confidence.LOW if is_recent else Confidence.HIGH,
            summary=_(
                "The skill {name} is installed, but was never used in {days:day|days}. In that "
                "time you ran {sessions:session|sessions} on {active:day|days}.",
                name=named(skill.name),
                days=int(window.days),
                sessions=window.sessions,
                active=window.active_days,
            ),
            caveat=_("It was installed or changed only {days:day|days} ago.", days=int(age))
            if is_recent
            else _("It may be kept for a rare task."),
            evidence=(
                Evidence(locator, _("installed here"))
                for locator in dict.fromkeys(asset.locator for _setup, asset in places)
            ),
            installed_in=tuple(other.harness for other, _asset in places),
            causes=[f"{setup.harness} {setup.home} {Load.SKILLS} {skill.name}"]
            if is_in_one
            else (),
            facts=IdleFacts(places),
        )
