"""Running the work on each source, in this process or in several."""

import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import contextmanager

from clinic.errors import ClinicError
from clinic.pipeline.digest import Cut, Job, digest
from clinic.pipeline.discover import Source
from clinic.pipeline.options import Options

IN_PROCESS_BYTES = 24 << 20
"""Below this, starting workers takes longer than it saves."""
_BATCH_BYTES = 4 << 20
_COST_OF_A_FILE = 20_000  # in bytes that take as long to read

Task = tuple[Source, Cut]


def run(tasks: Sequence[Task], job: Job, options: Options) -> Iterator[tuple[int, bytes]]:
    """Yield each task's index and digest, as they are finished."""
    weights = [source.size + _COST_OF_A_FILE for source, _cut in tasks]
    if options.jobs == 1 or len(tasks) < 2 or sum(weights) < IN_PROCESS_BYTES:
        yield from ((index, digest(*task, job)) for index, task in enumerate(tasks))
        return
    with _processes(options.jobs) as executor:
        yield from _run_on(executor, tasks, weights, job)


def _run_on(
    executor: Executor, tasks: Sequence[Task], weights: Sequence[int], job: Job
) -> Iterator[tuple[int, bytes]]:
    try:
        batches = {
            executor.submit(_digest_all, [tasks[index] for index in batch], job): batch
            for batch in _batches(weights)
        }
        for future in as_completed(batches):
            yield from zip(batches.pop(future), future.result(), strict=True)
    except BrokenExecutor as error:
        raise ClinicError(
            "A worker process died, perhaps for lack of memory. Try again with --jobs 1."
        ) from error


def _digest_all(tasks: Sequence[Task], job: Job) -> list[bytes]:
    return [digest(source, cut, job) for source, cut in tasks]


def _batches(weights: Sequence[int]) -> Iterator[list[int]]:
    """The largest go first, so that no worker is left alone with one at the end."""
    batch, size = [], 0
    for index in sorted(range(len(weights)), key=lambda index: -weights[index]):
        batch.append(index)
        size += weights[index]
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@contextmanager
def _processes(jobs: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children

    others = set(active_children())
    # Ctrl-C reaches every process of the group; only this one should answer it.
    executor = ProcessPoolExecutor(
        jobs, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
    )
    try:
        yield executor
    except BaseException:
        for worker in set(active_children()) - others:
            worker.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)
