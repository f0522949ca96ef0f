"""What a scheduler's worker runs for a search. Its shards stay open from one client to the next."""

import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, TypeVar

from semblant.plugins.registry import Registry
from semblant_shards.disk import Disk

T = TypeVar("T")

Request: TypeAlias = Callable[[Disk, Registry], T]

_disks: dict[Path, Disk] = {}


def answer(message: bytes) -> bytes:
    folder, entries, request = pickle.loads(message)
    return pickle.dumps(request(_disks.setdefault(folder, Disk(folder)), _registry(entries)))


@functools.lru_cache(maxsize=4)
def _registry(entries: bytes) -> Registry:
    """The client's components, whichever plugins this process would find."""
    registry = Registry(installed=False, disabled=())
    catalogues = {catalogue.kind: catalogue for catalogue in registry.catalogues().values()}
    for entry in pickle.loads(entries):
        if entry.kind in catalogues:  # A search uses no kind that another package declares.
            catalogues[entry.kind].entries[entry.name, entry.family] = entry
    return registry
