"""Running a describer over many jobs, here or in worker processes, and outliving a crash."""

import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import TypeVar

from semblant.indexing.describe import Describer, Description, Job
from semblant.plugins.pickling import pickled
from semblant.utils.errors import InputError, PluginError

T = TypeVar("T")

_BATCH = 8
# The workers are the parallelism; threads inside each would only fight for the same cores.
_ONE_THREAD = dict.fromkeys(
    [
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"),
        *("VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"),
    ],
    "1",
)
# In a new process, glibc would give each image's arrays back to the system, and be a tenth slower.
_REUSED_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
# loky would print a traceback for a crash, which is reported with its file's name instead.
_QUIET = {"PYTHONFAULTHANDLER": ""}
CRASHED = (
    "the process that read it crashed or was killed; convert it, or leave it out with --exclude"
)

_describer: Describer


def describe_all(
    describer: Describer, jobs: Iterable[tuple[T, Job]], workers: int | None
) -> Generator[tuple[T, Description], None, None]:
    """Each job's tag with its description, in order. One worker means this process."""
    if workers is not None and workers < 1:
        raise InputError(f"{workers} jobs cannot do any work; give 1 or more")
    batches = batched(describer, jobs)
    # A daemon, as a task queue's worker often is, may have no processes of its own.
    if workers == 1 or multiprocessing.current_process().daemon:
        for batch in batches:
            yield from paired(batch, describer([job for _, job in batch]))
    else:
        yield from _in_workers(describer, batches, workers)


def batched(describer: Describer, jobs: Iterable[tuple[T, Job]]) -> Iterator[list[tuple[T, Job]]]:
    size = _BATCH if describer.reader.decoding.max_side else 1
    remaining = iter(jobs)
    return iter(lambda: list(itertools.islice(remaining, size)), [])


def packed(describer: Describer, *, remote: bool = False) -> bytes:
    parts = [part for view in describer.views.values() for part in view.components]
    return pickled(describer, map(type, (*describer.reader.decoders, *parts)), remote=remote)


def _in_workers(
    describer: Describer, batches: Iterator[list[tuple[T, Job]]], workers: int | None
) -> Iterator[tuple[T, Description]]:
    first = list(itertools.islice(batches, workers or _usable_cores()))
    if not first:
        return
    pool = _Pool(describer, len(first))
    batches = itertools.chain(first, batches)
    running: deque[tuple[list[tuple[T, Job]], Future[list[Description]]]] = deque()
    try:
        while True:
            for batch in itertools.islice(batches, 3 * len(first) - len(running)):
                running.append((batch, pool.submit([job for _, job in batch])))
            if not running:
                return
            try:
                descriptions = running[0][1].result()
            except BrokenExecutor:
                # Any job under way may be the cause, so each is done again with no other running.
                pool.restart()
                for tag, job in [entry for batch, _ in running for entry in batch]:
                    yield tag, pool.alone(job)
                running.clear()
            else:
                yield from paired(running.popleft()[0], descriptions)
    finally:
        pool.stop()


class _Pool:
    """loky, unlike multiprocessing, needs no `__main__` guard and can send a notebook's classes."""

    def __init__(self, describer: Describer, size: int) -> None:
        self._pickled = packed(describer)
        self._size = size
        # A named semaphore starts Python's resource tracker. Left to the first worker's start, that
        # would unblock Ctrl-C.
        multiprocessing.get_context("spawn").Semaphore()
        self._executor = self._start()

    def submit(self, jobs: list[Job]) -> Future[list[Description]]:
        try:
            with _interrupts_held():  # Workers start here, and inherit a mask that blocks Ctrl-C.
                return self._executor.submit(_describe, jobs)
        except BrokenExecutor as error:
            failed: Future[list[Description]] = Future()
            failed.set_exception(error)
            return failed

    def alone(self, job: Job) -> Description:
        try:
            return self.submit([job]).result()[0]
        except BrokenExecutor:
            self.restart()
            return Description(problems=[CRASHED])

    def restart(self) -> None:
        self.stop()
        self._executor = self._start()
        try:
            self.submit([]).result()
        except BrokenExecutor as error:
            raise PluginError(
                "worker processes die even with no image to read; index with one job to see why"
            ) from error

    def stop(self) -> None:
        self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def _start(self) -> Executor:
        import loky

        executor: Executor = loky.ProcessPoolExecutor(
            self._size,
            initializer=_begin,
            initargs=(self._pickled, os.getpid()),
            env=_QUIET | _ONE_THREAD | _REUSED_MEMORY,
        )
        return executor


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _usable_cores() -> int:
    import loky

    return int(loky.cpu_count())


def paired(
    batch: list[tuple[T, Job]], descriptions: list[Description]
) -> Iterator[tuple[T, Description]]:
    return zip([tag for tag, _ in batch], descriptions, strict=True)


def _begin(describer: bytes, parent: int) -> None:
    global _describer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Pillow warns of damaged metadata.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    _describer = pickle.loads(describer)


def _exit_with(parent: int) -> None:
    # On Windows `getppid` never changes, and loky gives a handle on the parent. Elsewhere it gives none.
    process = multiprocessing.parent_process()
    if process is not None and process.sentinel is not None:
        process.join()
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
    os._exit(1)


def _describe(jobs: list[Job]) -> list[Description]:
    return _describer(jobs)
