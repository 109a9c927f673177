"""`clinic usage` as a table with bars, as JSON and as CSV."""

import json
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from clinic.columns import GAP, aligned, shortened, widths
from clinic.i18n import N_, _, days, usd
from clinic.render import wording as say
from clinic.render.lines import Line, spaced
from clinic.render.quota import quota_lines
from clinic.render.spreadsheet import to_csv
from clinic.usage import Amounts, Row, Usage

_HEADINGS = {
    "day": N_("Day"),
    "week": N_("Week of"),
    "month": N_("Month"),
    "window": N_("Five-hour window"),
    "repo": N_("Repository"),
    "branch": N_("Branch"),
    "model": N_("Model"),
    "harness": N_("Harness"),
    "home": N_("Home"),
}
_WEEKDAYS = (N_("Mon"), N_("Tue"), N_("Wed"), N_("Thu"), N_("Fri"), N_("Sat"), N_("Sun"))
_OF_A_WINDOW = ("window_ends", "window_is_logged", "window_percent")
_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEAST_BAR, _MOST_BAR = 6, 30
_LEAST_NAME = 24


class _Entry(NamedTuple):
    """A line of the table. One without a row of its own is the sum of those under it."""

    name: str
    amounts: Amounts
    row: Row | None = None


def usage_json(usage: Usage) -> str:
    view = msgspec.to_builtins(usage) | {"rows": _records(usage)}
    return json.dumps(view, ensure_ascii=False, separators=(",", ":")) + "\n"


def usage_csv(usage: Usage) -> str:
    of_a_window = _OF_A_WINDOW if "window" in usage.by else ()
    header = ("name", *usage.by, *Amounts.__struct_fields__, *of_a_window)
    return to_csv(header, (list(map(record.get, header)) for record in _records(usage)))


def _records(usage: Usage) -> list[dict[str, Any]]:
    """The rows, each with a `name` that is made of its keys."""
    return [
        {"name": " / ".join(getattr(row, key) for key in usage.by), **msgspec.to_builtins(row)}
        for row in usage.rows
    ]


def usage_lines(usage: Usage, width: int) -> list[Line]:
    """The text's lines, safe to print. The table fits the width."""
    sections = [
        [Line(_headline(usage), "bold")],
        [*_table(usage, width), *_legend(usage)] if usage.rows else [],
        *quota_lines(usage),
        remarks(usage),
    ]
    return spaced(sections)


def remarks(usage: Usage) -> list[Line]:
    """What a reader must know to take the figures for what they are."""
    unread = (
        _("Could not read {path}: {reason}", path=p.path, reason=p.reason) for p in usage.problems
    )
    return [
        *(Line(say.one_line(note), "dim") for note in usage.notes),
        *(Line(say.one_line(text), "yellow") for text in unread),
    ]


def _headline(usage: Usage) -> str:
    if not usage.rows:
        return _("No usage was found. `clinic scan` says where clinic looked.")
    period = _("(no date)")
    if usage.started and usage.ended:
        period = days(usage.started, usage.ended)
    totals = usage.totals
    cost = _("{amount} at list prices", amount=usd(totals.cost_usd))
    if totals.requests_unpriced and not totals.cost_usd:
        cost = _("cost unknown")
    elif usage.cost_is_lower_bound:
        cost = _("at least {amount} at list prices", amount=usd(totals.cost_usd))
    return _("{period} ({zone}): {cost}", period=period, zone=usage.timezone, cost=cost)


