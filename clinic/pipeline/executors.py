"""Worker processes and Dask clusters, each as an `Executor` that leaves nothing behind."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from clinic.errors import ClinicError
from clinic.logs.paths import missing_extra

CONNECT_SECONDS = 15
FIRST_WORKER_SECONDS = 120

Result = TypeVar("Result")


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    method = multiprocessing.get_start_method(allow_none=True) or _start_method()
    if method == "fork":
        import_module("genai_prices.data")  # once, rather than in every worker
    others = set(multiprocessing.active_children())
    pool = _Pool(count, multiprocessing.get_context(method), _prepare_worker, (gc.get_threshold(),))
    try:
        yield pool
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        if isinstance(error, BrokenExecutor):
            raise ClinicError(
                "A worker process died, perhaps for lack of memory. Try again with --jobs 1."
            ) from error
        raise
    finally:
        pool.shutdown()


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise missing_extra("--scheduler") from error

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClinicError(f"The Dask scheduler at {address} cannot be reached: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, FIRST_WORKER_SECONDS)
            yield client.get_executor(pure=False)
        except TimeoutError as error:
            raise ClinicError(f"The Dask scheduler at {address} has no workers.") from error
        except KilledWorker as error:
            raise ClinicError(
                "Several Dask workers died on the same logs, perhaps for lack of memory."
            ) from error
        except (CancelledError, ImportError, RuntimeError) as error:
            raise ClinicError(
                f"The Dask cluster at {address} gave up: {error!r}. Its scheduler and workers "
                "must stay up, and have this version of clinic."
            ) from error


def _start_method() -> str:
    """How workers start. Forking saves imports, but is safe only on Linux, without threads."""
    return "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"


class _Pool(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        """Workers start here. They inherit the mask, so Ctrl-C cannot hit one that is starting."""
        if sys.platform == "win32":
            return super().submit(fn, *args, **kwargs)
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(fn, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker(collection_thresholds: tuple[int, int, int]) -> None:
    gc.freeze()  # or a collection would copy every page that a fork shares with its parent
    gc.set_threshold(*collection_thresholds)
    # Ctrl-C reaches every process of the group; only the parent should answer it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """End this worker when its parent ends, since one that is killed cannot stop it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
