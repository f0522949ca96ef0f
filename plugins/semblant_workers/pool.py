"""Running feature extraction in worker processes on this machine, and surviving their crashes."""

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
from concurrent.futures import BrokenExecutor, Future

import loky

from semblant import ExtractedFeatures, ExtractionJob, FeatureExtraction, PluginError
from semblant_workers.pickling import pickled

_POOLS = "OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"
_ENVIRONMENT = {
    # The workers are the parallelism; threads inside each would only compete for the same cores.
    **{f"{pool}_THREADS": "1" for pool in _POOLS},
    "OPENCV_FOR_THREADS_NUM": "1",
    # Otherwise glibc returns each image's arrays to the system, which is a tenth slower.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    # A crash is reported with its file's name, in place of loky's traceback.
    "PYTHONFAULTHANDLER": "",
}

_extraction: FeatureExtraction


def extract_all(
    extraction: FeatureExtraction, jobs: Iterable[ExtractionJob], processes: int | None
) -> Generator[ExtractedFeatures, None, None]:
    """Each job's result, in order. None is one process for each core."""
    batches = extraction.batches(jobs)
    if first := list(itertools.islice(batches, processes or loky.cpu_count())):
        with contextlib.closing(_Pool(extraction, len(first))) as pool:
            yield from pool.map(itertools.chain(first, batches))


class _Pool:
    """loky, unlike multiprocessing, needs no `__main__` guard and can send a notebook's classes."""

    def __init__(self, extraction: FeatureExtraction, size: int) -> None:
        self._pickled, self._size = pickled(extraction, map(type, extraction.components)), size
        # A named semaphore starts Python's resource tracker. If the first worker started it, that
        # would unblock Ctrl-C.
        multiprocessing.get_context("spawn").Semaphore()
        self._start()

    def map(self, batches: Iterator[list[ExtractionJob]]) -> Iterator[ExtractedFeatures]:
        running: deque[tuple[list[ExtractionJob], Future[list[ExtractedFeatures]]]] = deque()
        while True:
            for batch in itertools.islice(batches, 3 * self._size - len(running)):
                running.append((batch, self._submit(batch)))
            if not running:
                return
            try:
                yield from running[0][1].result()
                running.popleft()
            except BrokenExecutor:
                # Any job under way may be the cause, so each is run again by itself.
                self._restart()
                yield from (self._run_alone(job) for batch, _ in running for job in batch)
                running.clear()

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)

    def _submit(self, jobs: list[ExtractionJob]) -> Future[list[ExtractedFeatures]]:
        future: Future[list[ExtractedFeatures]] = Future()
        try:
            with _interrupts_blocked():  # Workers start here, and inherit the mask.
                future = self._executor.submit(_extract, jobs)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def _run_alone(self, job: ExtractionJob) -> ExtractedFeatures:
        try:
            return self._submit([job]).result()[0]
        except BrokenExecutor:
            self._restart()
            return ExtractedFeatures.crashed()

    def _restart(self) -> None:
        self.close()
        self._start()
        try:
            self._submit([]).result()
        except BrokenExecutor as error:
            raise PluginError(
                "worker processes die even with no image to read; index with one job to see why"
            ) from error

    def _start(self) -> None:
        self._executor = loky.ProcessPoolExecutor(
            self._size, initializer=_begin, initargs=(self._pickled, os.getpid()), env=_ENVIRONMENT
        )


@contextlib.contextmanager
def _interrupts_blocked() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if hasattr(signal, "pthread_sigmask"):
            before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _begin(pickled: bytes, parent: int) -> None:
    global _extraction
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Pillow warns of damaged metadata.
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    _extraction = pickle.loads(pickled)


def _exit_with(parent: int) -> None:
    # On Windows `getppid` never changes, but there alone loky gives a handle on the parent.
    process = multiprocessing.parent_process()
    if process is not None and process.sentinel is not None:
        process.join()
    else:
        while os.getppid() == parent:
            time.sleep(0.2)
    os._exit(1)


def _extract(jobs: list[ExtractionJob]) -> list[ExtractedFeatures]:
    return _extraction(jobs)
