"""The ledger's rankings, in one shape."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from clinic.i18n import _, duration, usd
from clinic.render import wording as say
from clinic.render.shares import share_in_words, whole_percents, whole_shares
from clinic.report import CostRow, Report, TimeRow


class Bar(NamedTuple):
    label: str
    name: str
    """The row's full name."""
    figure: str
    share: str
    """The row's share; empty where the rows are not parts of one whole."""
    length: float
    """The bar's length, in per cent of the longest."""


class Breakdown(NamedTuple):
    title: str
    bars: list[Bar]


def cost(report: Report) -> list[Bar]:
    return _bars(report.ledger.cost, whole=True)


def largest_parts(report: Report) -> list[Bar]:
    """The first screen's split. Each part has the share that it has in the full one."""
    ledger = sorted(report.ledger.cost, key=lambda row: -row.usd)
    percents = whole_percents([row.usd for row in ledger])
    by_name = {row.name: percent for row, percent in zip(ledger, percents, strict=True)}
    rows = report.summary.spending
    everything_else = 100 - sum(by_name.get(row.name, 0) for row in rows)
    bars = {bar.label: bar for bar in _bars(rows)}
    return [
        bars[row.label]._replace(
            share=share_in_words(row.usd, by_name.get(row.name, everything_else))
        )
        for row in rows
    ]


def time(report: Report) -> list[Bar]:
    return _bars(report.ledger.time, whole=True)


def by_origin(report: Report) -> list[Breakdown]:
    """Who ran up the cost. There is no point in splitting it among one home or one harness."""
    ledger = report.ledger
    harnesses = _bars(ledger.by_harness, lambda name: say.harness(name, report), whole=True)
    homes = _bars(ledger.by_home, say.tail, whole=True)
    return _filled(
        Breakdown(_("By repository"), _bars(ledger.by_repo, whole=True)),
        Breakdown(_("By model"), _bars(ledger.by_model, whole=True)),
        Breakdown(_("By agent"), harnesses if len(harnesses) > 1 else []),
        Breakdown(_("By home"), homes if len(homes) > 1 else []),
    )


def by_tool(report: Report) -> list[Breakdown]:
    ledger = report.ledger
    startup = _(
        "What sessions start with: each 1,000 tokens cost {usd:usd}",
        usd=ledger.startup_usd_per_1000_tokens,
    )
    return _filled(
        Breakdown(startup, _bars(ledger.startup, whole=True)),
        Breakdown(_("Re-reading tool output, by tool"), _bars(ledger.by_tool, whole=True)),
        Breakdown(_("Files that cost most to read"), _bars(ledger.dearest_files, say.tail)),
        Breakdown(_("Commands whose output cost most"), _bars(ledger.dearest_commands)),
        Breakdown(_("Slowest commands"), _bars(ledger.slowest_commands)),
    )


def _filled(*breakdowns: Breakdown) -> list[Breakdown]:
    return [breakdown for breakdown in breakdowns if breakdown.bars]


def _bars(
    rows: Sequence[CostRow | TimeRow], shorten: Callable[[str], str] = str, *, whole: bool = False
) -> list[Bar]:
    """The rows as bars, largest first, without zeros: those may only mean nothing was logged."""
    sizes = [(row.usd if isinstance(row, CostRow) else row.seconds, row) for row in rows]
    sizes = sorted((pair for pair in sizes if pair[0] > 0), key=lambda pair: -pair[0])
    shares = whole_shares([size for size, _row in sizes])
    return [
        Bar(
            label=row.label or shorten(row.name) or _("(unknown)"),
            name=row.label or row.name,
            figure=usd(size) if isinstance(row, CostRow) else duration(size),
            share=share if whole else "",
            length=round(max(100 * size / sizes[0][0], 1), 1),
        )
        for (size, row), share in zip(sizes, shares, strict=True)
    ]
