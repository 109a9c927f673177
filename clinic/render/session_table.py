"""The data of the page's table of sessions, which `sessions.js` draws.

A row is a list and a name that recurs is an index, so that thousands of sessions stay small.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from markupsafe import Markup

from clinic import commands
from clinic.families import families
from clinic.i18n import _
from clinic.redact import printable
from clinic.render import wording as say
from clinic.report import Report, SessionSummary, Severity

_LEAST_USD = 0.001  # stands for any amount that is shown as "<$0.01"


class _Finding(NamedTuple):
    id: str
    indicator: int
    severity: int
    minor: int
    sessions: int


class _Session(NamedTuple):
    id: str
    argument: str
    """The id as a shell needs it; empty if that is the same."""
    title: str
    agent: int
    repo: int
    branch: int
    models: int
    started: str
    duration: int
    prompts: int
    requests: int
    calls: int
    failures: int
    subagents: int
    cost: float
    floor: int
    """Whether the real cost is higher."""
    split: list[float]
    findings: list[int]


def session_table(report: Report) -> Markup:
    """The table as JSON, which is safe inside a `script` element."""
    groups = families(report.sessions)
    findings, by_family = _findings(report, groups)
    names: defaultdict[str, int] = defaultdict(count().__next__)
    repositories = {each.key: each.name for each in report.repositories}
    parts = [row for row in report.ledger.cost if row.usd]

    def row(family: list[SessionSummary], found: list[int]) -> _Session:
        head = family[0]
        argument = commands.word(head.id)
        times = [time.timestamp() for time in (head.started, head.ended) if time]
        return _Session(
            id=printable(head.id),
            argument="" if argument == head.id else argument,
            title=printable(head.title),
            agent=names[say.harness(head.harness, report)],
            repo=names[repositories.get(head.repo) or say.tail(head.repo or head.project)],
            branch=names[head.branch],
            models=names[", ".join(dict.fromkeys(m for each in family for m in each.models))],
            started=head.started.isoformat(" ")[:16] if head.started else "",
            duration=round(times[-1] - times[0]) if times else 0,
            prompts=head.prompts,
            requests=sum(each.requests for each in family),
            calls=sum(each.tool_calls for each in family),
            failures=sum(each.tool_errors for each in family),
            subagents=len(family) - 1,
            cost=_short(sum(each.cost_usd for each in family)),
            floor=int(any(each.has_uncounted_cost for each in family)),
            split=[_short(sum(s.cost_split.get(part.name, 0) for s in family)) for part in parts],
            findings=found,
        )

    rows = list(map(row, groups, by_family))
    before, _id, after = commands.session_command("ID", report.scope).partition(" ID")
    data = {
        "sessions": {"columns": _Session._fields, "rows": rows},
        "findings": {"columns": _Finding._fields, "rows": findings},
        "indicators": [(printable(each.id), printable(each.title)) for each in report.indicators],
        "names": list(map(printable, names)),
        "command": (f"{before} ", after),
        "words": {**_words(), "parts": [printable(part.label) for part in parts]},
    }
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("<", r"\u003c"))


def _findings(
    report: Report, groups: Sequence[list[SessionSummary]]
) -> tuple[list[_Finding], list[list[int]]]:
    """The findings that are about sessions, worst first; and each family's indexes into them."""
    homes: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for number, family in enumerate(groups):
        for session in family:
            homes[session.id].append((number, session.harness))
    live = {
        finding.id: (index, finding)
        for index, result in enumerate(report.indicators)
        for finding in result.findings
        if finding.sessions and not finding.dismissed
    }
    findings: list[_Finding] = []
    by_family: list[list[int]] = [[] for _family in groups]
    for index, finding in sorted(live.values(), key=lambda p: (p[1].minor, p[1].severity.rank)):
        numbers = {
            number
            for id_ in finding.sessions
            for number, harness in homes[id_]
            if finding.harness in ("", harness)
        }
        for number in numbers:
            by_family[number].append(len(findings))
        rank, minor = finding.severity.rank, int(finding.minor)
        findings.append(_Finding(printable(finding.id), index, rank, minor, len(numbers)))
    return findings, by_family


def _short(usd: float) -> float:
    """An amount in few digits, which still rounds to the same cent."""
    return round(usd, 2) or (_LEAST_USD if usd > 0 else 0)


def _words() -> dict[str, object]:
    """What the script says, with the fields left for it to fill."""
    return {
        "severities": [(severity.value, say.label(severity)) for severity in Severity],
        "minor": _("Minor"),
        "atLeast": _("at least {amount}"),
        "unpriced": _("Unpriced"),
        "seconds": _("{seconds} s"),
        "minutes": _("{minutes} min"),
        "hours": _("{hours} h {minutes} min"),
        "shared": _("shared by {count} sessions"),
        "shown": _("Showing {shown} of {count}."),
        "figures": {
            "requests": _("Requests: {count}"),
            "calls": _("Tool calls: {count}"),
            "failures": _("Failed calls: {count}"),
            "subagents": _("Subagents: {count}"),
        },
    }
