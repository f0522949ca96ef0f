"""Copying items' own files into a folder, without ever replacing one that is there."""

import bisect
import logging
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from semblant import Hits, ImageError, Items, Member, Rankings
from semblant.utils.arguments import PathLike
from semblant.utils.errors import some
from semblant.utils.files import writing

log = logging.getLogger("semblant.drawing")


def copy_to(found: Hits | Rankings, folder: PathLike) -> list[Path]:
    """Copy the hits' files there, with ranks before their names. Each query has its own subfolder."""
    if isinstance(found, Hits):
        return _copy_hits(found, folder)
    copies = []
    for place, hits in enumerate(found, start=1):
        name = re.sub(r"[^\w-]+", " ", Path(hits.query).stem)[:50]
        copies += _copy_hits(hits, Path(folder, f"{place:0{len(str(len(found)))}} {name}".strip()))
    return copies


def copy_items(items: Items, folder: PathLike) -> list[Path]:
    """Copy the items' files there, under their own names. A name that is taken gets a number."""
    return _copy_all(((item.id, items.file(item), "") for item in items), folder)


def _copy_hits(hits: Hits, folder: PathLike) -> list[Path]:
    digits = len(str(hits[-1].rank)) if hits else 0
    return _copy_all(((hit.id, hits.file(hit), f"{hit.rank:0{digits}} ") for hit in hits), folder)


def _copy_all(
    files: Iterable[tuple[str, Path | Member | None, str]], folder: PathLike
) -> list[Path]:
    """Each has its item's id, and a prefix for its name."""
    copies, missing = [], []
    with writing(folder) as root:
        root.mkdir(exist_ok=True)
        for item_id, file, prefix in files:
            if file and copied(file, target := free_path(root, file, prefix)):
                copies.append(target)
            else:
                missing.append(item_id)
    if missing:
        log.warning("%s could not be copied, having no file at hand", some(missing))
    return copies


def free_path(folder: Path, file: Path | Member, prefix: str = "") -> Path:
    """A path in `folder` with the file's name, and with a number too if that is taken."""
    name = PurePosixPath(file.name)

    def numbered(count: int) -> Path:
        return folder / f"{prefix}{name.stem[:100]} ({count}){name.suffix}"

    if not os.path.lexists(path := folder / (prefix + name.name[-200:])):
        return path
    # By halving, as thousands of files may have one name.
    free = bisect.bisect(range(2**24), False, lo=2, key=lambda n: not os.path.lexists(numbered(n)))
    return numbered(free)


def copied(file: Path | Member, target: Path) -> bool:
    """Copy it, or give False if it cannot be read."""
    try:
        shutil.copy2(file, target) if isinstance(file, Path) else target.write_bytes(file.read())
    except (FileNotFoundError, ImageError):
        return False
    return True
