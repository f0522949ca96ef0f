"""Copying items' own files into a folder, without ever replacing one that is there."""

import itertools
import os
import shutil
from pathlib import Path, PurePosixPath

from semblant.storage.sources import Member
from semblant.utils.errors import ImageError


def free_path(folder: Path, file: Path | Member, prefix: str = "") -> Path:
    name = file if isinstance(file, Path) else PurePosixPath(file.path.replace("\\", "/"))
    stem = prefix + name.stem[:100]
    names = (f"{stem} ({count}){name.suffix}" for count in itertools.count(2))
    paths = (folder / own for own in itertools.chain([prefix + name.name[-200:]], names))
    return next(path for path in paths if not os.path.lexists(path))


def copied(file: Path | Member, target: Path) -> bool:
    """False if it is not at hand."""
    try:
        shutil.copy2(file, target) if isinstance(file, Path) else target.write_bytes(file.read())
    except (FileNotFoundError, ImageError):
        return False
    return True
