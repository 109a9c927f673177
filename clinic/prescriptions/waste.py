"""C10, C11 and E7: requests and reads that the work did not need."""

from collections.abc import Iterator

from clinic.i18n import N_, _, either
from clinic.indicators.base import Signal, group_by
from clinic.indicators.cost.plan_only import PlanningFacts
from clinic.indicators.cost.polling import PollingFacts
from clinic.indicators.execution.big_files import BigFile
from clinic.money.changes import AddRequests, DropRequests, MergeRequests, ShrinkContent
from clinic.prescriptions.base import Advice, Case, about, at_most
from clinic.prescriptions.lines import Line, offer_lines, quoted_command, quoted_path
from clinic.prescriptions.tuning import tune
from clinic.report import Confidence, Withdrawn
from clinic.repositories import name_in_ids

_FEWEST_SPARED = 0.2  # of the polls; with fewer, the agent waits long enough as it is
_RANGE_CHARS = 8000  # about 200 lines
_MORE_REQUESTS = 2  # a search, and a second range
_MOST_FILES = 5
_FEWEST_FOR_A_LINE = 10  # plan-only requests in one repository
_MERGED = N_("your requests replayed without those, and with their output still paid for")


def wait_longer(case: Case[PollingFacts]) -> Iterator[Advice | Withdrawn]:
    title = _("Have the agent wait a minute between checks on a running command")
    for signal in case.signals:
        requests, spare = signal.facts.requests, signal.facts.spare
        if len(spare) < _FEWEST_SPARED * requests:
            reason = _(
                "One check a minute would have spared only {spare} of {count:request|requests}.",
                spare=len(spare),
                count=requests,
            )
            yield case.withdraw(_name(case, signal), title, reason)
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
            risk=_("The agent may see a command's output up to a minute later, or not obey."),
        )


def _spared(facts: PollingFacts) -> str:
    counts = {"count": facts.requests, "left": facts.requests - len(facts.spare)}
    if not facts.awaited:
        return _(
            "{count} requests only waited; {left} would do, at one a minute.",
            **counts,
        )
    return _(
        "{count} requests only waited, often for `{command}`; {left} would do, at one a minute.",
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


def plan_less(case: Case[PlanningFacts]) -> Iterator[Advice | Withdrawn]:
    facts = case.signals[0].facts
    title = _("Switch off the agent's to-do list")
    tools, changes = case.controls.switch_off_plans()
    spared = [request.place for request in facts.requests if tools.issuperset(request.tools)]
    if spared and facts.has_teams:
        yield case.withdraw("off", title, _("Your teams of agents need it to hand out their work."))
    elif spared:
        advice = case.advise(
            "off",
            title=title,
            rationale=_("Each update of the list sends the whole conversation to the model again."),
            effect=_("{count} requests did nothing but keep the list.", count=len(spared)),
            forecast=about(_(_MERGED), MergeRequests(spared)),
            risk=_(
                "You no longer see a checklist of the agent's progress, and on a long task it may "
                "forget a step. A team of agents needs the list."
            ),
            confidence=Confidence.HIGH,
        )
        outcome = tune(case, advice, *changes)
        yield outcome
        if isinstance(outcome, Advice) or outcome.already_done:
            return
    yield from offer_lines(
        case,
        _planning_lines(case),
        name="together",
        title=_("Have the agent update its to-do list along with other calls"),
        rationale=_("Each update of the list sends the whole conversation to the model again."),
        effect=_("{count} requests did nothing but keep the list.", count=len(facts.requests)),
    )


def _planning_lines(case: Case[PlanningFacts]) -> Iterator[Line]:
    repo_of = {session.id: session.repo for session in case.sessions}
    requests = case.signals[0].facts.requests
    for repo, own in group_by(requests, lambda each: repo_of.get(each.place.session, "")).items():
        tools = sorted({quoted_command(tool) for each in own for tool in each.tools} - {""})
        if tools and len(own) >= _FEWEST_FOR_A_LINE:
            yield Line(
                repo=repo,
                text=_(
                    "Call {tools} only in a response that also makes your next tool call.",
                    tools=either(tools),
                ),
                signals=case.signals,
                forecast=at_most(_(_MERGED), MergeRequests(each.place for each in own)),
            )


def name_big_files(case: Case[list[BigFile]]) -> Iterator[Advice | Withdrawn]:
    title = _("Have the agent search your biggest files instead of reading them whole")
    for signal in case.signals:
        files = [file for file in signal.facts if file.is_inside and quoted_path(file.path)][
            :_MOST_FILES
        ]
        if not files:
            reason = _("No instruction file can name these files by their path in a repository.")
            yield case.withdraw(_name(case, signal), title, reason)
            continue
        yield from offer_lines(
            case,
            [_big_files_line(signal, files)],
            title=title,
            rationale=_("Every later request of a session pays again for all that it has read."),
            effect=_whole_reads(files),
            risk=_("The agent may miss something in the part that it skips, or not obey."),
        )


def _whole_reads(files: list[BigFile]) -> str:
    facts = {"path": files[0].path, "reads": sum(len(file.reads) for file in files)}
    if len(files) == 1:
        return _("The agent read all of `{path}` {reads} times.", **facts)
    return _(
        "The agent read {files:big file|big files} whole, {reads} times; `{path}` cost the most.",
        files=len(files),
        **facts,
    )


def _name(case: Case, signal: Signal) -> str:
    """How the id of the prescription for a signal's repository ends."""
    repository = case.environment.repositories.by_key.get(signal.repo)
    return name_in_ids(repository) if repository else "elsewhere"


def _big_files_line(signal: Signal, files: list[BigFile]) -> Line:
    reads = [read for file in files for _session, read in file.reads if read.chars > _RANGE_CHARS]
    return Line(
        repo=signal.repo,
        text=_(
            "Search these big files, and read only the lines that you need: {files}.",
            files=", ".join(quoted_path(file.path) for file in files),
        ),
        signals=[signal],
        forecast=about(
            _(
                "each read replayed as a search and two shorter reads of {size} characters in all, "
                "if the agent obeys",
                size=_RANGE_CHARS,
            ),
            ShrinkContent(read.place.part(1 - _RANGE_CHARS / read.chars) for read in reads),
            AddRequests((read.place for read in reads), _MORE_REQUESTS),
        ),
    )
