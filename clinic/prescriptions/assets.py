"""A1, A2 and C6: switching off what goes unused."""

from collections.abc import Iterator
from pathlib import Path

from clinic.adapters.claude_code.settings import as_in_rules
from clinic.adapters.dsh.effective import server_switches
from clinic.adapters.dsh.tools import ROW_OF_TOOL
from clinic.commands import report_command
from clinic.i18n import _
from clinic.indicators.assets.idle import IdleFacts
from clinic.indicators.cost.tool_surface import ToolFacts
from clinic.prescriptions import knobs
from clinic.prescriptions.base import Advice, Case
from clinic.prescriptions.harnesses import CLAUDE_CODE, CODEX, DSH
from clinic.prescriptions.savings import estimate
from clinic.prescriptions.tuning import Wish, tune
from clinic.report import Confidence, Withdrawn
from clinic.settings.documents import Document, Slot
from clinic.setups import Asset

_CODEX_AGENT_TOOLS = frozenset(
    {"spawn_agent", "followup_task", "send_message", "wait_agent", "interrupt_agent", "list_agents"}
)
_FEWEST_SESSIONS = 3
_SMALLEST_SCHEMA = 1000  # characters; a deferred tool costs only its name


def switch_off_servers(case: Case[IdleFacts]) -> Iterator[Advice | Withdrawn]:
    wishes = {}
    for server in _assets(case):
        name = server.name
        if case.harness == CLAUDE_CODE:
            wishes[name] = _deny_server(name)
        elif case.harness == CODEX:
            slot = Document(Path(server.path)).slot(("mcp_servers", name, "enabled"))
            key = f"mcp_servers.{name}.enabled"
            wishes[server.locator + name] = Wish(knobs.CODEX_SERVER, False, [slot], key)
        elif case.harness == DSH:
            switches = server_switches(case.home, name) if case.home else None
            knob = knobs.DSH_SERVER if case.home else knobs.dsh_row_switch(f"<{name}>")
            wishes[name] = Wish(knob, True, switches, f"{name}: disabled")
    advice = _switch_off(
        case,
        "servers",
        title=_("Switch off idle MCP servers"),
        rationale=_("Their tools are no longer offered. Their configuration stays."),
        risk=_("A rare task that needs one fails until you switch it on again."),
    )
    yield tune(case, advice, *wishes.values())


def _deny_server(name: str) -> Wish:
    """Claude Code may ignore a whole settings file in which a `serverName` is not plain."""
    plain = as_in_rules(name)
    if plain == name:
        return Wish(knobs.CLAUDE_SERVER, {"serverName": name})
    if "__" not in f"_{plain}_":  # two of them part the server from the tool
        return Wish(knobs.CLAUDE_DENY, f"mcp__{plain}")
    obstacle = _("No setting can name {server}: switch it off under `/mcp`.", server=name)
    return Wish(knobs.CLAUDE_SERVER, name, [Slot(path="", keys=(), obstacle=obstacle)])


def switch_off_skills(case: Case[IdleFacts]) -> Iterator[Advice | Withdrawn]:
    wishes = []
    for skill in _assets(case):
        if case.harness == CODEX:
            # By path, since older releases do not start on an entry that has only a name.
            wishes.append(Wish(knobs.CODEX_SKILL, {"path": skill.path, "enabled": False}))
        else:
            knob = knobs.DSH_SKILL if case.harness == DSH else knobs.CLAUDE_SKILL
            slot = Document(Path(skill.path)).slot(knob.keys)
            wishes.append(Wish(knob, True, [slot], f"{skill.name}: {knob.name}"))
    advice = _switch_off(
        case,
        "skills",
        title=_("Switch off idle skills"),
        rationale=_("They are no longer listed to the model. Their files stay."),
        risk=_("If one should have been used, reword its description instead."),
    )
    yield tune(case, advice, *wishes)


def drop_tools(case: Case[ToolFacts]) -> Iterator[Advice | Withdrawn]:
    title = _("Remove the tools that go uncalled")
    facts = case.signals[0].facts
    tools, wishes = _removable(case.harness, facts.chars_by_tool, facts.called)
    outcome: Advice | Withdrawn = case.withdraw(
        "tools",
        title,
        _("No setting removes an uncalled built-in tool here without one that is in use."),
    )
    if (sessions := len(case.signals[0].sessions)) < _FEWEST_SESSIONS:
        reason = _(
            "{sessions:session|sessions} cannot show that a tool goes unused; it takes {needed}.",
            sessions=sessions,
            needed=_FEWEST_SESSIONS,
        )
        outcome = case.withdraw("tools", title, reason)
    elif case.scope.project:
        reason = _("One project cannot show that a tool goes unused in all; leave out `--project`.")
        outcome = case.withdraw("tools", title, reason)
    elif tools:
        advice = case.advise(
            "tools",
            title=title,
            rationale=_("Their schemas are no longer sent with every request."),
            effect=_(
                "Would have taken {chars} characters out of each request: {tools}.",
                chars=sum(facts.chars_by_tool[tool] for tool in tools),
                tools=", ".join(tools),
            ),
            saving=estimate(
                _("their schemas, at four characters a token"),
                sum(facts.usd_by_tool[tool] for tool in tools),
            ),
            risk=_("The agent can no longer use them, even when you ask for it."),
            source=case.manual,
        )
        outcome = tune(case, advice, *wishes)
    yield outcome
    if isinstance(outcome, Withdrawn) and not outcome.already_done:
        yield case.advise(
            "review",
            title=_("Load only the tools that a project needs"),
            rationale=_("Each server and plugin adds its schemas to every request."),
            steps=[_("Switch off the servers and plugins whose tools you do not use.")],
            risk=_("The agent can no longer use them, even when you ask for it."),
        )


def _removable(
    harness: str, sizes: dict[str, int], called: set[str]
) -> tuple[list[str], list[Wish]]:
    """Built-in tools only: MCP servers are A1's, which waits a month before it judges."""
    if harness == CLAUDE_CODE:
        large = (tool for tool, chars in sizes.items() if chars >= _SMALLEST_SCHEMA)
        tools = sorted(tool for tool in large if tool.isalnum())
        return tools, [Wish(knobs.CLAUDE_DENY, tool) for tool in tools]
    if harness == DSH:
        needed = {ROW_OF_TOOL.get(tool) for tool in called} | {"tool-subagent", "tool-web"}
        tools = sorted(t for t in sizes if t in ROW_OF_TOOL and ROW_OF_TOOL[t] not in needed)
        rows = sorted({ROW_OF_TOOL[tool] for tool in tools})
        return tools, [Wish(knobs.dsh_row_switch(row), True) for row in rows]
    if harness != CODEX or called & _CODEX_AGENT_TOOLS:
        return [], []
    tools = sorted(sizes.keys() & _CODEX_AGENT_TOOLS)
    return tools, [Wish(knobs.CODEX_AGENTS, False)]


def _assets(case: Case[IdleFacts]) -> list[Asset]:
    places = (place for signal in case.signals for place in signal.facts.places)
    return list(dict.fromkeys(asset for setup, asset in places if setup.harness == case.harness))


def _switch_off(case: Case, name: str, *, title: str, rationale: str, risk: str) -> Advice:
    return case.advise(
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
        source=case.manual,
        risk=risk,
    )
