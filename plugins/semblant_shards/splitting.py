"""Writing one snapshot of a collection as several stores."""

import contextlib
import functools
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semblant.search import preparation
from semblant.storage import locating
from semblant.storage.workspace import Workspace
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.files import whole_folder
from semblant.utils.reports import Progress, Report, Row
from semblant_shards import rows
from semblant_shards.label import Label, Split, name_of
from semblant_shards.rows import Rows
from semblant_shards.shared import SharedState


@dataclass(frozen=True)
class SplitReport(Report):
    images: dict[Path, int]
    """Each shard's folder, and its share of the items."""

    def rows(self) -> list[Row]:
        return [{"shard": str(folder), "images": count} for folder, count in self.images.items()]


def split(
    workspace: Workspace, folder: str | os.PathLike[str], count: int, progress: Progress
) -> SplitReport:
    target = Path(os.path.realpath(folder))
    if workspace.path is not None and target.is_relative_to(workspace.path):
        raise InputError(f"{target} is in the store itself; name a folder outside it")
    with workspace.read() as snapshot:
        total, done = snapshot.manifest.count, 0
        if not total:
            raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
        if not 1 <= count <= total:
            raise InputError(f"there cannot be {count:,} shards; ask for 1 to {total:,}")
        shared, common = SharedState.of(snapshot), Split(secrets.token_hex(8), count, total)
        # Runs of numbers keep the blocks full.
        shares = np.array_split(snapshot.items.table.read()[0], count)
        with whole_folder(target) as draft:
            for index, share in enumerate(shares):
                with _new_shard(draft, Label(common, index), shared, workspace) as shard:
                    for numbers in _by_block(share, snapshot.manifest.span):
                        shard.write(functools.partial(rows.put, parts=[Rows.of(snapshot, numbers)]))
                        progress("Splitting", done := done + len(numbers), total)
    return SplitReport({target / name_of(n): len(share) for n, share in enumerate(shares)})


@contextlib.contextmanager
def _new_shard(
    parent: Path, label: Label, shared: SharedState, source: Workspace
) -> Iterator[Workspace]:
    folder = parent / name_of(label.index)
    kind = locating.kind_at(source.path, source.registry)
    connection = locating.connect(folder, source.registry, create=True, kind=kind)
    shard = Workspace(connection, folder, source.registry, source.max_pixels)
    with contextlib.closing(shard):
        shared.write(shard)
        yield shard
        preparation.prepare(shard)
        shard.write(label.save)


def _by_block(numbers: Array, span: int) -> list[Array]:
    return np.split(numbers, np.flatnonzero(np.diff(numbers // span)) + 1)
