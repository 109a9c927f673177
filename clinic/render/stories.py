"""The story of a session as text, and the phrases that its page shares."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date

import msgspec
from rich.cells import cell_len, set_cell_size

from clinic import commands
from clinic.adapters import TITLES
from clinic.i18n import _, duration, usd
from clinic.paths import last_name
from clinic.render.lines import Line
from clinic.render.wording import compact, joined, label, one_line, share
from clinic.report import Severity
from clinic.stories import SessionList, SessionRow, Setback, Sighting, Story, Turn

STYLES = {Severity.HIGH: "red", Severity.MEDIUM: "yellow", Severity.LOW: "", None: ""}
_FILES_NAMED = 3
_SETBACKS_NAMED = 3
_MOSTLY = 0.9
_LEAST_CELLS = 10
_INDENT = " " * 5


def as_json(view: SessionList | Story) -> str:
    return msgspec.json.format(msgspec.json.encode(view)).decode() + "\n"


def story_lines(story: Story, width: int) -> Iterator[Line]:
    yield from _head(story, width)
    yield from _turns(story, width, first=0)
    if story.other_findings:
        yield from (Line(), Line(_("Also found in this session"), "bold"))
        yield from (_finding(each, story) for each in story.other_findings)
    if story.turns:
        number = max(story.costliest_turns or [1], key=lambda n: story.turns[n - 1].cost_usd)
        command = commands.show_command(story.turns[number - 1].locator)
        yield from (Line(), Line(_("To read prompt {number} and its answer:", number=number)))
        yield Line(one_line(command), "cyan", wraps=False)
    if command := remedies_command(story):
        yield Line(_("To see what to do about the findings:"))
        yield Line(one_line(command), "cyan", wraps=False)


def latest_lines(story: Story, width: int, fits: Callable[[list[Line]], bool]) -> list[Line]:
    """The top of the story, and as many of the latest turns as fit on a screen."""
    head, count = list(_head(story, width)), len(story.turns)

    def from_turn(first: int) -> list[Line]:
        left_out = _("… {count:earlier prompt|earlier prompts}", count=first)
        return [*head, *[Line(left_out, "dim")] * bool(first), *_turns(story, width, first)]

    first = max(count - 1, 0)
    while first and fits(from_turn(first - 1)):
        first -= 1
    lines = from_turn(first)
    if not fits(lines) and story.turns:
        head = head[:1]
        lines = from_turn(first)
    while len(lines) > 1 and not fits(lines):
        lines.pop()
    return lines


def _head(story: Story, width: int) -> Iterator[Line]:
    yield fitted(Line(title(story, story.anonymized), "bold"), width)
    yield from (Line(one_line(text), "dim") for text in identity(story))
    yield from (Line(one_line(text)) for text in (joined(*figures(story)), *remarks(story)))
    if story.costliest_turns:
        yield Line(stretch(story), "cyan")


def _turns(story: Story, width: int, first: int) -> Iterator[Line]:
    day: date | None = None
    for number, turn in enumerate(story.turns[first:], first + 1):
        yield Line()
        if turn.started and turn.started.date() != day:
            day = turn.started.date()
            yield Line(str(day), "dim underline")
        is_costliest = number in story.costliest_turns
        mark, time = "▶" if is_costliest else " ", f"{turn.started:%H:%M}" if turn.started else ""
        lead = f"{mark}{number:>3} {time:5} {turn_cost(turn, story):>7}  "
        text = Line(prompt(turn, story), "bold", lead, "bold cyan" if is_costliest else "")
        yield fitted(text, width)
        yield Line(joined(*particulars(turn)), "dim", _INDENT)
        if turn.files_changed:
            yield Line(one_line(changed(turn.files_changed)), "dim", _INDENT)
        for note in setbacks(turn)[:_SETBACKS_NAMED]:
            yield fitted(Line(note, "", "   ✗ ", "red"), width)
        yield from (_finding(each, story) for each in turn.findings)


def _finding(finding: Sighting, story: Story) -> Line:
    text = told(finding, story)
    if finding.severity:
        text = _("{label}: {text}", label=label(finding.severity), text=text)
    return Line(one_line(text), STYLES[finding.severity], "   ! ", STYLES[finding.severity])


def fitted(line: Line, width: int) -> Line:
    """The line, safe to print, and cut short so that it takes one row."""
    text, room = one_line(line.text), max(width - cell_len(line.lead), _LEAST_CELLS)
    cut = text if cell_len(text) <= room else set_cell_size(text, room - 1).rstrip() + "…"
    return line._replace(text=cut, wraps=False)


def title(row: SessionRow, is_anonymized: bool) -> str:
    if not row.log:
        return _("(its log is gone)")
    return row.title or _without_text(is_anonymized)


def prompt(turn: Turn, story: Story) -> str:
    return turn.prompt or _without_text(story.anonymized)


def _without_text(is_anonymized: bool) -> str:
    return _("(hidden)") if is_anonymized else _("(no prompt)")


def identity(story: Story) -> list[str]:
    return [
        joined(TITLES[story.harness], story.id),
        *filter(None, [joined(story.repo_name, story.branch, ", ".join(story.models))]),
    ]


def figures(story: Story) -> list[str]:
    """What the whole session came to."""
    amount = usd(story.cost_usd)
    if story.cost_is_lower_bound:
        amount = _("at least {amount}", amount=amount) if story.cost_usd else _("Unpriced")
    prompts = _("{count:prompt|prompts}", count=story.prompts)
    if (untyped := len(story.turns) - story.prompts) > 0:
        prompts = _("{prompts} and {count:other turn|other turns}", prompts=prompts, count=untyped)
    counts = (
        (story.prompts, prompts),
        (story.requests, _("{count:request|requests}", count=story.requests)),
        (story.tool_calls, _("{count:call|calls}", count=story.tool_calls)),
        (story.subagents, _("{count:subagent|subagents}", count=story.subagents)),
    )
    return [amount, *(text for count, text in counts if count)]


def remarks(story: Story) -> Iterator[str]:
    if story.started:
        when = f"{story.started:%Y-%m-%d %H:%M} ({story.timezone})"
        busy = sum(turn.seconds - turn.paused_seconds for turn in story.turns)
        if 0 < busy < _MOSTLY * story.seconds:
            yield _(
                "It began at {when} and lasted {all:roughly}, with {busy:roughly} of work.",
                when=when,
                all=story.seconds,
                busy=busy,
            )
        else:
            yield _("It began at {when} and lasted {all:roughly}.", when=when, all=story.seconds)
    if story.is_partial:
        yield _("Only the work within the period is counted.")
    if story.job_runs > 1:
        yield _("It is one of {count} runs of a scripted job.", count=story.job_runs)
    if not story.log:
        yield _(
            "This is what clinic's history has, which keeps no conversation. "
            "{count:call|calls} failed or did not run.",
            count=story.tool_errors,
        )


def stretch(story: Story) -> str:
    """The sentence that points out the costliest stretch."""
    first, last = story.costliest_turns[0], story.costliest_turns[-1]
    dollars = sum(turn.cost_usd for turn in story.turns[first - 1 : last])
    fields = {"first": first, "cost": dollars, "share": share(dollars, story.cost_usd)}
    if first == last:
        return _("▶ Prompt {first} cost the most: {cost:usd}, or {share} of the session.", **fields)
    return _(
        "▶ Prompts {first} to {last} were the costliest stretch: {cost:usd}, or {share}.",
        last=last,
        **fields,
    )


def particulars(turn: Turn) -> list[str]:
    subagents = _(
        "{count:subagent|subagents} ({cost:usd})",
        count=turn.subagents,
        cost=turn.subagents_cost_usd,
    )
    if not turn.subagents_cost_usd:
        subagents = _("{count:subagent|subagents}", count=turn.subagents)
    counts = (
        (turn.started, duration(turn.seconds - turn.paused_seconds)),
        (turn.paused_seconds, _("no activity for {time:roughly}", time=turn.paused_seconds)),
        (turn.context_tokens, _("context {size}", size=compact(turn.context_tokens))),
        (turn.tool_calls, _("{count:call|calls}", count=turn.tool_calls)),
        (turn.failures, _("{count} failed", count=turn.failures)),
        (turn.refusals, _("{count} refused", count=turn.refusals)),
        (turn.subagents, subagents),
        (turn.compactions, _("{count:compaction|compactions}", count=turn.compactions)),
        (turn.cache_losses, _("{count:cache loss|cache losses}", count=turn.cache_losses)),
    )
    return [text for is_known, text in counts if is_known] or [_("No answer is in the log.")]


def changed(files: Sequence[str]) -> str:
    names = [*map(last_name, files[:_FILES_NAMED]), *["…"] * (len(files) > _FILES_NAMED)]
    return _("Changed {count:file|files}: {names}", count=len(files), names=", ".join(names))


def setbacks(turn: Turn) -> list[str]:
    """What was refused and what failed, the most frequent first."""

    def counted(each: Setback, text: str) -> tuple[int, str]:
        return each.count, f"{each.count}× {text}" if each.count > 1 else text

    notes = [counted(each, _("Refused: {call}", call=each.note)) for each in turn.refused]
    notes += [counted(each, each.note) for each in turn.failed]
    return [text for _count, text in sorted(notes, key=lambda pair: -pair[0])]


def told(finding: Sighting, story: Story) -> str:
    """A finding without its severity. Only the first time, it says what happens and how widely."""
    same = (each for turn in story.turns for each in turn.findings if each.id == finding.id)
    if next(same, finding) is not finding:
        return joined(finding.title, finding.summary)
    others = finding.other_sessions
    elsewhere = _("also in {count:other session|other sessions}", count=others) if others else ""
    return joined(finding.headline, finding.summary, elsewhere)


def remedies_command(story: Story) -> str:
    """The command that says what to do about the story's findings, if it has any."""
    found = (*(each for turn in story.turns for each in turn.findings), *story.other_findings)
    indicators = list(dict.fromkeys(each.indicator for each in found if each.id))
    return commands.verbose_command(story.scope, indicators) if indicators else ""


def cost(dollars: float, is_lower_bound: bool) -> str:
    if is_lower_bound and not dollars:
        return _("Unpriced")
    return "≥" * is_lower_bound + usd(dollars)


def turn_cost(turn: Turn, story: Story) -> str:
    return "–" if story.cost_is_lower_bound and not story.cost_usd else usd(turn.cost_usd)
