"""C10: fewer checks on work that is still running."""

from collections.abc import Iterator

from clinic.i18n import _, either
from clinic.indicators.cost.polling import PollingFacts
from clinic.money.changes import DropRequests
from clinic.prescriptions.base import Advice, Case, about
from clinic.prescriptions.lines import Line, id_ending, offer_lines, quoted_command
from clinic.report import Withdrawn

_FEWEST_SPARED = 0.2  # of the polls; with fewer, the agent waits long enough as it is


def wait_longer(case: Case[PollingFacts]) -> Iterator[Advice | Withdrawn]:
    title = _("Have the agent wait a minute between checks on running work")
    for signal in case.signals:
        requests, spare = signal.facts.requests, signal.facts.spare
        if len(spare) < _FEWEST_SPARED * requests:
            reason = _(
                "One check a minute would have spared only {spare} of {count:request|requests}.",
                spare=len(spare),
                count=requests,
            )
            yield case.withdraw(id_ending(case, signal), title, reason)
            continue
        line = Line(
            repo=signal.repo,
            text=_waiting_line(case, signal.facts),
            signals=[signal],
            forecast=about(
                _("your requests replayed with one check a minute, if the agent obeys"),
                DropRequests(spare),
            ),
        )
        yield from offer_lines(
            case,
            [line],
            title=title,
            rationale=_("Each check sends the whole conversation to the model again."),
            effect=_spared(signal.facts),
            risk=_("The agent may not obey, or may see a slow command's output a minute later."),
        )


def _spared(facts: PollingFacts) -> str:
    counts = {"count": facts.requests, "left": facts.requests - len(facts.spare)}
    if not facts.awaited:
        return _(
            "{count} requests did nothing but wait. At one check a minute, {left} would do.",
            **counts,
        )
    return _(
        "{count} requests did nothing but wait, often for `{command}`. At one a minute, {left} "
        "would do.",
        command=facts.awaited[0],
        **counts,
    )


def _waiting_line(case: Case, facts: PollingFacts) -> str:
    how = case.controls.how_to_wait(facts.tools)
    # An outline of several steps is left out, as it does not tell which of them was slow.
    if commands := list(filter(None, (quoted_command(c) for c in facts.awaited if "+" not in c))):
        named = either(commands)
        return _("While a slow command such as {commands} runs, {how}", commands=named, how=how)
    return _("While a slow command or a subagent runs, {how}", how=how)
