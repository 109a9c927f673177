"""The list of sessions, as text and CSV."""

from collections.abc import Iterator

import msgspec
from rich.cells import cell_len

from clinic import commands
from clinic.adapters import TITLES
from clinic.columns import aligned
from clinic.i18n import N_, _, rough_duration
from clinic.render.lines import Line
from clinic.render.spreadsheet import to_csv
from clinic.render.stories import STYLES, cost, fitted, title
from clinic.render.wording import joined, label, one_line
from clinic.stories import SessionList, SessionRow


def list_csv(view: SessionList) -> str:
    rows = msgspec.to_builtins(view.sessions)
    cells = ((row | {"run_ids": " ".join(row["run_ids"])}).values() for row in rows)
    return to_csv(SessionRow.__struct_fields__, map(list, cells))


def list_lines(view: SessionList, width: int) -> Iterator[Line]:
    if not view.sessions:
        command = commands.scan_command(view.scope)
        yield Line(
            _("No sessions were found. This shows where clinic looked: {command}", command=command),
            wraps=False,
        )
        return
    heading = _(
        N_("{count:session|sessions} cost at least {cost:usd} at list prices. Times are in {zone}.")
        if view.cost_is_lower_bound
        else N_("{count:session|sessions} cost {cost:usd} at list prices. Times are in {zone}."),
        count=view.sessions_in_all,
        cost=view.cost_usd,
        zone=view.timezone,
    )
    yield from (Line(heading, "bold"), Line())
    leads = aligned([pair for row in view.sessions for pair in _leads(row, view.id_chars)], {1})
    edge = max(map(cell_len, leads)) + 2
    leads = [lead + " " * (edge - cell_len(lead)) for lead in leads]
    has_several = len({row.harness for row in view.sessions}) > 1
    for row, above, below in zip(view.sessions, leads[::2], leads[1::2], strict=True):
        runs = _("{count:run|runs}", count=row.runs) if row.runs > 1 else ""
        yield fitted(Line(joined(runs, title(row, view.anonymized)), "bold", above), width)
        place = joined(TITLES[row.harness] * has_several, row.repo_name, row.branch)
        yield fitted(Line(place, "dim", below, "dim"), width)
        if row.worst_finding:
            text = row.worst_finding
            if row.worst_severity:
                text = _("{label}: {text}", label=label(row.worst_severity), text=text)
            yield fitted(Line(f"! {text}", STYLES[row.worst_severity], " " * edge), width)
    yield Line()
    yield from (Line(remark, "dim") for remark in _remarks(view))
    command = commands.session_command("ID", commands.at_any_time(view.scope))
    yield Line(_("The story of one: {command}", command=one_line(command)), wraps=False)


def _leads(row: SessionRow, id_chars: int) -> list[tuple[str, str]]:
    """What stands to the left of the title, and to the left of the repository."""
    return [
        (
            f"{row.started:%Y-%m-%d %H:%M}" if row.started else "–",
            cost(row.cost_usd, row.cost_is_lower_bound) + "*" * row.is_partial,
        ),
        (one_line(row.id[-id_chars:]), rough_duration(row.seconds) if row.started else ""),
    ]


def _remarks(view: SessionList) -> Iterator[str]:
    if any(row.cost_is_lower_bound and row.cost_usd for row in view.sessions):
        yield _("≥ The real cost is higher: a log lacks some tokens, or a model has no price.")
    if any(row.is_partial for row in view.sessions):
        yield _("* Only the work within the period is counted.")
    if any(row.runs > 1 for row in view.sessions):
        yield _("The runs of a scripted job share a row. --each-run lists them one by one.")
    if left := view.rows_in_all - len(view.sessions):
        yield _("{count:more row is|more rows are} not shown. --limit 0 lists all.", count=left)
