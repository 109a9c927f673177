"""The part of `clinic usage` that is about a plan's quota, as text."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from clinic.columns import aligned, shortened
from clinic.commands import show_command
from clinic.i18n import N_, _, either, usd
from clinic.records import Window
from clinic.render import wording as say
from clinic.render.lines import Line
from clinic.usage import Amounts, LatestReading, Usage, UsedUp

_LIMITS = {
    Window.FIVE_HOUR: N_("five-hour limit"),
    Window.WEEKLY: N_("weekly limit"),
    Window.OTHER: N_("usage limit"),
}
_WINDOWS = {Window.FIVE_HOUR: N_("five-hour"), Window.WEEKLY: N_("weekly"), Window.OTHER: ""}
_LATEST_LIMITS = 3
_MOST_SPENDERS = 3
_NAME_CELLS = 30
_INDENT = "  "


def quota_lines(usage: Usage) -> list[list[Line]]:
    """The sections on the limits that were reached, the latest readings, and what is unknown."""
    if not (usage.rows or usage.limits or usage.readings):
        return []
    return [list(_limits(usage)), list(_readings(usage)), list(_gaps(usage))]


def _limits(usage: Usage) -> Iterator[Line]:
    in_full = "window" in usage.by
    shown = usage.limits if in_full else usage.limits[-_LATEST_LIMITS:]
    if shown:
        yield Line(_("Limits reached"), "bold")
    if earlier := len(usage.limits) - len(shown):
        more = _("{count} earlier; add --by window to see them all.", count=earlier)
        yield Line(more, "dim", _INDENT)
    for limit in shown:
        when = _time(limit.reached) if limit.reached else _("(no date)")
        yield Line(_what_happened(limit, usage), "yellow", f"{_INDENT}{when}  ", "yellow")
        yield from _what_ran(limit, usage)
        if limit.locator and in_full:
            yield Line(show_command(limit.locator), "cyan", _INDENT * 2, wraps=False)


def _what_happened(limit: UsedUp, usage: Usage) -> str:
    account, name = _account(limit.harness, limit.home, usage), _(_LIMITS[limit.window])
    if not limit.resets:
        return _("{account} reached its {limit}", account=account, limit=name)
    time = _time(limit.resets, limit.reached)
    return _(
        "{account} reached its {limit}, with a reset at {time}",
        account=account,
        limit=name,
        time=time,
    )


def _what_ran(limit: UsedUp, usage: Usage) -> Iterator[Line]:
    summary, spenders = _("The logs show no refused request."), limit.ran or []
    if limit.refusals:
        summary = _("It refused {count:request|requests}.", count=limit.refusals)
    if spenders:
        summary = _(
            "{outcome} In that window: {sessions:session|sessions}, {cost}.",
            outcome=summary,
            sessions=len(spenders),
            cost=_cost(Amounts.of(spenders)),
        )
    yield Line(summary, lead=_INDENT * 2)
    rows = [
        (
            _cost(each),
            say.one_line(say.session_name(each.id)),
            shortened(say.one_line(usage.repository(each.repo)), _NAME_CELLS),
        )
        for each in spenders[:_MOST_SPENDERS]
    ]
    yield from (Line(row, lead=_INDENT * 3, wraps=False) for row in aligned(rows, right=[0]))


def _cost(amounts: Amounts) -> str:
    is_unpriced = amounts.requests_unpriced and not amounts.cost_usd
    return _("Unpriced") if is_unpriced else usd(amounts.cost_usd)


def _readings(usage: Usage) -> Iterator[Line]:
    if usage.readings:
        yield Line(_("Quota used, as last seen"), "bold")
    rows = [_reading(reading, usage) for reading in usage.readings]
    for reading, row in zip(usage.readings, aligned(rows, right=[2]), strict=True):
        style = "dim" if reading.has_reset else "yellow" if reading.percent >= 100 else ""
        yield Line(row, style, _INDENT, wraps=False)


def _gaps(usage: Usage) -> Iterator[Line]:
    """What is not there, so that it is never taken for 0%."""

    def titles(harnesses: Sequence[str]) -> str:
        return either([usage.harnesses.get(name, name) for name in harnesses])

    # The harnesses that were read either have readings, or are said to lack them.
    read = {*usage.percentages_not_logged, *(each.harness for each in usage.readings)}
    if usage.rows and not usage.limits and read - set(usage.limits_not_logged):
        yield Line(_("These sessions ran into no usage limit."))
    if names := usage.limits_not_logged:
        yield Line(_("These logs do not record limits for {harnesses}.", harnesses=titles(names)))
    if names := usage.percentages_not_logged:
        yield Line(_("Quota percentages are not logged for {harnesses}.", harnesses=titles(names)))
    for harness in usage.status_line_would_tell:
        hint = _(
            "To record them for {harness} from now on, run `clinic install statusline`.",
            harness=usage.harnesses[harness],
        )
        yield Line(hint)


def _reading(reading: LatestReading, usage: Usage) -> tuple[str, ...]:
    name = _account(reading.harness, reading.home, usage)
    if reading.allowance not in ("", reading.harness):
        name = f"{name} ({reading.allowance})"
    state = _("has reset since") if reading.has_reset else ""
    if reading.resets and not reading.has_reset:
        state = _("resets {time}", time=_time(reading.resets, reading.seen))
    return (
        shortened(say.one_line(name), _NAME_CELLS),
        _(_WINDOWS[reading.window]),
        f"{reading.percent:.3g}%",
        _time(reading.seen),
        state,
    )


def _account(harness: str, home: str, usage: Usage) -> str:
    """A harness, with its home if there are several."""
    homes = {each.home for each in usage.limits} | {each.home for each in usage.readings}
    title = usage.harnesses.get(harness, harness)
    return f"{title} {say.tail(home, 1)}" if len(homes) > 1 else title


def _time(moment: datetime, beside: datetime | None = None) -> str:
    """A time, without what it shares with the one that it stands beside."""
    if not beside:
        return f"{moment:%Y-%m-%d %H:%M}"
    return f"{moment:%H:%M}" if moment.date() == beside.date() else f"{moment:%m-%d %H:%M}"
