"""People's homes, and a way to compare reports on one home that lies in different places."""

import msgspec

from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Delegate, Read, Run, Say, Script

__all__ = ["NOW", "SESSIONS", "comparable", "first_locator", "write_member"]

SCRIPTS = [
    Script("stuck", [Ask(), *[Run("make", "make: no rule", 2)] * 5, Say()], days_ago=2),
    Script(
        "fork",
        [Ask("Look."), Run("git push --force"), Delegate([Read("a.py"), Say()]), Say()],
        fork_of="stuck",
    ),
]
SESSIONS = len(SCRIPTS) * len(HARNESSES)
"""In one member's home."""


def write_member(home, seed=0):
    """Two sessions of each harness."""
    for harness in HARNESSES:
        write_home(home, harness, SCRIPTS, seed=seed)
    return home


def comparable(report, root):
    """All that follows from the logs alone. A1, A2 and K4 also need the settings."""
    indicators = [result for result in report.indicators if result.id not in ("A1", "A2", "K4")]
    parts = [report.totals, report.ledger, report.sessions, report.problems, indicators]
    assert report.totals.requests
    text = msgspec.json.encode(parts).decode().replace("\\\\", "/")
    return msgspec.json.decode(text.replace(str(root).replace("\\", "/"), "ROOT"))


def first_locator(report):
    (loop,) = (result for result in report.indicators if result.id == "E1")
    return loop.findings[0].evidence[0].locator
