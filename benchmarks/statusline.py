"""How long `clinic statusline` takes, from starting the process to its exit.

    python benchmarks/statusline.py [MEGABYTES]

It uses a temporary home, and a transcript of 200 MB by default. The status is 1 if a median is over
the budget.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUDGET_MS = 80
RUNS = 40
LINE = ["-P", "-m", "clinic", "statusline"]


def exchange(number: int, *, fails: bool) -> str:
    call = {"type": "tool_use", "id": str(number), "name": "Bash", "input": {"command": "make"}}
    result = {"type": "tool_result", "tool_use_id": str(number), "is_error": fails}
    rows = [
        {"type": "assistant", "message": {"id": str(number), "content": [call]}},
        {"type": "user", "message": {"content": [result | {"content": "output\n" * 250}]}},
    ]
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def write_transcript(path: Path, megabytes: int, *, fails: bool) -> Path:
    megabyte = "".join(exchange(number, fails=fails) for number in range(440))
    with path.open("w", encoding="utf-8") as file:
        file.writelines(megabyte for _ in range(megabytes))
    return path


def state(transcript: Path, cache_left: int) -> bytes:
    now = time.time()
    given = {
        "transcript_path": str(transcript),
        "model": {"id": "claude-sonnet-4-6"},
        "cost": {"total_cost_usd": 3.1},
        "context_window": {"current_usage": {"input_tokens": 150_000}, "used_percentage": 75},
        "prompt_cache": {
            "ttl": "1h",
            "expires_at": now + cache_left,
            "recache_tokens_if_cold": 150_000,
        },
        "rate_limits": {"five_hour": {"used_percentage": 20, "resets_at": now + 9000}},
    }
    return json.dumps(given).encode()


def milliseconds(arguments: list[str], given: bytes, expected: str) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], input=given, capture_output=True)
    elapsed = time.perf_counter() - start
    if done.returncode or expected not in done.stdout.decode():
        sys.exit(f"The line lacks {expected!r}: {(done.stdout + done.stderr).decode()}")
    return elapsed * 1000


def main() -> int:
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as home:
        folders = ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME")
        os.environ |= dict.fromkeys(("HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA", *folders), home)
        # An installed package has its bytecode, which a checkout may be told not to write.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": home, "LANGUAGE": "en"}
        calm = write_transcript(Path(home, "calm.jsonl"), megabytes, fails=False)
        stuck = write_transcript(Path(home, "stuck.jsonl"), megabytes, fails=True)
        cases = {
            "the interpreter alone": (["-c", "pass"], b"", ""),
            "no warning": (LINE, state(calm, 3600), "context 150k"),
            "a tail full of failures": (LINE, state(stuck, 3600), "in a row"),
            "a lapsed cache": (LINE, state(calm, -1), "costs about"),
            "the same in Chinese": ([*LINE, "--lang", "zh"], state(calm, -1), "缓存已过期"),
        }
        # Taking the cases in turn spreads any other load on the machine evenly over them.
        rounds = [[milliseconds(*case) for case in cases.values()] for _ in range(RUNS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, median in zip(cases, medians, strict=True):
        print(f"{name}: {median:.0f} ms (median of {RUNS})")
    return int(max(medians) > BUDGET_MS)


if __name__ == "__main__":
    sys.exit(main())
