"""Time and memory of clinic's commands, against a loop that only parses every line.

Needs Linux or macOS. docs/performance.md has the method and the figures.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click
import zstandard

from benchmarks.multiply import multiply
from clinic.fixtures import LINE_HARNESSES, NOW
from clinic.fixtures.bulk import write_bulk
from clinic.logs.files import walk

MB = 10**6
CLINIC = (sys.executable, "-m", "clinic")
BARE_LOOP = (sys.executable, str(Path(__file__).with_name("bare_loop.py")))
CCUSAGE = "ccusage@20.0.24"
_EVERYDAY = (("report",), ("sessions",), ("session", "last"), ("usage",))
_SESSION_BYTES = 1 * MB
_SMALL_SESSIONS = 20_000
_SMALL_SESSION_BYTES = 15_000


class Usage(NamedTuple):
    wall: float
    cpu: float  # with that of its workers
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU {self.peak_mb:5.0f} MB"


class Bench(NamedTuple):
    folder: Path
    runs: int

    def logs(self, name: str, write: Callable[[Path], object]) -> Path:
        home = self.folder / name
        if not home.exists():
            draft = self.folder / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            # Elsewhere, because a command's peak memory starts at that of whoever ran it.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(write, draft).result()
            draft.rename(home)
        size = sum(
            file.size
            for file in walk(str(home), lambda path: ".jsonl" in path or path.endswith(".db"), [])
        )
        click.echo(f"\n{name}: {size / MB:,.0f} MB on disk")
        return home

    def measure(
        self, commands: dict[str, Sequence[str]], growing: Path | None = None, **variables: str
    ) -> dict[str, Usage]:
        """The commands take turns, so that a busy moment is hard on all alike.

        With `growing`, each finds a warm cache, and that log a line longer than the last one did.
        """
        with tempfile.TemporaryDirectory(dir=self.folder) as state:
            # Nothing of the user's is read or written, and Python may keep its bytecode.
            environment = {"PATH": os.environ["PATH"], "HOME": state, "LANG": "C.UTF-8"}
            once = partial(run, environment=environment | variables, growing=growing)
            for name in commands if growing else commands.keys() & {"warm", "--help"}:
                once(commands[name])
            rounds = [[once(command) for command in commands.values()] for _ in range(self.runs)]
        usages = {}
        for name, samples in zip(commands, zip(*rounds, strict=True), strict=True):
            usages[name] = Usage(*map(median, zip(*samples, strict=True)))
            click.echo(f"  {name:<10}{usages[name]}")
        return usages


def run(command: Sequence[str], environment: dict[str, str], growing: Path | None = None) -> Usage:
    if growing:
        with growing.open("ab") as log:
            log.write(b"\n" if growing.suffix == ".jsonl" else zstandard.compress(b"\n"))
    began = time.perf_counter()
    process = subprocess.Popen(
        command, env=environment, cwd=environment["HOME"], stdout=subprocess.DEVNULL
    )
    _pid, status, used = os.wait4(process.pid, 0)
    wall = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"{' '.join(command)} ended with {process.returncode}.")
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(wall, used.ru_utime + used.ru_stime, peak / MB)


def _commands(home: Path) -> dict[str, Sequence[str]]:
    report = (*CLINIC, "report", "--home", str(home), "--now", NOW.isoformat())
    return {"bare loop": (*BARE_LOOP, str(home)), "cold": (*report, "--no-cache"), "warm": report}


def judge(what: str, value: float, most: float) -> None:
    verdict = "met" if value <= most else "MISSED"
    click.echo(f"  {what:<34}{value:7.2f}  at most {most:<5g}{verdict}")


def _ratios(bench: Bench, home: Path, ccusage: Path | None, scheduler: str | None) -> Usage:
    commands = _commands(home)
    if scheduler:
        commands["on Dask"] = (*commands["cold"], "--scheduler", scheduler)
    if ccusage and (home / ".claude").exists():
        commands["ccusage"] = (str(ccusage), "claude", "daily", "--offline", "--json")
    variables = {"CLAUDE_CONFIG_DIR": f"{home}/.claude"} if ccusage else {}
    used = bench.measure(commands, None, **variables)
    bare, cold = used["bare loop"], used["cold"]
    judge("cold CPU / bare CPU", cold.cpu / bare.cpu, 5)
    judge("warm wall / bare wall", used["warm"].wall / bare.wall, 0.5)
    click.echo(f"  {'cores busy when cold':<34}{cold.cpu / cold.wall:7.2f}  of {os.cpu_count()}")
    _grown(bench, home)
    return cold


def _grown(bench: Bench, home: Path) -> None:
    """The everyday case: a session has gone on since the last run, so its log is read again."""
    logs = sorted(walk(str(home), lambda path: ".jsonl" in path, []), key=lambda log: log.size)
    log = logs[len(logs) // 2]
    click.echo(f"  after a log of the median size, {log.size / MB:.1f} MB, has grown")
    options = ("--home", str(home), "--now", NOW.isoformat())
    commands: dict[str, Sequence[str]] = {"bare loop": (*BARE_LOOP, str(home))}
    commands |= {words[0]: (*CLINIC, *words, *options) for words in _EVERYDAY}
    try:
        used = bench.measure(commands, Path(log.path))
    finally:
        os.truncate(log.path, log.size)
    bare = used.pop("bare loop")
    for name, usage in used.items():
        judge(f"{name} wall / bare wall", usage.wall / bare.wall, 0.6)


def _extreme(bench: Bench, home: Path, most_mb: float) -> Usage:
    report = _commands(home)["warm"]  # the first run fills the cache for the second
    used = bench._replace(runs=1).measure({"first": report, "second": report})
    judge("peak MB of any process", max(usage.peak_mb for usage in used.values()), most_mb)
    return used["first"]


def _bulk(harness: str, size: int, sessions: int = 0) -> Callable[[Path], object]:
    sessions = sessions or max(1, size // _SESSION_BYTES)
    return partial(write_bulk, harness=harness, size=size, sessions=sessions)


def _install_ccusage(folder: Path) -> Path:
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, CCUSAGE], check=True)
    return folder / "node_modules" / ".bin" / "ccusage"


@click.command(help=__doc__)
@click.option(
    "--harness",
    "harnesses",
    multiple=True,
    type=click.Choice(LINE_HARNESSES),
    help="Synthetic logs of this harness; by default of each.",
)
@click.option(
    "--multiply",
    "original",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="HOME",
    help="Copies of this home's logs instead.",
)
@click.option(
    "--size",
    default=300,
    type=click.IntRange(1),
    show_default=True,
    help="In MB, before compression.",
)
@click.option(
    "--runs",
    default=5,
    type=click.IntRange(1),
    show_default=True,
    help="Take the median of this many.",
)
@click.option("--tenfold", is_flag=True, help="Also ten times the size.")
@click.option(
    "--extremes", is_flag=True, help="Also a synthetic 1 GB session, and 20,000 small ones."
)
@click.option("--ccusage", is_flag=True, help=f"Also {CCUSAGE}, which npm installs.")
@click.option("--scheduler", metavar="ADDRESS", help="Also on this Dask cluster.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the logs here, and use those that are there.",
)
def main(
    harnesses: Sequence[str],
    original: Path | None,
    size: int,
    runs: int,
    tenfold: bool,
    extremes: bool,
    ccusage: bool,
    scheduler: str | None,
    keep: Path | None,
) -> None:
    harnesses = harnesses or (() if original else LINE_HARNESSES)
    writers: dict[str, Callable[[int], Callable[[Path], object]]]
    writers = {harness: partial(_bulk, harness) for harness in harnesses}
    if original:
        writers["multiplied"] = lambda size: partial(multiply, original, size=size)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(keep or scratch).resolve(), runs)
        bench.folder.mkdir(parents=True, exist_ok=True)
        peer = _install_ccusage(bench.folder / "npm") if ccusage else None
        start = bench.measure({"--help": (*CLINIC, "--help")})["--help"]
        judge("start-up, ms", start.wall * 1000, 100)
        for name, writer in writers.items():
            cold = _ratios(bench, bench.logs(f"{name}-{size}", writer(size * MB)), peer, scheduler)
            if tenfold:
                large = _extreme(
                    bench, bench.logs(f"{name}-{size * 10}", writer(size * 10 * MB)), 250
                )
                judge("cold wall / that at a tenth", large.wall / cold.wall, 11)
        for harness in (harnesses or ["claude-code"]) if extremes else ():
            many = _bulk(harness, _SMALL_SESSIONS * _SMALL_SESSION_BYTES, _SMALL_SESSIONS)
            _extreme(bench, bench.logs(f"{harness}-one", _bulk(harness, 1000 * MB, 1)), 500)
            _extreme(bench, bench.logs(f"{harness}-many", many), 500)


if __name__ == "__main__":
    main()
