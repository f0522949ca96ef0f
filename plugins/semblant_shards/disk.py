"""The shards in one folder of this machine, kept open. A worker keeps them from client to client."""

import contextlib
import functools
import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

import semblant
from semblant import Collection, CollectionSnapshot, Registry, StoreError
from semblant_shards.label import PREFIX, Label, name_of

T = TypeVar("T")

Task: TypeAlias = Callable[[CollectionSnapshot], T]
"""What is asked of one shard. It, and what it gives, can be pickled."""


@dataclass(frozen=True)
class Holding:
    labels: list[Label]
    problems: list[str]
    """Why the other folders that are named as shards cannot be used."""


class Disk:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[Label, Collection] = {}
        self._surveying = threading.Lock()

    def survey(self, registry: Registry) -> Holding:
        """Open what is there now. A shard that was open stays so, with its prepared blocks."""
        with self._surveying, contextlib.ExitStack() as surplus:
            found: dict[Label, Collection] = {}
            before, problems = self._open, []
            for folder in sorted(self._folder.glob(f"{PREFIX}*")):
                try:
                    label, shard = _opened(folder, registry)
                except StoreError as error:
                    problems.append(str(error))
                    continue
                found[label] = found.get(label) or before.get(label) or shard
                if found[label] is not shard:
                    surplus.callback(shard.close)
            for label in before.keys() - found.keys():
                surplus.callback(before[label].close)
            self._open = found
            return Holding([*found], problems)

    def run(self, registry: Registry, label: Label, task: Task[T]) -> T:
        if label not in self._open:  # As in a worker that was restarted under the same name.
            self.survey(registry)
        if (shard := self._open.get(label)) is None:
            folder = self._folder / name_of(label.index)
            raise StoreError(f"{folder} has been removed or replaced; open the shards again")
        with shard.snapshot() as snapshot:
            Label.load(snapshot)  # It may have been written to since it was opened.
            snapshot.registry = registry  # Clients share its caches, and each has its own registry.
            return task(snapshot)

    def close(self) -> None:
        with self._surveying:
            while self._open:
                self._open.popitem()[1].close()


_disks: dict[Path, Disk] = {}


def answer(message: bytes) -> bytes:
    """What a scheduler's worker runs."""
    folder, entries, call = pickle.loads(message)
    return pickle.dumps(call(_disks.setdefault(folder, Disk(folder)), _registry(entries)))


@functools.lru_cache(maxsize=4)
def _registry(entries: bytes) -> Registry:
    """The client's components, whichever plugins this process would find."""
    registry = Registry(installed=False, disabled=())
    catalogues = {catalogue.kind: catalogue for catalogue in registry.catalogues().values()}
    for entry in pickle.loads(entries):
        if entry.kind in catalogues:  # A search uses no kind that another package declares.
            catalogues[entry.kind].entries[entry.name, entry.family] = entry
    return registry


def _opened(folder: Path, registry: Registry) -> tuple[Label, Collection]:
    with contextlib.ExitStack() as on_error:
        shard = on_error.enter_context(semblant.open(folder, registry=registry))
        with shard.snapshot() as snapshot:
            label = Label.load(snapshot)
        on_error.pop_all()
    return label, shard
