"""Writing a result to a file or a folder."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from semblant.errors import InputError


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Make the folder for `path`, and turn a failure to write there into a clear error."""
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path
    except OSError as error:
        raise InputError(
            f"cannot write {path} ({error.strerror or error}); choose another path"
        ) from error
    except ValueError as error:  # How Pillow and matplotlib refuse a suffix.
        raise InputError(f"cannot write {path} ({error}); end its name in .png") from error


@contextlib.contextmanager
def whole_folder(target: Path) -> Iterator[Path]:
    """A folder beside `target`, which takes its name if all goes well."""
    draft = target.parent / f".unfinished-{secrets.token_hex(4)}"
    try:
        with writing(target):
            if target.exists() and not (target.is_dir() and not any(target.iterdir())):
                raise InputError(f"{target} exists already; name a new folder")
        yield draft
        with writing(target):
            if target.exists():
                target.rmdir()
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
