"""Running feature extraction on a scheduler's workers, which may come and go meanwhile."""

import contextlib
import functools
import itertools
import logging
import math
import os
import pickle
import socket
import time
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent import futures
from dataclasses import dataclass

from semblant import (
    ExtractAll,
    ExtractedFeatures,
    ExtractionJob,
    FeatureExtraction,
    Registry,
    SchedulerError,
    WorkerLostError,
)
from semblant_shards.scheduler import Workers, connect
from semblant_workers import pickled

# For each thread: how many batches are in flight, and how many results may wait for an earlier one.
_SENT = 2
_AHEAD = 8
# A job fails after this many workers die with it. A single death may be the machine's fault.
_DEATHS_TO_BLAME = 3
_ROLL_CALL_SECONDS = 1.0
_PATIENCE_SECONDS = 60.0

log = logging.getLogger("semblant.shards")


@dataclass
class _Batch:
    jobs: list[ExtractionJob]
    deaths: int = 0
    """How many workers have died with it in hand. After the first, it is one job and runs alone."""
    worker: str = ""
    answer: futures.Future[bytes] | None = None
    results: list[ExtractedFeatures] | None = None


@contextlib.contextmanager
def connected(address: str, registry: Registry) -> Iterator[ExtractAll]:
    with contextlib.closing(connect(address, registry)) as workers:
        yield functools.partial(_extract_all, workers=workers)


def _extract_all(
    extraction: FeatureExtraction, jobs: Iterable[ExtractionJob], workers: Workers
) -> Generator[ExtractedFeatures, None, None]:
    """Each job's result, in order, so that items are numbered as on one machine."""
    sent, roll = pickled(extraction, map(type, extraction.components), remote=True), _Roll(workers)
    fresh = map(_Batch, extraction.batches(jobs))
    window = list(itertools.islice(fresh, 1))
    while window:
        threads = roll.threads()
        window += itertools.islice(fresh, max(0, _AHEAD * sum(threads.values()) - len(window)))
        for batch, worker in _placed(window, threads):
            message = pickle.dumps((sent, batch.jobs))
            batch.worker, batch.answer = worker, workers.submit(worker, _extract, message)
        answers = [batch.answer for batch in window if batch.answer]
        futures.wait(answers, _ROLL_CALL_SECONDS, futures.FIRST_COMPLETED)
        window = [after for batch in window for after in _settled(batch, roll)]
        while window and (results := window[0].results) is not None:
            window.pop(0)
            yield from results
        window = window or list(itertools.islice(fresh, 1))


class _Roll:
    """Which workers there are, asked only now and then."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._threads: Mapping[str, int] = {}
        self._asked = -math.inf

    def threads(self) -> Mapping[str, int]:
        if time.monotonic() - self._asked > _ROLL_CALL_SECONDS:
            self._threads = self._workers.threads() or self._awaited()
            self._asked = time.monotonic()
        return self._threads

    def forget(self) -> None:
        self._asked = -math.inf

    def _awaited(self) -> Mapping[str, int]:
        log.warning("the scheduler has no worker; waiting %g seconds for one", _PATIENCE_SECONDS)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_ROLL_CALL_SECONDS / 4)
            if threads := self._workers.threads():
                return threads
        raise SchedulerError(
            "the scheduler has no worker; start some and run this again, which keeps what is done"
        )


def _placed(window: list[_Batch], threads: Mapping[str, int]) -> Iterator[tuple[_Batch, str]]:
    """The least busy worker for each waiting batch. In order, so that a lone job is not starved."""
    loads: dict[str, float] = dict.fromkeys(threads, 0.0)

    def load(batch: _Batch, worker: str) -> None:
        if worker in loads:
            loads[worker] += math.inf if batch.deaths else 1

    for batch in window:
        if batch.answer:
            load(batch, batch.worker)
    for batch in window:
        if batch.answer is None and batch.results is None:
            worker = min(loads, key=lambda name: loads[name] / threads[name])
            if loads[worker] >= (1 if batch.deaths else _SENT * threads[worker]):
                return
            load(batch, worker)
            yield batch, worker


def _settled(batch: _Batch, roll: _Roll) -> list[_Batch]:
    """The batch with its results if they have come, or what replaces it if its worker is lost."""
    if batch.answer is None or not batch.answer.done():
        return [batch]
    try:
        return [_Batch(batch.jobs, results=pickle.loads(batch.answer.result()))]
    except WorkerLostError:
        roll.forget()
        if batch.deaths + 1 == _DEATHS_TO_BLAME:
            return [_Batch(batch.jobs, results=[ExtractedFeatures.crashed()])]
        return [_Batch([job], batch.deaths + 1) for job in batch.jobs]


def _extract(message: bytes) -> bytes:
    extraction, jobs = pickle.loads(message)
    results = _unpacked(extraction)(jobs)
    for job, result in zip(jobs, results, strict=True):
        if result.problems and isinstance(job.image, str) and not os.path.exists(job.image):
            result.problems = [
                f"the worker on {socket.gethostname()} has no such file; "
                "give every worker the folder at the same path"
            ]
    return pickle.dumps(results)


@functools.lru_cache(maxsize=4)
def _unpacked(extraction: bytes) -> FeatureExtraction:
    unpacked: FeatureExtraction = pickle.loads(extraction)
    return unpacked
