"""Findings that no setting removes. The advice is the same in every harness."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from clinic.i18n import N_, _
from clinic.indicators.base import add_counts
from clinic.indicators.environment.api_retries import RetryFacts
from clinic.indicators.environment.failing_commands import FailureFacts
from clinic.indicators.failures import LASTING_CAUSES, Cause
from clinic.prescriptions.base import Advice, Case

COMPACT_WHEN_DONE = N_("When a task is done, type `{compact}` or start a new session.")
_NO_RISK = N_("None: it changes no setting.")
_GOES_STALE = N_("What you write down must be kept current.")
_MOST_NAMED = 3


class Habit(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    rationale: str
    steps: tuple[str, ...]
    """What to do. A step can name the instruction `{file}`, `{compact}` and worst `{subjects}`."""
    risk: str = _NO_RISK

    def __call__(self, case: Case) -> Iterator[Advice]:
        distinct = list(dict.fromkeys(signal.subject for signal in case.signals))
        subjects = "; ".join(distinct[:_MOST_NAMED] + ["…"] * (len(distinct) > _MOST_NAMED))
        file, compact = case.instructions, case.controls.compact_command
        steps = [_(step, file=file, compact=compact, subjects=subjects) for step in self.steps]
        yield case.advise(
            self.name,
            title=_(self.title),
            rationale=_(self.rationale),
            steps=steps,
            risk=_(self.risk),
        )


HABITS = {
    "C2": Habit(
        name="cache",
        title=N_("Find out why nothing is cached"),
        rationale=N_("A cached token costs a fraction of a fresh one."),
        steps=(N_("If you use a gateway, check that it passes prompt caching on and reports it."),),
    ),
    "C3": Habit(
        name="split",
        title=N_("Start a new session for each task"),
        rationale=N_("The next task then does not carry the history of the last."),
        steps=(COMPACT_WHEN_DONE,),
        risk=N_("A new session or a summary knows less of what went before."),
    ),
    "C5": Habit(
        name="split",
        title=N_("Split work that outgrows the context"),
        rationale=N_("A task that fits needs no summary."),
        steps=(N_("Have the plan written to a file, and do each step in a session of its own."),),
        risk=N_("A new session or a summary knows less of what went before."),
    ),
    "C7": Habit(
        name="trim",
        title=N_("Trim the text that is added behind the scenes"),
        rationale=N_(
            "It is sent again with every later request. A setting could only cut it off "
            "mid-sentence, so shorten it by hand."
        ),
        steps=(
            N_("Open the first line of evidence to see what this source adds: {subjects}."),
            N_("Shorten that file, skill or hook, and move the details to a file that it names."),
        ),
        risk=N_("The agent may not look up what you moved."),
    ),
    "E1": Habit(
        name="stop",
        title=N_("Stop the agent from retrying a failure"),
        rationale=N_("The same call fails in the same way until its cause is gone."),
        steps=(
            N_("Open the evidence, and fix the cause of the error. The calls were: {subjects}."),
        ),
    ),
    "E2": Habit(
        name="facts",
        title=N_("Give the agent the facts that it keeps guessing"),
        rationale=N_("So many failures often mean that it is guessing at a command or a path."),
        steps=(N_("Open the evidence, and write the right commands and paths into {file}."),),
        risk=_GOES_STALE,
    ),
    "E4": Habit(
        name="plan",
        title=N_("Check what was left undone"),
        rationale=N_("The session ended with open items in its plan, which may have been dropped."),
        steps=(N_("Open the evidence, and check whether the open items were done."),),
    ),
    "E5": Habit(
        name="reuse",
        title=N_("Find out why the agent repeats a call"),
        rationale=N_("A repeated result adds cost and no knowledge."),
        steps=(N_("Open the evidence. If the agent was waiting, give it one command that waits."),),
    ),
    "E6": Habit(
        name="reread",
        title=N_("Find out why edits are turned down"),
        rationale=N_(
            "The edit tool refuses if the file is unread or has changed, or the text to replace is "
            "not in it."
        ),
        steps=(N_("Open the evidence. If a formatter rewrites files between edits, run it last."),),
    ),
    "K1": Habit(
        name="remember",
        title=N_("Write down what you keep typing"),
        rationale=N_("Every session then starts out knowing it."),
        steps=(N_("Open the evidence. Put a fact into {file}, and make a task into a skill."),),
        risk=_GOES_STALE,
    ),
    "K2": Habit(
        name="remember",
        title=N_("Write down the way that worked"),
        rationale=N_("The next session need not find it again."),
        steps=(N_("Open the earliest session, and copy the commands that worked into {file}."),),
        risk=_GOES_STALE,
    ),
}

_REPAIRS: dict[Cause | None, str] = {
    Cause.PROGRAM: N_("Install what is missing, or say in {file} what to use instead ({failure})."),
    Cause.LOGIN: N_("Log in, or unlock your key, before the session starts ({failure})."),
    Cause.PERMISSION: N_("Give the agent access, or say in {file} where it may work ({failure})."),
    Cause.NETWORK: N_("Check the network or proxy, or say in {file} that it is off ({failure})."),
    Cause.PATH: N_("If the agent will need it again, say in {file} where it is ({failure})."),
    Cause.REJECTED: N_("Say in {file} what the server allows, such as how to merge ({failure})."),
    Cause.SERVICE: N_("Check the service's status page; the fault was not yours ({failure})."),
}
_UNEXPLAINED = N_("If this comes up again, write the command that works into {file} ({failure}).")


def repair_machine(case: Case[FailureFacts]) -> Iterator[Advice]:
    """N1: a step for each cause, with its most frequent failure."""
    failures = Counter(pair for signal in case.signals for pair in signal.facts.failures)
    steps: dict[str, str] = {}
    ranked = sorted(failures, key=lambda p: (p[0] not in LASTING_CAUSES, not p[0], -failures[p]))
    for cause, failure in ranked:
        repair = _REPAIRS.get(cause, _UNEXPLAINED)
        steps.setdefault(repair, _(repair, file=case.instructions, failure=failure))
    yield case.advise(
        "repair",
        title=_("Fix what makes commands fail"),
        rationale=_("Until the cause is gone, any session can run into it again."),
        steps=list(steps.values())[:_MOST_NAMED],
        risk=_(_GOES_STALE),
    )


def ride_out_errors(case: Case[RetryFacts]) -> Iterator[Advice]:
    """N4: a step for each kind of error, since more retries would only hide the signal."""
    codes = add_counts(signal.facts.codes for signal in case.signals)
    limited = {code for code in codes if code in ("429", "RATE_LIMIT")}
    steps = []
    if limited:
        steps.append(_("For rate limits, run fewer sessions and subagents at once."))
    if codes.keys() - limited:
        steps.append(_("For the other errors, check the provider's status page and your proxy."))
    yield case.advise(
        "load",
        title=_("Remove the cause of the retries"),
        rationale=_("Allowing more retries would only make the waits longer."),
        steps=steps,
        risk=_("Less parallel work takes longer."),
    )
