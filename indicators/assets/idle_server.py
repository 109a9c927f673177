import re
from collections.abc import Iterable, Sequence

from clinic.i18n import N_, _
from clinic.indicators.assets.idle import IdleFacts, IdleIndicator, Installed, Window
from clinic.indicators.base import Environment, Observed, Signal, group_by
from clinic.provenance import named
from clinic.records import Kind, Session, ToolCall
from clinic.report import Evidence, Severity
from clinic.setups import Setup


class IdleServer(IdleIndicator, frozen=True):
    """An MCP server is configured and enabled, yet was not called in a window of at least
    `min_days` days, from the agent's first session until now.

    Why: it is started with every session, and its tools take up context and attention.

    Guards: a mention or a tool search is not a use. Calls are matched against the known names of
    servers. A server whose `disabled` is computed is not judged, nor is any when only some of the
    sessions were read.

    False alarms: a server that is kept for a rare task, or that was added only days ago.

    Remedy: switch it off; it can be switched on again.
    """

    id = "A1"
    title = N_("Idle MCP server")
    headline = N_("An MCP server is loaded but never used")

    def observe(self, session: Session) -> list[str]:
        calls = (call for call in session.own(ToolCall) if call.kind is Kind.MCP)
        return sorted({f"mcp__{call.server}__" if call.server else call.name for call in calls})

    def installed(self, setups: Sequence[Setup]) -> Iterable[Installed]:
        pairs = ((setup, server) for setup in setups for server in setup.servers)
        return group_by(pairs, lambda pair: (pair[0].home, pair[0].harness, pair[1].name)).values()

    def is_used(self, places: Installed, seen: Observed[list[str]]) -> bool:
        setup, server = places[0]
        tools = {
            tool
            for session, called in seen
            if (session.home, session.harness) == (setup.home, setup.harness)
            for tool in called
        }
        names = [other.name for other in setup.servers]
        return any(_belongs_to(tool, server.name, names) for tool in tools)

    def idle(
        self, places: Installed, window: Window, environment: Environment
    ) -> Signal[IdleFacts]:
        setup, server = places[0]
        return self.signal(
            [],
            key=(setup.harness, server.name, setup.home),
            subject=named(server.name),
            severity=Severity.LOW,
            summary=_(
                "The MCP server {name} is switched on, but was never called in {days:day|days}. In "
                "that time you ran {sessions:session|sessions} on {active:day|days}.",
                name=named(server.name),
                days=int(window.days),
                sessions=window.sessions,
                active=window.active_days,
            ),
            caveat=_("It may be kept for a rare task, or have been added only lately."),
            evidence=(Evidence(asset.locator, _("configured here")) for _setup, asset in places),
            installed_in=(setup.harness,),
            facts=IdleFacts(places),
        )


def _belongs_to(tool: str, server: str, servers: Sequence[str]) -> bool:
    """A name is `mcp__<server>__<tool>`, or `<server>_<tool>` with the longest server that fits."""
    plain = _as_in_tool_names(tool)
    if tool.startswith("mcp__"):
        return plain.startswith(_as_in_tool_names(f"mcp__{server}__"))
    fitting = [name for name in servers if plain.startswith(_as_in_tool_names(f"{name}_"))]
    return server in fitting and len(server) == max(map(len, fitting))


def _as_in_tool_names(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "_", name.lower())
