"""Writing a result to a file."""

import contextlib
import os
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
