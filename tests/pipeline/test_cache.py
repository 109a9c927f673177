import os
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from random import Random
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from clinic.cli import clinic
from clinic.fixtures import HARNESSES, NOW, write_home
from clinic.fixtures.script import Ask, Delegate, Read, Run, Say, Script, Wait
from clinic.fixtures.work import turn
from clinic.folders import config_folder
from clinic.logs import reader
from clinic.pipeline import sources, workers
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options
from clinic.stores import cache, fingerprints
from tests.examples import shared_out

STUCK = [Ask("Make the build of the orchard pass."), *[Run("make", "no rule", 2)] * 4, Say()]
SCRIPTS = [
    Script("original", [*STUCK, Wait(600), *turn(Random(1))], days_ago=4),
    Script("fork", [Ask("Try it another way."), Say()], days_ago=3, fork_of="original"),
    Script("second fork", STUCK, days_ago=2, fork_of="fork"),
    Script("boss", [*STUCK, Delegate([Read("a.py"), Say()]), Say()], days_ago=1, model="in-house"),
]


@pytest.fixture
def truth(tmp_path):
    return write_home(tmp_path, "claude-code", SCRIPTS)


@pytest.fixture
def options(truth):
    return Options(homes=(str(truth.home),), now=NOW)


@pytest.fixture
def read(monkeypatch):
    """The logs that have been read, in order."""
    paths = []
    analyse_source = workers.analyse_source

    def noting(source, cut, job):
        paths.append(source.files[0].path)
        return analyse_source(source, cut, job)

    monkeypatch.setattr(workers, "analyse_source", noting)
    return paths


def uncached(options):
    return build_report(replace(options, cache=False))


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """For each harness, where each of its logs lies in a home, and two contents for it."""
    found = {}
    for harness in HARNESSES:
        one, other = (
            write_home(tmp_path_factory.mktemp("logs"), harness, SCRIPTS, seed=seed)
            for seed in (0, 1)
        )
        found[harness] = [
            (mine.log.relative_to(one.home), [mine.log.read_bytes(), theirs.log.read_bytes()])
            for mine, theirs in zip(one.sessions, other.sessions, strict=True)
        ]
    return found


MOMENTS = st.none() | st.sampled_from([NOW - timedelta(days=d) for d in (3.999, 3.8, 2.5, 0.9999)])
# A larger share appends, another version rewrites, no share deletes, and a first one may fork.
CHANGES = st.tuples(
    st.integers(0, 4), st.sampled_from([0, 0, 1]), st.sampled_from([1, 0.6, 0.9, 0])
)
RUNS = st.tuples(
    st.lists(CHANGES, max_size=3),
    st.fixed_dictionaries(
        {
            "since": MOMENTS,
            "until": MOMENTS,
            "thresholds": st.sampled_from(
                [
                    {},
                    {},
                    {"E3.min_count": 1, "E3.max_chars": 100},
                    {"prices": {"in-house": {"input": 3, "output": 9}}},
                ]
            ),
        }
    ),
)


@pytest.mark.parametrize("harness", HARNESSES)
@shared_out(42)
@given(present=st.sets(st.integers(0, 4), min_size=2), runs=st.lists(RUNS, min_size=2, max_size=5))
def test_the_cache_never_changes_a_report(harness, versions, tmp_path, present, runs):
    home = tmp_path / "ann"
    shutil.rmtree(home, ignore_errors=True)

    def change(number, version, share):
        place, contents = versions[harness][number]
        (home / place).parent.mkdir(parents=True, exist_ok=True)
        (home / place).write_bytes(contents[version][: int(share * len(contents[version]))])
        if not share:
            (home / place).unlink()

    for number in present:
        change(number, 0, 1)
    for changes, arguments in [([], {}), *runs]:
        for one in changes:
            change(*one)
        if arguments.get("since") and arguments.get("until"):
            arguments["since"], arguments["until"] = sorted(
                [arguments["since"], arguments["until"]]
            )
        options = Options(homes=(str(home),), now=NOW, **arguments)
        assert build_report(options) == uncached(options)


def test_nothing_is_read_twice(options, read):
    first = build_report(options)
    assert read
    read.clear()
    assert build_report(options) == first
    assert read == []


def test_only_the_log_that_grew_is_read_again(options, truth, read):
    log = truth.session("boss").log
    lines = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(b"".join(lines[:6]))
    before = build_report(options)
    read.clear()
    log.write_bytes(b"".join(lines))
    assert before.totals.requests < build_report(options).totals.requests
    assert read == [str(log)]


def test_a_new_fork_is_read_alone_and_billed_only_for_its_own_work(options, truth, read):
    log = truth.session("second fork").log
    content = log.read_bytes()
    log.unlink()
    build_report(options)
    read.clear()
    log.write_bytes(content)
    assert build_report(options).totals.requests == truth.totals["requests"]
    assert set(read) == {str(log)}


