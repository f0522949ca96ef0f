"""Writing one snapshot of a collection as several stores."""

import functools
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import semblant
from semblant import Collection, CollectionSnapshot, Excerpt, InputError, Schema, Scorer
from semblant.utils.arguments import PathLike, check_whole
from semblant.utils.files import whole_folder
from semblant.utils.reports import Progress, Report, Row, quiet
from semblant_shards.label import Label, Split, name_of


@dataclass(frozen=True)
class SplitReport(Report):
    images: dict[Path, int]
    """Each shard's folder, and its share of the items."""

    def rows(self) -> list[Row]:
        return [{"shard": str(folder), "images": count} for folder, count in self.images.items()]


def split(
    collection: Collection, folder: PathLike, count: int, *, progress: Progress = quiet
) -> SplitReport:
    """Copy the collection into `count` stores in a new folder, for `semblant.Shards` to search."""
    check_whole(count, "the count of shards", 0)
    target = Path(os.path.realpath(folder))
    if collection.path is not None and target.is_relative_to(collection.path):
        raise InputError(f"{target} is in the store itself; name a folder outside it")
    with collection.snapshot() as snapshot:
        total, done = len(snapshot), 0
        if not total:
            raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
        if not 1 <= count <= total:
            raise InputError(f"there cannot be {count:,} shards; ask for 1 to {total:,}")
        (schema, reference), common = (
            shared_state(snapshot),
            Split(secrets.token_hex(8), count, total),
        )
        create = functools.partial(
            semblant.open, create=True, store=collection.store_kind, progress=progress
        )
        # Runs of numbers keep the blocks full.
        shares = np.array_split(snapshot.items.table.read()[0], count)
        with whole_folder(target) as draft:
            for index, share in enumerate(shares):
                with create(draft / name_of(index), registry=collection.registry) as shard:
                    shard.write(schema.put, prepare=False)
                    put(shard, reference)
                    blocks = share // snapshot.manifest.span
                    for numbers in np.split(share, np.flatnonzero(np.diff(blocks)) + 1):
                        put(shard, Excerpt.of(snapshot, numbers))
                        progress("Splitting", done := done + len(numbers), total)
                    shard.prepare()
                    shard.write(Label(common, index).save)
    return SplitReport({target / name_of(n): len(share) for n, share in enumerate(shares)})


def put(collection: Collection, excerpt: Excerpt) -> None:
    collection.write(lambda snapshot: Excerpt.put(snapshot, [excerpt]), prepare=False)


def shared_state(snapshot: CollectionSnapshot) -> tuple[Schema, Excerpt]:
    """All that a distance depends on besides the query and the item. Every shard has it."""
    samples = []
    for view in (view for view in snapshot.manifest.views if view.count):
        table = snapshot.statistics(view)
        held = table.get(snapshot.calibration(view)[0][: Scorer.SCALE_SAMPLE], ())[0]
        # If its reference sample is gone, one item stands in, as an empty view cannot be searched.
        samples += (held if len(held) else next(table.blocks()).read(())[0][:1]).tolist()
    return Schema.of(snapshot), Excerpt.of(snapshot, samples)
