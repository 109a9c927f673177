"""How long `clinic hook` takes, from starting the process to its exit.

    python benchmarks/hook.py [LESSONS_IN_A_SCOPE]

It uses a temporary home with lessons in the global scope and in one project; by default both are
full. The status is 1 if a median is over the budget.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from clinic.lessons import document
from clinic.lessons.editing import MAX_IN_A_SCOPE

BUDGET_MS = 80
RUNS = 40
HOOK = ["-P", "-m", "clinic", "hook"]


def lessons(scope: str) -> list[dict[str, object]]:
    return [
        {
            "id": f"{scope}{n}",
            "title": f"Lesson {n}",
            "body": "Do it the other way. " * 10,
            "anchors": [f"command:{scope}{n} run", f"path:src/{scope}{n}.py"],
            "written": "2026-01-31T09:30:00+00:00",
        }
        for n in range(int(sys.argv[1]) if sys.argv[1:] else MAX_IN_A_SCOPE)
    ]


def milliseconds(arguments: list[str], command: str, session: int, *, delivers: bool) -> float:
    event = {
        "session_id": f"session {session}",
        "cwd": "/shop",
        "tool_name": "Bash",
        "tool_input": {"command": f"cd src && {command} --all src/cart.py 2>&1 | tail -n 20"},
    }
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], input=json.dumps(event).encode(), capture_output=True
    )
    elapsed = time.perf_counter() - start
    if done.returncode or bool(done.stdout) != delivers:
        sys.exit(f"The hook did not do its work on {command!r}: {done.stderr.decode()}")
    return elapsed * 1000


def main() -> int:
    cases = {
        "the interpreter alone": (["-c", "pass"], "", False),
        "no lesson matches": (HOOK, "make", False),
        "one is delivered": (HOOK, "project0 run", True),
    }
    with tempfile.TemporaryDirectory() as home:
        for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            os.environ[name] = home
        # An installed package has its bytecode, which a checkout may be told not to write.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": home}
        path = document.location()
        path.parent.mkdir(parents=True)
        full = {"global": lessons("global"), "projects": {"/shop": lessons("project")}}
        path.write_bytes(document.unparse(full))
        # Taking the cases in turn spreads any other load on the machine evenly over them.
        rounds = [
            [milliseconds(how, what, run, delivers=due) for how, what, due in cases.values()]
            for run in range(RUNS)
        ]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(cases, medians, strict=True):
        print(f"{name}: {median:.0f} ms (median of {RUNS})")
    return int(max(medians) > BUDGET_MS)


if __name__ == "__main__":
    sys.exit(main())