def test_a_period_reads_again_only_the_log_that_it_cuts(options, truth, read):
    build_report(options)
    read.clear()
    build_report(replace(options, since=NOW - timedelta(days=1, seconds=-5)))
    assert read == [str(truth.session("boss").log)]


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of the last change")
def test_a_rewrite_that_keeps_size_and_time_is_noticed(options, truth):
    log = truth.session("boss").log
    build_report(options)
    status = log.stat()
    log.write_bytes(log.read_bytes().replace(b"in-house", b"outhouse"))
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "outhouse" in [row.model for row in build_report(options).ledger.unpriced]


def test_a_price_in_the_config_file_takes_effect(options):
    assert build_report(options).ledger.unpriced
    config_folder().mkdir(parents=True)
    (config_folder() / "config.toml").write_text("[prices.in-house]\ninput = 1\noutput = 2\n")
    assert not build_report(options).ledger.unpriced


def test_changed_code_reads_everything_again(options, read, tmp_path, monkeypatch):
    module = tmp_path / "package" / "__init__.py"
    module.parent.mkdir()
    module.write_text("old")
    monkeypatch.setattr(sources, "find_spec", lambda name: SimpleNamespace(origin=str(module)))
    build_report(options)
    once = list(read)
    module.write_text("newer")
    build_report(options)
    assert read == once * 2


def test_a_failed_read_is_tried_again(options, truth, monkeypatch):
    open_binary = reader.open_binary

    def failing_on_subagents(path):
        if "subagents" in path:
            raise OSError("the network is down")
        return open_binary(path)

    with monkeypatch.context() as patch:
        patch.setattr(reader, "open_binary", failing_on_subagents)
        assert build_report(options).problems
    assert build_report(options).totals.requests == truth.totals["requests"]


def execute(statement):
    with closing(sqlite3.connect(cache.location())) as database, database:
        database.execute(statement)


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"not a database" * 500),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "one word": lambda path: path.write_bytes(path.read_bytes().replace(b"orchard", b"orchids")),
    "no table": lambda path: execute("DROP TABLE digests"),
    "other types": lambda path: execute("UPDATE digests SET data = 7, checksum = NULL"),
    "other format": lambda path: execute("PRAGMA user_version = 99"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_rebuilt(options, read, damage):
    first = build_report(options)
    DAMAGE[damage](cache.location())
    read.clear()
    assert build_report(options) == first
    assert read
    read.clear()
    build_report(options)
    assert read == []


def test_a_cache_that_cannot_be_made_is_done_without(options):
    cache.location().parent.parent.mkdir(parents=True, exist_ok=True)
    cache.location().parent.write_text("a file where the folder should be")
    assert build_report(options) == uncached(options)


def test_a_read_only_cache_is_still_read(options, truth, read, monkeypatch):
    build_report(options)
    before, connect = cache.location().read_bytes(), sqlite3.connect
    # Permissions would not stop root.
    monkeypatch.setattr(
        sqlite3, "connect", lambda path, **_: connect(f"{path.as_uri()}?mode=ro", uri=True)
    )
    log = truth.session("boss").log
    log.write_bytes(log.read_bytes() + b"\n")
    read.clear()
    assert build_report(options).totals.requests == truth.totals["requests"]
    assert read == [str(log)]
    assert cache.location().read_bytes() == before


def test_the_file_stays_within_its_bound_and_keeps_the_newest(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 100_000)
    monkeypatch.setattr(cache, "time", SimpleNamespace(time=iter(range(99)).__next__))
    keys = [(bytes([number]), b"version") for number in range(40)]
    for key in keys:
        cache.save({key: bytes(9000)}, salted=False)
        assert cache.location().stat().st_size <= 100_000
    kept = [key for key, _data in cache.load(keys)]
    assert len(kept) >= 4
    assert kept == keys[-len(kept) :]


def test_a_cache_too_small_for_the_logs_changes_nothing(options, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 15_000)
    assert build_report(options) == build_report(options) == uncached(options)


@pytest.mark.parametrize("arguments", [{"cache": False}, {"isolated": True}])
def test_some_runs_leave_no_cache(options, arguments):
    build_report(replace(options, **arguments))
    assert not cache.location().exists()


def test_the_command_clears_it(options):
    build_report(options)
    assert cache.location().exists()
    assert CliRunner().invoke(clinic, ["cache", "--clear"]).exit_code == 0
    assert not cache.location().exists()


def test_switching_fingerprints_off_leaves_none_in_the_cache(options, truth, read, monkeypatch):
    build_report(options)
    marks = {mark.fingerprint.encode() for mark in fingerprints.load(str(truth.home))}
    assert marks
    assert all(mark in cache.location().read_bytes() for mark in marks)

    truth.session("boss").log.unlink()  # so nothing will replace its entry
    monkeypatch.setenv(fingerprints.OFF_SWITCH, "1")
    assert build_report(options) == uncached(options)
    left = b"".join(path.read_bytes() for path in cache.location().parent.iterdir())
    assert not any(mark in left for mark in marks)
    read.clear()
    build_report(options)
    assert read == []
