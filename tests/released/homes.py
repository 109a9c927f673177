"""The synthetic homes on which the first release was run. Never edit them."""

from clinic.fixtures.scenarios.model import session
from clinic.fixtures.script import Ask, Run, Server, Use

_REMINDER = Ask("Weights are stored in grams, never in pounds.")
_FAILURES = [
    Run("cider --press", "bash: cider: command not found", 127),
    Run("git push", "error: 1Password: agent 2.4.1 returned an error", 1),
]

DELETED = session(_REMINDER, Use("atlas", "locate"), name="deleted", days_ago=25)
"""Its log is gone by the time that the stores are opened again."""

KEPT = [
    Server("atlas"),
    Server("almanac"),
    session(Run("ls"), name="first", days_ago=40),
    session(_REMINDER, _FAILURES, name="monday", days_ago=4),
    session(_REMINDER, _FAILURES, name="tuesday", days_ago=3),
    session(_FAILURES, [Run(f"seq {n}", f"{n}" * 20_000) for n in range(6)], days_ago=2),
]
