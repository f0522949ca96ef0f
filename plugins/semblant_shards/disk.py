"""The shards in one folder of this machine, kept open."""

import contextlib
import copy
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias, TypeVar

from semblant.images.reader import MAX_PIXELS
from semblant.plugins.registry import Registry
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage import locating
from semblant.storage.workspace import Workspace
from semblant.utils.errors import StoreError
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
        self._open: dict[Label, Workspace] = {}
        self._surveying = threading.Lock()

    def survey(self, registry: Registry) -> Holding:
        """Open what is there now. A shard that was open stays so, with its prepared blocks."""
        with self._surveying, contextlib.ExitStack() as surplus:
            found: dict[Label, Workspace] = {}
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
        shard = copy.copy(shard)  # Clients share its caches, and each has its own registry.
        shard.registry = registry
        with shard.read() as snapshot:
            Label.load(snapshot)  # It may have been written to since it was opened.
            return task(CollectionSnapshot(shard, snapshot.kv))

    def close(self) -> None:
        with self._surveying:
            while self._open:
                self._open.popitem()[1].close()


def _opened(folder: Path, registry: Registry) -> tuple[Label, Workspace]:
    connection = locating.connect(folder, registry, create=False, kind="")
    shard = Workspace(connection, folder, registry, MAX_PIXELS)
    with contextlib.ExitStack() as on_error:
        on_error.callback(shard.close)
        with shard.read() as snapshot:
            label = Label.load(snapshot)
        on_error.pop_all()
    return label, shard
