"""The list of sessions and the story of one, in each format."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from rich.cells import cell_len, set_cell_size

from clinic.adapters import TITLES
from clinic.commands import show_command
from clinic.i18n import _, duration, usd
from clinic.render.lines import Line
from clinic.render.spreadsheet import to_csv
from clinic.render.wording import compact, joined, label, one_line, share, tail
from clinic.stories import SessionList, SessionRow, Story, Turn

_ID_CHARS = 8
_FILES_NAMED = 3
_INDENT = " " * 26


def as_json(view: SessionList | Story) -> str:
    return msgspec.json.format(msgspec.json.encode(view)).decode() + "\n"


def list_csv(view: SessionList) -> str:
    rows = msgspec.to_builtins(view.sessions)
    return to_csv(SessionRow.__struct_fields__, (list(row.values()) for row in rows))


def list_lines(view: SessionList, width: int) -> Iterator[Line]:
    if not view.sessions:
        yield Line(_("No sessions were found. `clinic scan` shows where clinic looked."))
        return
    heading = _(
        "Showing {shown} of {count}, which cost {cost:usd} in all. Times are in {zone}.",
        shown=len(view.sessions),
        count=view.rows_in_all,
        cost=view.cost_usd,
        zone=view.timezone,
    )
    yield from (Line(heading, "bold"), Line())
    for row in view.sessions:
        cost = _cost(row.cost_usd, row.cost_is_lower_bound)
        runs = _("{count:run|runs}", count=row.runs) if row.runs > 1 else ""
        yield _fitted(
            f"{when(row.started):11} {cost:>11}   ", joined(runs, row.title), width, "bold"
        )
        place = joined(_length(row), row.repo_name, row.branch, TITLES[row.harness])
        yield _fitted(f"{one_line(row.id[-_ID_CHARS:]):26}", place, width, "dim")
        if row.worst_finding:
            yield _fitted(_INDENT, f"! {row.worst_finding}", width, "yellow")
    yield from (Line(), Line(_("`clinic session ID` tells the story of one.")))


def story_lines(story: Story, width: int) -> Iterator[Line]:
    yield _fitted("", story.title or story.id, width, "bold")
    yield from (Line(one_line(text)) for text in overview(story))
    is_unpriced = story.cost_is_lower_bound and not story.cost_usd
    for number, turn in enumerate(story.turns, 1):
        cost = "–" if is_unpriced else usd(turn.cost_usd)
        is_costliest = number in story.costliest_turns
        mark = "▶" if is_costliest else " "
        lead = f"{mark}{number:>3} {when(turn.started):11} {cost:>7}  "
        yield Line()
        yield _fitted(lead, turn.prompt or _("(no prompt)"), width, "bold")
        yield from (Line(one_line(text), "dim", " " * 5) for text in particulars(turn))
        for finding in turn.findings:
            yield Line(one_line(f"{label(finding.severity)}: {finding.summary}"), "yellow", "   ! ")
    if story.costliest_turns:
        command = show_command(story.turns[story.costliest_turns[0] - 1].locator)
        yield from (Line(), Line(one_line(command), "cyan", wraps=False))


def overview(story: Story) -> Iterator[str]:
    yield joined(story.id, TITLES[story.harness], story.repo_name, story.branch)
    cost = usd(story.cost_usd)
    if story.cost_is_lower_bound:
        cost = _("at least {amount}", amount=cost) if story.cost_usd else _("Unpriced")
    yield joined(
        cost,
        f"{when(story.started)} ({story.timezone})" if story.started else "",
        _length(story),
        _("{count:subagent|subagents}", count=story.subagents) if story.subagents else "",
    )
    if numbers := story.costliest_turns:
        dollars = sum(story.turns[number - 1].cost_usd for number in numbers)
        yield _(
            "The costliest stretch is at prompt {numbers}: {cost:usd}, or {share} of the session.",
            numbers="–".join(map(str, sorted({numbers[0], numbers[-1]}))),
            cost=dollars,
            share=share(dollars, story.cost_usd),
        )


def particulars(turn: Turn) -> Iterator[str]:
    counts = (
        (turn.tool_calls, _("{count:call|calls}", count=turn.tool_calls)),
        (turn.failures, _("{count} failed", count=turn.failures)),
        (turn.refusals, _("{count} refused", count=turn.refusals)),
        (turn.subagents, _("{count:subagent|subagents}", count=turn.subagents)),
        (turn.compactions, _("{count:compaction|compactions}", count=turn.compactions)),
        (turn.cache_losses, _("{count:cache loss|cache losses}", count=turn.cache_losses)),
        (turn.context_tokens, _("context {size}", size=compact(turn.context_tokens))),
    )
    yield joined(_length(turn), *(text for count, text in counts if count))
    if files := turn.files_changed:
        names = [tail(path, 1).removeprefix("…/") for path in files[:_FILES_NAMED]]
        listed = ", ".join(names + ["…"] * (len(files) > _FILES_NAMED))
        yield _("Changed {count:file|files}: {names}", count=len(files), names=listed)


def when(moment: datetime | None) -> str:
    return f"{moment:%m-%d %H:%M}" if moment else "–"


def _cost(dollars: float, is_lower_bound: bool) -> str:
    if is_lower_bound and not dollars:
        return _("Unpriced")
    return "≥" * is_lower_bound + usd(dollars)


def _length(span: SessionRow | Turn) -> str:
    """How long it took; nothing if its log has no times."""
    return duration(span.seconds) if span.started else ""


def _fitted(lead: str, text: str, width: int, style: str) -> Line:
    text, room = one_line(text), max(width - cell_len(lead), 10)
    cut = text if cell_len(text) <= room else set_cell_size(text, room - 1) + "…"
    return Line(cut, style, lead, wraps=False)
