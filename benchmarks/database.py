"""Time and memory of `clinic report` on a large opencode database that is in use.

Needs Linux or macOS. docs/performance.md has the method and the figures.
"""

import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import click
import msgspec

from benchmarks.speed import CLINIC, MB, Bench, judge, run
from clinic.fixtures import NOW
from clinic.fixtures.bulk import write_bulk

_OVERHEAD = 1.45  # ids, indexes and half-empty pages make the file larger than its rows
_ONE_MORE_REQUEST = """INSERT INTO message SELECT hex(randomblob(9)), session_id, time_created,
    time_updated, data FROM message WHERE data LIKE '%"assistant"%' LIMIT 1"""


def _files(folder: Path) -> dict[str, tuple[int, int]]:
    return {path.name: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir()}


@click.command(help=__doc__)
@click.option("--size", default=2000, type=click.IntRange(1), show_default=True, help="In MB.")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, exists=True, path_type=Path),
    metavar="DIR",
    help="Keep the database here, and use the one that is there.",
)
def main(size: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write = partial(
            write_bulk, harness="opencode", size=int(size * MB / _OVERHEAD), sessions=size
        )
        home = Bench(Path(keep or scratch).resolve(), 1).logs(f"opencode-{size}", write)
        (file,) = home.rglob("*.db")
        environment = {"PATH": os.environ["PATH"], "HOME": scratch, "LANG": "C.UTF-8"}
        report = (*CLINIC, "report", "--home", str(home), "--now", NOW.isoformat())

        def measure(name: str) -> int:
            """Time a report, and return the number of requests that are then known."""
            before = _files(file.parent)
            used = run(report, environment)
            click.echo(f"  {name:<22}{used}")
            judge("peak MB of any process", used.peak_mb, 250)
            if _files(file.parent) != before:
                raise click.ClickException("The database's folder has changed.")
            text = subprocess.check_output([*report, "--format", "json"], env=environment)
            return int(msgspec.json.decode(text)["totals"]["requests"])

        requests = measure("cold")
        measure("warm")
        # While the writer stays open, its change is only in the write-ahead log.
        with closing(sqlite3.connect(file, isolation_level=None)) as writer:
            writer.execute(_ONE_MORE_REQUEST)
            if measure("one session changed") != requests + 1:
                raise click.ClickException("The request in the write-ahead log was not counted.")


if __name__ == "__main__":
    main()
