"""Sessions built straight from records, for tests that need exact values."""

from itertools import count

import msgspec

from clinic.adapters.common import hash_arguments, settle, typed_prompt
from clinic.indicators.base import Environment
from clinic.indicators.registry import INDICATORS
from clinic.money.prices import Price
from clinic.pipeline.analysis import analyse_session
from clinic.pipeline.conclude import conclude
from clinic.pipeline.config import Config
from clinic.records import Kind, LogFeature, Outcome, Reply, Request, Session, ToolCall

START = 1_800_000_000
DAY = 86_400
HERE = {"path": "log", "line": 0}
PRICE = Price(input=10, output=50, cache_read=1, cache_write=12.5, cache_write_1h=20)

_numbers = count(1)


def event(kind, /, **fields):
    return kind(**HERE, **fields)


def request(model="priced", **usage):
    return event(Request, model=model, **usage)


def prompt(text="go on"):
    return typed_prompt(text, b"salt", **HERE, time=0)


def reply(chars=0):
    return event(Reply, chars=chars)


def call(name="lookup", kind=Kind.OTHER, *, result="done", outcome=Outcome.OK, query="", **fields):
    made = event(ToolCall, name=name, kind=kind, **fields)
    made.arguments_hash = hash_arguments([query, made.command, made.targets])
    settle(made, outcome, result, line=0, time=fields.get("ended", 0))
    return made


def run(command, result="", code=0, **fields):
    fields.setdefault("outcome", Outcome.FAILED if code else Outcome.OK)
    return call("bash", Kind.SHELL, command=command, result=result, exit_code=code, **fields)


def read(path="a.py", result="text", **fields):
    return call("read", Kind.READ, targets=(path,), result=result, **fields)


def edit(path="a.py", **fields):
    return call("edit", Kind.EDIT, targets=(path,), **fields)


def session(*parts, **fields):
    """Events, or lists of them. Each gets a line of its own and, unless it has one, a time."""
    number = next(_numbers)
    flat = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    events = [
        msgspec.structs.replace(item, line=line, time=item.time or START + number + line / 100)
        for line, item in enumerate(flat, 1)
    ]
    defaults = {
        "id": f"s{number}",
        "harness": "one",
        "project": "/src/app",
        "provides": set(LogFeature),
    }
    return Session(log="log", events=events, **defaults | fields)


def analyse(made, indicators=()):
    return analyse_session(made, "/home", Config({i.id: i for i in indicators}, {"priced": PRICE}))


def judge(id_, *sessions, environment=None, **thresholds):
    """One indicator's result for these sessions."""
    indicator = INDICATORS[id_](**thresholds)
    analyses = [analyse(made, [indicator]) for made in sessions]
    marks = sorted((mark for d in analyses for mark in d.prompts), key=lambda mark: mark.time)
    defaults = {"now": START + 40 * DAY, "titles": {"one": "One", "two": "Two"}, "prompts": marks}
    return conclude(indicator, analyses, Environment(**defaults | (environment or {}))).result


def status(id_, *parts, **thresholds):
    return judge(id_, session(*parts), **thresholds).status


def lines(finding):
    return [int(evidence.locator.rpartition("#L")[2]) for evidence in finding.evidence]
