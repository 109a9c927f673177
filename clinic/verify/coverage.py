"""The table of which indicators each harness's logs can feed, worked out from synthetic logs.

`python -m clinic.verify.coverage docs/harnesses.md` brings the table on that page up to date.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from clinic.adapters import ADAPTERS
from clinic.fixtures import HARNESSES, write_home
from clinic.fixtures import script as s
from clinic.fixtures.scenarios import SUITES
from clinic.fixtures.scenarios.model import session
from clinic.report import IndicatorResult
from clinic.verify.trials import diagnose_synthetic

_TABLE = re.compile(r"^\| Indicator \|.*\n(?:\|.*\n)*", re.MULTILINE)
# Some features show only in a log in which they occur.
_SAMPLE = session(
    s.Inject(500),
    s.Plan(1),
    s.Retry(),
    s.Run("make", fate="allowed"),
    s.Aside(),
    s.Compact(),
    s.Quota(10),
)


def with_current_table(page: str) -> str:
    return _TABLE.sub(table(), page)


def table() -> str:
    with TemporaryDirectory() as home:
        for harness in HARNESSES:
            write_home(Path(home), harness, [_SAMPLE])
        results = diagnose_synthetic(Path(home)).indicators
    heading = ["Indicator", *(ADAPTERS[harness].title for harness in HARNESSES)]
    body = [[f"{r.id} {r.title}", *(_cell(r, harness) for harness in HARNESSES)] for r in results]
    rows = [heading, ["---"] * len(heading), *body]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _cell(result: IndicatorResult, harness: str) -> str:
    if any(coverage.logged for coverage in result.coverage if coverage.harness == harness):
        return "yes"
    in_part = result.id in SUITES and harness in SUITES[result.id].logged_in_part
    return "in part" if in_part else "no"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_current_table(path.read_text("utf-8")), "utf-8", newline="\n")
