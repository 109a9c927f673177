"""How the page lays out each indicator's findings, and what its filters go by."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from clinic.render.outline import IN_FULL, Group
from clinic.report import Finding, Prescription, Report, Withdrawn

_Values = tuple[tuple[str, ...], ...]


class Entry(NamedTuple):
    finding: Finding
    fixes: list[Prescription]
    """The fixes that stand under it."""


class Card(NamedTuple):
    """One indicator's part of the page."""

    group: Group
    first: list[Entry]
    more: list[Entry]
    minor: list[Entry]
    dismissed: list[Entry]
    fixes: list[Prescription]
    """The fixes that answer no finding on the card."""
    left_out: list[Finding]
    fixes_left_out: int

    @property
    def is_minor(self) -> bool:
        """Whether it has only minor and dismissed findings, and no advice apart from theirs."""
        return not self.group.notable and all(fix.findings for fix in self.group.prescriptions)


def lay_out(groups: Iterable[Group], most: int) -> list[Card]:
    """The cards, each with at most `most` findings, as many dismissed ones and as many fixes."""
    return [_card(group, most) for group in groups]


def _card(group: Group, most: int) -> Card:
    kept, left_out = _choose(group.findings, most)
    notable = [finding for finding in kept if not finding.minor]
    minor = [finding for finding in kept if finding.minor]
    tiers = [notable[:IN_FULL], notable[IN_FULL:], minor, group.dismissed[:most]]
    # A fix follows the last finding that it answers, in the first tier that has one.
    ranks = {f.id: (tier, -index) for tier, fs in enumerate(tiers) for index, f in enumerate(fs)}
    under: defaultdict[str, list[Prescription]] = defaultdict(list)
    for fix in group.prescriptions[:most]:
        answered = (id_ for id_ in fix.findings if id_ in ranks)
        under[min(answered, key=ranks.__getitem__, default="")].append(fix)
    first, more, small, dismissed = ([Entry(f, under.pop(f.id, [])) for f in fs] for fs in tiers)
    return Card(
        group,
        first,
        more,
        small,
        dismissed,
        fixes=under[""],
        left_out=left_out + group.dismissed[most:],
        fixes_left_out=len(group.prescriptions[most:]),
    )


def _choose(findings: Sequence[Finding], most: int) -> tuple[list[Finding], list[Finding]]:
    """The findings to show, and the rest.

    Each harness's worst is kept, and then each repository's, so that a filter has one to show.
    """
    harnesses: Counter[str] = Counter()
    places: Counter[tuple[str, str]] = Counter()
    turns = []
    for index, finding in enumerate(findings):
        place = finding.harness, finding.repo
        is_needed = index < IN_FULL or not harnesses[finding.harness]
        turns.append((not is_needed, finding.minor, places[place] > 0, index))
        harnesses[finding.harness] += 1
        places[place] += 1
    order = [index for *_turn, index in sorted(turns)]
    return [findings[i] for i in sorted(order[:most])], [findings[i] for i in order[most:]]


class Facets:
    """What the filters go by: each finding's harnesses, repositories and severity.

    An element carries the facets of the findings that it stands for, each with their number.
    """

    def __init__(self, report: Report) -> None:
        places: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for session in report.sessions:
            places[session.id].add((session.harness, session.repo))
        findings = {f.id: f for result in report.indicators for f in result.findings}
        found = [_where(finding, places) for finding in findings.values()]
        self.harnesses = sorted(
            {name for harnesses, _repos in found for name in harnesses}
            | {fix.harness for fix in report.prescriptions if fix.harness}
        )
        names = {repository.key: repository.name for repository in report.repositories}
        keys = {key for _harnesses, repos in found for key in repos}
        by_name = sorted(keys, key=lambda key: ((names.get(key) or key).casefold(), key))
        self.repos = {key: str(number) for number, key in enumerate(by_name)}
        self._values: dict[str, _Values] = {
            finding.id: (
                tuple(sorted(harnesses)),
                tuple(sorted(self.repos[key] for key in repos)),
                ("minor" if finding.minor else finding.severity.value,),
            )
            for finding, (harnesses, repos) in zip(findings.values(), found, strict=True)
        }

    def of(self, findings: Iterable[Finding]) -> str:
        return _encoded(self._values[finding.id] for finding in findings)

    def of_fix(self, fix: Prescription | Withdrawn) -> str:
        """A fix matches where one of its findings does, but only for its own harness."""
        ids = fix.findings if isinstance(fix, Prescription) else []
        answered = [self._values[id_] for id_ in ids if id_ in self._values]
        return _encoded(
            ((fix.harness,) if fix.harness else harnesses, *rest)
            for harnesses, *rest in answered or [((), (), ())]
        )


def _where(
    finding: Finding, places: Mapping[str, set[tuple[str, str]]]
) -> tuple[set[str], set[str]]:
    """A finding's harnesses and repositories: its own, or else those of its sessions."""
    seen = [place for id_ in finding.sessions for place in places.get(id_, ())]
    harnesses = {finding.harness} if finding.harness else {place[0] for place in seen}
    repos = {finding.repo} if finding.repo else {place[1] for place in seen}
    return harnesses, repos


def _encoded(facets: Iterable[_Values]) -> str:
    return json.dumps(list(Counter(facets).items()), separators=(",", ":"))
