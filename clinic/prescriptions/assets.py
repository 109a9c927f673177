"""A1, A2 and C6: switching off what goes unused."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from clinic.adapters.controls import Change
from clinic.commands import report_command
from clinic.i18n import _
from clinic.indicators.assets.idle import IdleFacts
from clinic.indicators.cost.tool_surface import ToolFacts
from clinic.money.changes import ShrinkStartup
from clinic.prescriptions.base import Advice, Case, about
from clinic.prescriptions.tuning import mark_names, tune
from clinic.records import CHARS_PER_TOKEN
from clinic.report import Confidence, Withdrawn
from clinic.setups import Asset

_FEWEST_SESSIONS = 3


def switch_off_servers(case: Case[IdleFacts]) -> Iterator[Advice | Withdrawn]:
    yield from _switch_off(
        case,
        "servers",
        case.controls.switch_off_server,
        title=_("Switch off idle MCP servers"),
        rationale=_("Their tools are no longer offered. Their configuration stays."),
        risk=_("A rare task that needs one fails until you switch it on again."),
    )


def switch_off_skills(case: Case[IdleFacts]) -> Iterator[Advice | Withdrawn]:
    yield from _switch_off(
        case,
        "skills",
        case.controls.switch_off_skill,
        title=_("Switch off idle skills"),
        rationale=_("They are no longer listed to the model. Their files stay."),
        risk=_("If one should have been used, reword its description instead."),
    )


def drop_tools(case: Case[ToolFacts]) -> Iterator[Advice | Withdrawn]:
    title = _("Switch off the tools that are never called")
    facts = case.signals[0].facts
    # Built-in tools only: MCP servers are A1's, which waits a month before it judges.
    tools, changes = case.controls.switch_off_tools(facts.chars_by_tool, facts.called)
    outcome: Advice | Withdrawn
    if (sessions := len(case.signals[0].sessions)) < _FEWEST_SESSIONS:
        reason = _(
            "{sessions:session|sessions} cannot show that a tool goes unused; it takes {needed}.",
            sessions=sessions,
            needed=_FEWEST_SESSIONS,
        )
        outcome = case.withdraw("tools", title, reason)
    elif case.scope.project or case.scope.repo:
        reason = _(
            "One project cannot show that a tool goes unused in all; leave out `--project` "
            "and `--repo`."
        )
        outcome = case.withdraw("tools", title, reason)
    elif not tools:
        reason = _(
            "No setting can switch off the unused built-in tools here without also "
            "removing one that you use."
        )
        outcome = case.withdraw("tools", title, reason)
    else:
        tokens = {
            session: sum(chars.get(tool, 0) for tool in tools) / CHARS_PER_TOKEN
            for session, chars in facts.offered.items()
        }
        advice = case.advise(
            "tools",
            title=title,
            rationale=_("Their definitions are no longer sent with every request."),
            effect=_(
                "Would have taken {chars} characters out of each request: {tools}.",
                chars=sum(facts.chars_by_tool[tool] for tool in tools),
                tools=", ".join(tools),
            ),
            forecast=about(
                _("their definitions, at four characters a token"),
                ShrinkStartup(tokens),
            ),
            risk=_("The agent can no longer use them, even when you ask for it."),
        )
        outcome = tune(case, advice, *changes)
    yield outcome
    if isinstance(outcome, Withdrawn) and not outcome.already_done:
        yield case.advise(
            "review",
            title=_("Load only the tools that a project needs"),
            rationale=_(
                "Each server and plugin adds the definitions of its tools to every request."
            ),
            steps=[_("Switch off the servers and plugins whose tools you do not use.")],
            risk=_("The agent can no longer use them, even when you ask for it."),
        )


def _assets(case: Case[IdleFacts]) -> list[Asset]:
    places = (place for signal in case.signals for place in signal.facts.places)
    return list(dict.fromkeys(asset for setup, asset in places if setup.harness == case.harness))


def _switch_off(
    case: Case[IdleFacts], name: str, switch: Callable[[Asset], Change | None], **words: str
) -> Iterator[Advice | Withdrawn]:
    """Advice on the user's own, and apart from it on those of plugins."""
    idle = {asset.name for asset in _assets(case)}

    def switch_in_plugin(asset: Asset) -> Change | None:
        plugin = asset.plugin
        if plugin and not plugin.does_more and plugin.skills <= idle:
            return case.controls.switch_off_plugin(plugin) or switch(asset)
        return switch(asset)

    packaged = [s for s in case.signals if all(asset.plugin for _setup, asset in s.facts.places)]
    if own := [signal for signal in case.signals if signal not in packaged]:
        yield _advise(replace(case, signals=own), name, switch, **words)
    if packaged:
        words["title"] = _("{action} that came with plugins", action=words["title"])
        yield _advise(replace(case, signals=packaged), f"plugin-{name}", switch_in_plugin, **words)


def _advise(
    case: Case[IdleFacts],
    name: str,
    switch: Callable[[Asset], Change | None],
    *,
    title: str,
    rationale: str,
    risk: str,
) -> Advice | Withdrawn:
    advice = case.advise(
        name,
        title=title,
        rationale=rationale,
        effect=_(
            "Never used in these logs: {names}.", names=", ".join(s.subject for s in case.signals)
        ),
        steps=[_("To keep one, run `clinic dismiss` on its finding first.")],
        check=_(
            "`{command}` no longer lists them.",
            command=report_command(case.indicator.id, case.scope),
        ),
        confidence=Confidence.HIGH,
        risk=risk,
    )
    changes: list[Change] = []
    for change in map(switch, _assets(case)):
        if change is None:
            advice.steps = [_("Switch each off in the file that its finding names.")]
            return advice
        if change not in changes:  # several projects can declare the same one
            changes.append(change)
    outcome = tune(case, advice, *changes)
    mark_names(advice, [asset.name for asset in _assets(case)])
    return outcome
