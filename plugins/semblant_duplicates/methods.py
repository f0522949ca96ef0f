"""What it adds to a collection."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from semblant import Collection
from semblant.utils.arguments import (
    PathLike,
)
from semblant.utils.reports import Progress, quiet

if TYPE_CHECKING:
    from semblant.storage.scope import Named
    from semblant_duplicates.moves import Moves
    from semblant_duplicates.report import Duplicates
    from semblant_duplicates.verdicts import Verdicts


def duplicates(
    collection: Collection,
    *,
    within: Named | None = None,
    where: str | None = None,
    against: Named | None = None,
    edited: bool = False,
    keep: Named = "best",
    progress: Progress = quiet,
) -> Duplicates:
    """Groups of copies, confirmed against their files, and with `edited` of other versions too.

    With `against`, only the groups that have members both in that set and outside it. `keep` is
    the rule for a group's first: best, largest, smallest, oldest, newest, shortest or a folder.
    """
    from semblant_duplicates import finding

    with collection.snapshot() as snapshot:
        return finding.find(
            snapshot,
            within=within,
            where=where,
            against=against,
            edited=edited,
            keep=keep,
            progress=progress,
        )


def put_back(
    collection: Collection,
    folder: PathLike,
    *,
    only: PathLike | Iterable[PathLike] | None = None,
    progress: Progress = quiet,
) -> Moves:
    """Return the files that `Duplicates.move` put in `folder`, or `only` these, and index them."""
    from semblant_duplicates import returning

    report, pictures = returning.put_back(collection._workspace, folder, only, progress)
    if pictures:
        collection.index(pictures, jobs=1, progress=progress)
    return report


def verdicts(collection: Collection) -> Verdicts:
    from semblant_duplicates.verdicts import Verdicts

    return Verdicts(collection)