def _table(usage: Usage, width: int) -> Iterator[Line]:
    entries = [*_entries(usage, usage.rows), _Entry(_("Total"), usage.totals)]
    *outer, inner = (_(_HEADINGS[key]) for key in usage.by)
    names = [" / ".join(outer), "  " * len(outer) + inner]
    names += [say.one_line(entry.name) for entry in entries]
    has_quota = any(row.window_percent not in (None, msgspec.UNSET) for row in usage.rows)
    (longest,) = widths([[name] for name in names])
    for is_detailed in (True, False):
        figures = [*_headings(is_detailed), *(_figures(e.amounts, is_detailed) for e in entries)]
        if has_quota:
            quotas = ("", _("Quota"), *map(_percent, entries))
            figures = [[quota, *row] for quota, row in zip(quotas, figures, strict=True)]
        room = width - sum(size + len(GAP) for size in widths(figures)) - len(GAP)
        if longest + _LEAST_BAR <= room:
            break
    name_cells = min(longest, max(room - _LEAST_BAR, _LEAST_NAME))
    cells = [[shortened(name, name_cells), *row] for name, row in zip(names, figures, strict=True)]
    upper, lower, *texts = aligned(cells, right=range(1, len(cells[0])))
    yield from (Line(heading, "dim", wraps=False) for heading in (upper, lower) if heading)
    measure = "cost_usd" if usage.totals.cost_usd else "tokens"
    most = max(getattr(row, measure) for row in usage.rows) or 1
    for text, entry in zip(texts, entries, strict=True):
        if not entry.row:
            yield Line(text, "bold", wraps=False)
        elif bar := _bar(getattr(entry.row, measure) / most, min(room - name_cells, _MOST_BAR)):
            yield Line(bar, "cyan", lead=text + GAP, wraps=False)
        else:
            yield Line(text, wraps=False)


def _entries(usage: Usage, rows: Sequence[Row], depth: int = 0) -> Iterator[_Entry]:
    key = usage.by[depth]
    for _value, members in groupby(rows, lambda row: getattr(row, key)):
        group = list(members)
        name = "  " * depth + _name(usage, group[0], key)
        if depth == len(usage.by) - 1:
            yield _Entry(name, group[0], group[0])
        else:
            yield _Entry(name, Amounts.of(group))
            yield from _entries(usage, group, depth + 1)


def _name(usage: Usage, row: Row, key: str) -> str:
    value: str = getattr(row, key)
    if not value:
        return _("(no branch)") if key == "branch" else _("(not known)")
    if key == "day":
        return f"{value} {_(_WEEKDAYS[date.fromisoformat(value).weekday()])}"
    if key == "window":
        mark = "" if row.window_is_logged else "*"
        return f"{datetime.fromisoformat(value):%Y-%m-%d %H:%M}-{row.window_ends:%H:%M}{mark}"
    if key == "repo":
        return usage.repository(value)
    return usage.harnesses.get(value, value) if key == "harness" else value


def _headings(is_detailed: bool) -> list[list[str]]:
    """Two rows, between which a heading is split at its last space."""
    detailed = (_("Input"), _("Output"), _("Cache read"), _("Cache write"))
    headings = [_("Requests"), *(detailed if is_detailed else [_("Tokens")]), _("Spent")]
    parts = [heading.rpartition(" ") for heading in headings]
    return [[part[0] for part in parts], [part[2] for part in parts]]


def _figures(amounts: Amounts, is_detailed: bool) -> list[str]:
    cached = amounts.cache_read_tokens, amounts.cache_write_tokens
    counts = (amounts.input_tokens, amounts.output_tokens, *cached)
    tokens = list(map(say.compact, counts if is_detailed else [amounts.tokens]))
    if amounts.requests_without_tokens == amounts.requests:
        tokens = ["?"] * len(tokens)
    cost = usd(amounts.cost_usd)
    if amounts.requests_unpriced:
        cost = f">{cost.lstrip('<')}" if amounts.cost_usd else _("Unpriced")
    return [f"{amounts.requests:,}", *tokens, cost]


def _percent(entry: _Entry) -> str:
    percent = entry.row.window_percent if entry.row else None
    return f"{percent:.3g}%" if isinstance(percent, int | float) else ""


def _bar(share: float, cells: int) -> str:
    if not share or cells < 1:
        return ""
    whole, eighths = divmod(max(1, round(share * cells * 8)), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()


def _legend(usage: Usage) -> Iterator[Line]:
    if any(row.window_is_logged is False for row in usage.rows):
        legend = _(
            "* No log says when this window reset, so it is taken to begin on the hour of its "
            "first request."
        )
        yield Line(legend, "dim")
