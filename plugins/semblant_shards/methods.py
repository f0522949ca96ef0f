"""What it adds to a collection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semblant import Collection
from semblant.utils.arguments import (
    PathLike,
    check_whole,
)
from semblant.utils.reports import Progress, quiet

if TYPE_CHECKING:
    from semblant_shards.splitting import SplitReport


def split(
    collection: Collection, folder: PathLike, count: int, *, progress: Progress = quiet
) -> SplitReport:
    """Copy the collection into `count` stores in a new folder, for `semblant.Shards` to search."""
    from semblant_shards import splitting

    check_whole(count, "the count of shards", 0)
    return splitting.split(collection._workspace, folder, count, progress)
