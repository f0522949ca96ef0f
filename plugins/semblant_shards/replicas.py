"""Who has which shard, and having each run a task: in this process, or on a scheduler's workers."""

import contextlib
import logging
import pickle
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from semblant import Registry
from semblant.utils.errors import SchedulerError, StoreError, WorkerLostError, some
from semblant_shards.disk import Disk, Holding, Task, answer
from semblant_shards.label import Label, Split, name_of
from semblant_shards.scheduler import Workers
from semblant_workers import pickled

K = TypeVar("K")
T = TypeVar("T")

# A search that crashes its worker would otherwise be retried for ever, as workers restart.
_ATTEMPTS = 3

log = logging.getLogger("semblant.shards")


class Replicas(ABC):
    split: Split
    traffic = 0
    """The bytes of all messages to and from workers so far."""

    @abstractmethod
    def run(self, tasks: Mapping[int, Task[T]]) -> dict[int, T]:
        """Each task on the shard with that index."""

    def run_on_all(self, task: Task[T]) -> list[T]:
        """In the order of the shards."""
        found = self.run(dict.fromkeys(range(self.split.shards), task))
        return [found[index] for index in sorted(found)]

    @abstractmethod
    def close(self) -> None: ...


class Local(Replicas):
    """This process holds every shard."""

    def __init__(self, folder: Path, registry: Registry) -> None:
        self._disk, self._registry = Disk(folder), registry
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            self.split = _the_split([self._disk.survey(registry)], str(folder))
            on_error.pop_all()

    def run(self, tasks: Mapping[int, Task[T]]) -> dict[int, T]:
        return {
            index: self._disk.run(self._registry, Label(self.split, index), task)
            for index, task in tasks.items()
        }

    def close(self) -> None:
        self._disk.close()


class Remote(Replicas):
    """Each shard stays with one of the workers that have it, until that one is lost."""

    def __init__(self, folder: Path, registry: Registry, workers: Workers) -> None:
        self._folder, self._workers = folder, workers
        self._counting = threading.Lock()
        entries = [entry for catalogue in registry.catalogues().values() for entry in catalogue]
        self._classes = [entry.target for entry in entries if isinstance(entry.target, type)]
        self._entries = pickled(entries, self._classes, remote=True)
        with contextlib.ExitStack() as on_error:
            on_error.callback(self.close)
            holdings = self._survey()
            self.split = _the_split(holdings.values(), f"{folder} on the workers")
            on_error.pop_all()
        self._holder = _assigned(holdings, self.split)

    def run(self, tasks: Mapping[int, Task[T]]) -> dict[int, T]:
        found: dict[int, T] = {}
        lost: set[str] = set()
        for _ in range(_ATTEMPTS):
            holder = self._holder
            calls = {
                index: (holder[index], partial(Disk.run, label=Label(self.split, index), task=task))
                for index, task in tasks.items()
                if index not in found and index in holder
            }
            found |= self._exchange(calls)
            if len(found) == len(tasks):
                return found
            lost |= {name for index, (name, _) in calls.items() if index not in found}
            self._holder = _assigned(self._survey(), self.split, holder)
            if missing := sorted(tasks.keys() - found.keys() - self._holder.keys()):
                raise SchedulerError(
                    f"no worker is left that has {some(map(name_of, missing))} in {self._folder}; "
                    "start one again, or copy the shard to another"
                )
        raise SchedulerError(
            f"the workers {some(sorted(lost))} died in turn during this search; see their logs"
        )

    def close(self) -> None:
        self._workers.close()

    def _survey(self) -> dict[str, Holding]:
        if not (names := self._workers.threads()):
            raise SchedulerError("the scheduler has no worker; start one on each shard's machine")
        return self._exchange({name: (name, Disk.survey) for name in names})

    def _exchange(self, calls: Mapping[K, tuple[str, Callable[[Disk, Registry], T]]]) -> dict[K, T]:
        """Make all the calls at once. Those whose worker is lost have no answer."""
        futures, answers, size = {}, {}, 0
        for key, (name, request) in calls.items():
            message = pickled((self._folder, self._entries, request), self._classes, remote=True)
            futures[key] = self._workers.submit(name, answer, message)
            size += len(message)
        for key, future in futures.items():
            with contextlib.suppress(WorkerLostError):
                answers[key] = pickle.loads(future.result())
                size += len(future.result())
        with self._counting:
            self.traffic += size
        return answers


def _the_split(holdings: Collection[Holding], place: str) -> Split:
    """The one split that the shards are of, if all of them are there."""
    labels = {label for holding in holdings for label in holding.labels}
    problems = [problem for holding in holdings for problem in holding.problems]
    splits = {label.split for label in labels}
    if len(splits) > 1:
        raise StoreError(
            f"the shards in {place} do not belong together, as they come from {len(splits)} runs "
            "of `semblant split`; keep those of one"
        )
    missing = [n for s in splits for n in range(s.shards) if Label(s, n) not in labels]
    if problems and (missing or not splits):
        raise StoreError(problems[0])
    if not splits:
        raise StoreError(f"there is no shard in {place}; name a folder that `semblant split` wrote")
    if missing:
        raise StoreError(f"{some(map(name_of, missing))} cannot be found in {place}; copy it there")
    for problem in problems:
        log.warning("%s", problem)
    return splits.pop()


def _assigned(
    holdings: Mapping[str, Holding], split: Split, before: Mapping[int, str] | None = None
) -> dict[int, str]:
    """A worker for each shard that has any: the one that it had, or else the least busy."""
    able: dict[int, list[str]] = {}
    for name in sorted(holdings):
        for label in holdings[name].labels:
            if label.split == split:
                able.setdefault(label.index, []).append(name)
    chosen = {n: name for n, name in (before or {}).items() if name in able.get(n, ())}
    loads = Counter(chosen.values())
    for index in sorted(able.keys() - chosen.keys(), key=lambda n: (len(able[n]), n)):
        chosen[index] = min(able[index], key=loads.__getitem__)
        loads[chosen[index]] += 1
    return chosen
