"""`within`: the items that an operation is narrowed to."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np

from semblant.arrays import Array
from semblant.errors import InputError, some
from semblant.names import Names
from semblant.storage import folders
from semblant.storage.catalog import Catalog
from semblant.tables import read_text

Within: TypeAlias = str | os.PathLike[str] | Iterable[str]
"""A folder, on disk or as the start of ids; a file that lists items; or the items' names."""

log = logging.getLogger(__name__)


def numbers_within(items: Catalog, within: Within | None) -> Array | None:
    """The numbers of the chosen items, ascending; None stands for all."""
    if within is None:
        return None
    if not isinstance(within, str | os.PathLike):
        numbers, described = _listed(items, list(within)), "the list given"
    elif os.path.isfile(within):
        lines = [line.strip() for line in read_text(within).splitlines()]
        numbers, described = _listed(items, list(filter(None, lines))), os.fspath(within)
    else:
        numbers, described = in_folder(items, within), os.fspath(within)
    if not numbers:
        raise InputError(
            f"no image of the collection is within {described}; give an indexed folder, "
            "a subfolder of one, or a file that lists one item on each line"
        )
    return np.unique(numbers)


def in_folder(items: Catalog, folder: str | os.PathLike[str]) -> list[int]:
    """The items under a folder on disk or, failing that, whose id or relative path starts with it."""
    on_disk: dict[int, str] = {}
    for spelling in folders.spellings(folder):
        for key, root in items.roots.items():
            if folders.below(root, spelling) is not None:
                on_disk[key] = ""
            elif relative := folders.below(spelling, root):
                on_disk.setdefault(key, f"{relative}/")
    prefix = Path(folder).as_posix() + "/"
    by_disk, by_name = [], []
    for block in items.table.blocks():
        numbers, columns = block.read(("id", "folder", "path"))
        rows = zip(
            numbers.tolist(), *(columns[c].tolist() for c in ("id", "folder", "path")), strict=True
        )
        for number, item_id, key, path in rows:
            if key in on_disk and path.startswith(on_disk[key]):
                by_disk.append(number)
            elif item_id.startswith(prefix) or path.startswith(prefix):
                by_name.append(number)
    return by_disk or by_name


def _listed(items: Catalog, listed: list[str]) -> list[int]:
    found = {name: items.with_id(name) for name in map(os.fspath, listed)}
    if unknown := [name for name, number in found.items() if number is None]:
        names = Names.of_items(items)
        found |= {name: names.find(name) for name in unknown}
    numbers = [number for number in found.values() if number is not None]
    if numbers and len(numbers) < len(found):
        left_out = [name for name, number in found.items() if number is None]
        log.warning("%s match no image, and are left out", some(left_out))
    return numbers
