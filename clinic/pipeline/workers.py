"""Running the work on each source: in this process, in several, or on a cluster."""

import gc
from collections.abc import Generator, Iterator, Sequence

from clinic import __version__
from clinic.errors import ClinicError
from clinic.money import tariffs
from clinic.pipeline.analysis import AnalysisSettings, Cut, analyse_source
from clinic.pipeline.discover import Source
from clinic.pipeline.options import Options

IN_PROCESS_BYTES = 24 << 20
"""The size of logs below which starting workers takes longer than it saves."""
BATCH_BYTES = 4 << 20
_COST_OF_A_FILE = 100_000  # in bytes that take as long to read
_COMPRESSED = (".gz", ".zst", ".zstd")
_COMPRESSION_RATIO = 4

Task = tuple[Source, Cut]


def run(
    tasks: Sequence[Task], settings: AnalysisSettings, options: Options
) -> Generator[tuple[int, bytes]]:
    """Yield each task's index and analysis, as they are finished. Closing this ends the workers."""
    batches = list(_batches(tasks))
    is_small = len(batches) < 2 or sum(map(_weight, tasks)) < IN_PROCESS_BYTES
    is_piped = any(source.is_piped for source, _cut in tasks)  # only this process has it
    if not tasks or is_piped or (not options.scheduler and (options.jobs == 1 or is_small)):
        for batch in batches:
            analyses = (analyse_source(*tasks[index], settings) for index in batch)
            yield from zip(batch, analyses, strict=True)
            if len(batches) > 1:
                _free_parsers()
        return

    from concurrent.futures import as_completed

    from clinic.pipeline.executors import cluster, processes

    jobs = min(options.jobs, len(batches))
    with cluster(options.scheduler) if options.scheduler else processes(jobs) as executor:
        pending = {
            executor.submit(_analyse_all, [tasks[i] for i in batch], settings, __version__): batch
            for batch in batches
        }
        for future in as_completed(pending):
            analysed, rates = future.result()
            tariffs.extracts.add(rates)
            yield from zip(pending.pop(future), analysed, strict=True)


def _analyse_all(
    tasks: Sequence[Task], settings: AnalysisSettings, version: str
) -> tuple[list[bytes], tariffs.Extracts]:
    """The analyses, with the rates that were looked up for them, which the cache keeps too."""
    if version != __version__:
        raise ClinicError(f"A worker has clinic {__version__}; it needs {version}, as here.")
    analyses = [analyse_source(source, cut, settings) for source, cut in tasks]
    _free_parsers()
    rates = tariffs.Extracts()
    rates.add(tariffs.extracts)  # a copy, as another thread of a Dask worker may add to them
    return analyses, rates


def _free_parsers() -> None:
    """A parser's parts refer to each other, and hold all its records."""
    gc.collect(1)


def _batches(tasks: Sequence[Task]) -> Iterator[list[int]]:
    """The tasks' indexes, in batches.

    The largest go first, so that no worker is left alone with one at the end. The rest keep their
    order, so that a worker does not go back and forth between archives.
    """
    weights = list(map(_weight, tasks))
    batch, size = [], 0
    for index in sorted(range(len(tasks)), key=lambda index: -max(weights[index], BATCH_BYTES)):
        batch.append(index)
        size += weights[index]
        if size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _weight(task: Task) -> int:
    source, _cut = task
    return sum(
        _COST_OF_A_FILE + file.size * (_COMPRESSION_RATIO if file.path.endswith(_COMPRESSED) else 1)
        for file in source.files
    )
