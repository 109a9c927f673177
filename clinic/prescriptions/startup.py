"""C12: starting each session with less."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from clinic.adapters.controls import Change
from clinic.i18n import _
from clinic.indicators.base import Signal, group_by
from clinic.indicators.cost.startup_load import StartupFacts
from clinic.money.changes import ShrinkStartup
from clinic.prescriptions.base import Advice, Case, about, at_most
from clinic.prescriptions.tuning import mark_names, tune
from clinic.provenance import named
from clinic.records import Load
from clinic.report import Withdrawn


def start_lighter(case: Case[StartupFacts]) -> Iterator[Advice | Withdrawn]:
    for kind, signals in group_by(case.signals, lambda signal: signal.facts.kind).items():
        own = replace(case, signals=signals)
        yield _hide_unused(own, kind) if kind else _find_the_difference(own)


def _hide_unused(case: Case[StartupFacts], kind: Load) -> Advice | Withdrawn:
    is_skills = kind is Load.SKILLS
    name = "skills" if is_skills else "agents"
    title = (
        _("Hide the skills that go unused") if is_skills else _("Hide the subagents that go unused")
    )
    if case.scope.project or case.scope.repo:
        reason = _(
            "One project cannot show that they go unused in all; leave out `--project` "
            "and `--repo`."
        )
        return case.withdraw(name, title, reason)
    unused = {entry: file for s in case.signals for entry, file in s.facts.unused.items()}
    changes = {e: change for e, file in unused.items() if (change := _hide(case, kind, e, file))}
    # The saving is that of the snippet, where there is one.
    hidden = changes.keys() or unused.keys()
    tokens = _tokens(case.signals, set(hidden))
    advice = case.advise(
        name,
        title=title,
        headline=_("Every request lists skills that go unused")
        if is_skills
        else _("Every request lists subagents that go unused"),
        rationale=_("They are no longer listed to the model with every request. Their files stay."),
        effect=_(
            "Hiding {count} unused ones takes up to {tokens} tokens out of each request.",
            count=len(hidden),
            tokens=round(max(tokens.values())),
        ),
        forecast=about(
            _("your requests without those entries, at four characters a token"),
            ShrinkStartup(tokens),
        ),
        risk=_(
            "The agent no longer picks them by itself. If the list was being cut to fit, the other "
            "entries take up some of the room, and you save less."
        ),
    )
    if not changes:
        advice.steps = [_("Uninstall or switch off: {names}.", names=_names(unused))]
        return advice
    needed = {name.partition(":")[0] for signal in case.signals for name in signal.facts.used}
    if rest := [e for e in unused if e not in changes and e.partition(":")[0] not in needed]:
        step = _(
            "To save more, remove the plugins or files that bring: {names}.", names=_names(rest)
        )
        advice.steps = [step]
    outcome = tune(case, advice, *changes.values())
    mark_names(advice, list(unused))
    return outcome


def _hide(case: Case[StartupFacts], kind: Load, name: str, file: str) -> Change | None:
    setups = (setup for setup in case.environment.setups if setup.harness == case.harness)
    installed = (skill for setup in setups for skill in setup.skills if skill.name == name)
    skill = next(installed, None) if kind is Load.SKILLS else None
    controls = case.controls
    change = controls.switch_off_skill(skill) if skill else controls.unlist(kind, name, file)
    return None if change and any(slot.obstacle for slot in change.slots or ()) else change


def _find_the_difference(case: Case[StartupFacts]) -> Advice:
    return case.advise(
        "difference",
        is_hint=True,
        title=_("Find out what the heavier sessions load"),
        rationale=_("Other sessions in the same repository start without it."),
        steps=[
            _(
                "Start a session the way the heavier ones were, and list its "
                "MCP servers and plugins."
            ),
            _(
                "Switch off those that the work does not need, and switch them on "
                "only when it does."
            ),
        ],
        forecast=at_most(
            _("if those sessions had started like the lighter ones"),
            ShrinkStartup(_tokens(case.signals, {""})),
        ),
        risk=_("The agent can no longer use them, even when you ask for it."),
    )


def _tokens(signals: Iterable[Signal[StartupFacts]], names: set[str]) -> dict[str, float]:
    return {
        session: sum(count for name, count in own.items() if name in names)
        for signal in signals
        for session, own in signal.facts.tokens.items()
    }


def _names(entries: Iterable[str]) -> str:
    """The entries in a line, with those of one plugin as `plugin:*`."""
    short = (f"{e.partition(':')[0]}:*" if ":" in e else e for e in entries)
    return ", ".join(map(named, dict.fromkeys(short)))
