import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import msgspec
import psutil
import pytest

from clinic.errors import ClinicError
from clinic.fixtures import HARNESSES, NOW
from clinic.fixtures.bulk import write_bulk
from clinic.pipeline import executors, workers
from clinic.pipeline.assemble import build_report
from clinic.pipeline.options import Options

METHODS = [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]
# The real command, with a job that is never too small for workers. If the folder `busy` exists,
# each worker signs in there and then stays at its first log.
PROGRAM = """
import multiprocessing, os, signal, sys, time
from clinic.cli import clinic
from clinic.pipeline import workers

def stay(*task):
    open(f"busy/{os.getpid()}", "w").close()
    time.sleep(100)

workers.IN_PROCESS_BYTES = workers.BATCH_BYTES = 0
if os.path.exists("busy"):
    workers.analyse_source = stay
if __name__ == "__main__":
    # Tests that run as a background job inherit an ignored Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    multiprocessing.set_start_method(sys.argv.pop(1))
    clinic()
"""
posix_only = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for harness in HARNESSES:
        write_bulk(folder, harness, 150_000, sessions=3)
    return str(folder)


@pytest.fixture
def start(home, logs):
    started = []

    def start(method):
        (home / "program.py").write_text(PROGRAM)
        arguments = ["--home", logs, "--now", NOW.isoformat(), "--jobs", "2", "--format", "json"]
        command = [sys.executable, "program.py", method, "report", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(psutil.Popen(command, start_new_session=True, **pipes))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()


@pytest.fixture(params=METHODS)
def busy(request, home, start):
    """A running command, and the ids of its two workers."""
    (home / "busy").mkdir()
    command = start(request.param)
    wait_until(lambda: len(os.listdir("busy")) == 2)
    return command, [int(name) for name in os.listdir("busy")]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("method", METHODS)
def test_workers_give_the_report_that_one_process_gives(start, logs, method):
    output, errors = start(method).communicate(timeout=60)
    alone = build_report(Options(homes=(logs,), now=NOW, now_is_given=True, cache=False))
    assert errors == b""
    assert alone.totals.sessions == 3 * len(HARNESSES)
    assert msgspec.json.decode(output) == msgspec.json.decode(msgspec.json.encode(alone))


def test_a_small_job_starts_no_workers(logs, monkeypatch):
    monkeypatch.delattr(executors, "processes")
    assert build_report(Options(homes=(logs,), jobs=8)).totals.sessions == 3 * len(HARNESSES)


def test_a_dead_worker_is_a_plain_error(busy):
    command, pids = busy
    psutil.Process(pids[0]).kill()
    output, errors = command.communicate(timeout=60)
    assert (command.returncode, output) == (2, b"")
    assert errors.decode().splitlines() == [
        "Error: A worker process died, perhaps for lack of memory. Try again with --jobs 1."
    ]
    assert all(map(is_gone, pids))


@posix_only
def test_ctrl_c_ends_everything_quietly(busy):
    command, pids = busy
    os.killpg(command.pid, signal.SIGINT)
    assert command.communicate(timeout=60) == (b"", b"Interrupted.\n")
    assert command.returncode == 130
    assert all(map(is_gone, pids))


@posix_only
def test_ctrl_c_is_quiet_while_workers_are_still_starting(home, start):
    (home / "busy").mkdir()
    command = start("spawn")
    wait_until(lambda: len(command.children()) == 3)  # one is multiprocessing's own
    time.sleep(0.05)
    os.killpg(command.pid, signal.SIGINT)
    assert command.communicate(timeout=60) == (b"", b"Interrupted.\n")


def test_workers_end_with_a_parent_that_is_killed(busy):
    command, pids = busy
    command.kill()
    command.communicate(timeout=60)
    wait_until(lambda: all(map(is_gone, pids)))


def test_a_program_with_threads_is_not_forked():
    done = threading.Event()
    threading.Thread(target=done.wait).start()
    method = executors._start_method()
    done.set()
    assert method == "spawn"


def test_a_worker_with_another_version_refuses():
    with pytest.raises(ClinicError, match=r"it needs 0\.0\.0"):
        workers._analyse_all([], None, "0.0.0")
