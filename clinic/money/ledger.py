"""Each session's account of money and time, and their sum."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, tzinfo
from typing import TypeVar

from msgspec import Struct

from clinic import redact, shell
from clinic.i18n import N_, _
from clinic.money import startup
from clinic.money.attribution import Part
from clinic.money.bill import PricedSession
from clinic.money.slices import Slice, slices_of
from clinic.money.timing import Activity, running_time, time_spent
from clinic.provenance import own
from clinic.records import CHARS_PER_TOKEN, Approval, Reply, Request, Role, ToolCall
from clinic.report import CostRow, Ledger, Repository, SessionSummary, TimeRow, Unpriced

_TOP_ROWS = 10
# Naming a command means parsing it, which is not worth it for the small and the quick.
_NOTABLE_CHARS = 2000
_NOTABLE_SECONDS = 5

_LABELS: dict[Part | Activity, str] = {
    Part.STARTUP: N_("What each session loads at the start"),
    Part.TOOL_RESULTS: N_("Re-reading tool output"),
    Part.CONVERSATION: N_("Re-reading prompts, replies and reasoning"),
    Part.CACHE_REBUILDS: N_("Paying again after the cache was lost"),
    Part.OUTPUT: N_("What the model wrote"),
    Part.SUBAGENTS: N_("All the work of subagents"),
    Part.AUXILIARY: N_("Background requests"),
    Part.UNATTRIBUTED: N_("Content that the logs do not show"),
    Activity.MODEL: N_("Waiting for the model"),
    Activity.TOOLS: N_("Running tools"),
    Activity.APPROVALS: N_("Waiting for your approval"),
    Activity.RETRIES: N_("Retrying failed requests"),
}

Key = TypeVar("Key")


class Account(Struct, kw_only=True):
    parts: dict[Part, float]
    startup_tokens: float
    rebuild_usd: float  # also of a subagent, whose parts are all one
    slices: list[Slice]
    startup: dict[str, float]
    startup_usd_per_token: float
    by_tool: dict[str, float]
    by_file: dict[str, float]
    by_command: dict[str, float]
    time: dict[Activity, float]
    estimates_waits: bool
    command_seconds: dict[str, float]
    unpriced_requests: dict[str, float]
    unpriced_tokens: dict[str, float]
    priced_in_part: int
    unlogged_output_usd: float


def keep_account(session: PricedSession) -> Account:
    bill, requests = session.bill, session.own(Request)
    charges = list(zip(requests, bill.charges(requests), strict=True))
    priced = [(request, charge) for request, charge in charges if charge.rates]
    unpriced = [request for request, charge in charges if not charge.rates]
    # A subagent's cost is one row of the ledger, and its time lies within its caller's.
    is_main = session.role is Role.MAIN
    whole = Part.SUBAGENTS if session.role is Role.SUBAGENT else Part.AUXILIARY
    parts = bill.parts if is_main else {whole: sum(bill.parts.values())}
    calls = session.own(ToolCall) if is_main else []
    commands = [call for call in calls if call.command]
    by_file = _sum((call.targets[0], bill.booked_usd(call)) for call in calls if call.targets)
    return Account(
        parts=parts,
        startup_tokens=bill.startup_tokens,
        rebuild_usd=sum(charge.rebuild_usd for _request, charge in priced),
        slices=slices_of(session),
        startup=startup.startup_costs(session) if is_main else {},
        startup_usd_per_token=startup.usd_per_token(session) if is_main else 0,
        by_tool=_sum((call.name, bill.booked_usd(call)) for call in calls),
        by_file=_sum((redact.path(f), usd) for f, usd in _largest(by_file)[: 3 * _TOP_ROWS]),
        by_command=_sum(
            (shell.outline(call), bill.booked_usd(call))
            for call in commands
            if call.chars >= _NOTABLE_CHARS
        ),
        time=time_spent(session) if is_main else {},
        estimates_waits=is_main and any(approval.is_estimate for approval in session.own(Approval)),
        command_seconds=_sum(
            (shell.outline(call), seconds)
            for call in commands
            if (seconds := running_time(call)) >= _NOTABLE_SECONDS
        ),
        unpriced_requests=_sum((request.model, 1) for request in unpriced),
        unpriced_tokens=_sum((r.model, r.tokens) for r in unpriced),
        priced_in_part=sum(charge.is_floor for _request, charge in priced),
        unlogged_output_usd=_unlogged_output_usd(session),
    )


def _unlogged_output_usd(session: PricedSession) -> float:
    """What replies cost beyond a placeholder count, going by their length."""
    if all(request.output_is_final for request in session.own(Request)):
        return 0
    usd, request = 0.0, None
    for event in session.own_events:
        if type(event) is Request:
            request = None if event.output_is_final else event
        elif type(event) is Reply and request and (rates := session.bill.charge(request).rates):
            usd += max(0, event.chars / CHARS_PER_TOKEN - request.output) * rates.output
    return usd


def add_up(
    sessions: Sequence[SessionSummary],
    accounts: Sequence[Account],
    repositories: Sequence[Repository] = (),
    zone: tzinfo = UTC,
) -> Ledger:
    names = {repository.key: repository.name for repository in repositories}
    by_repo = _rows(_sum((session.repo, session.cost_usd) for session in sessions))
    parts = _merge(account.parts for account in accounts)
    time = _merge(account.time for account in accounts)
    activities = {kind: _(_LABELS[kind]) for kind in Activity}
    if any(account.estimates_waits for account in accounts):
        activities[Activity.APPROVALS] = _("Waiting for your approval (estimated)")
    priced = [s for account in accounts for s in account.slices if s.requests > s.requests_unpriced]
    days = _sum((_date(each.time, zone), each.usd) for each in priced)
    slowest = _largest(_merge(account.command_seconds for account in accounts))
    return Ledger(
        cost=[CostRow(part.value, parts.get(part, 0), _(_LABELS[part])) for part in Part],
        by_day=[CostRow(day, usd) for day, usd in sorted(days.items())],
        by_project=_rows(_sum((session.project, session.cost_usd) for session in sessions)),
        by_repo=[CostRow(row.name, row.usd, names.get(row.name, "")) for row in by_repo],
        by_model=_rows(_sum((each.model, each.usd) for each in priced)),
        by_harness=_rows(_sum((session.harness, session.cost_usd) for session in sessions)),
        by_home=_rows(_sum((session.home, session.cost_usd) for session in sessions)),
        startup=[
            CostRow(own(row.name), row.usd, _(startup.LABELS[row.name]))
            for row in _rows(_merge(account.startup for account in accounts))
        ],
        startup_usd_per_1000_tokens=1000 * sum(each.startup_usd_per_token for each in accounts),
        by_tool=_rows(_merge(account.by_tool for account in accounts)),
        dearest_files=_rows(_merge(account.by_file for account in accounts))[:_TOP_ROWS],
        dearest_commands=_rows(_merge(account.by_command for account in accounts))[:_TOP_ROWS],
        time=[TimeRow(kind.value, time.get(kind, 0), activities[kind]) for kind in Activity],
        slowest_commands=[TimeRow(*row) for row in slowest[:_TOP_ROWS]],
        unpriced=unpriced_models(accounts),
    )


def unpriced_models(accounts: Sequence[Account]) -> list[Unpriced]:
    requests = _merge(account.unpriced_requests for account in accounts)
    tokens = _merge(account.unpriced_tokens for account in accounts)
    return [Unpriced(model, int(requests[model]), int(n)) for model, n in _largest(tokens)]


def _sum(amounts: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    sums: defaultdict[Key, float] = defaultdict(float)
    for key, amount in amounts:
        sums[key] += amount
    return dict(sums)


def _merge(tables: Iterable[Mapping[Key, float]]) -> dict[Key, float]:
    return _sum(item for table in tables for item in table.items())


def _largest(table: Mapping[str, float]) -> list[tuple[str, float]]:
    return sorted(table.items(), key=lambda item: (-item[1], item[0]))


def _rows(table: Mapping[str, float]) -> list[CostRow]:
    return [CostRow(name, usd) for name, usd in _largest(table) if usd]


def _date(time: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(time, zone).date().isoformat() if time else ""
