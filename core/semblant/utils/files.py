"""Writing a result to a file or a folder."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from semblant.utils.errors import InputError

_DRAFT = re.compile(r"(\.unfinished-[0-9a-f]{8})(\.lock)?")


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
    with contextlib.ExitStack() as stack:
        with writing(target):
            if target.exists() and not (target.is_dir() and not any(target.iterdir())):
                raise InputError(f"{target} exists already; name a new folder")
            draft = stack.enter_context(draft_in(target.parent))
        yield draft
        with writing(target):
            if target.exists():
                target.rmdir()
            draft.rename(target)


@contextlib.contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """A new folder for unfinished work. Those that killed processes left in `parent` are deleted."""
    for name in {found[1] for path in parent.glob(".*") if (found := _DRAFT.fullmatch(path.name))}:
        # Taking a draft over deletes it. One that is in use, or another user's, is left.
        with contextlib.suppress(OSError), _owning(parent / name, timeout=0):
            pass
    draft = parent / f".unfinished-{secrets.token_hex(4)}"
    with _owning(draft, timeout=-1):
        draft.mkdir()
        yield draft


def is_draft(path: Path) -> bool:
    return _DRAFT.fullmatch(path.name) is not None


@contextlib.contextmanager
def _owning(draft: Path, timeout: float) -> Iterator[None]:
    """Hold a draft's lock, which the system frees when its process dies, and then delete both."""
    from filelock import FileLock

    lock = draft.with_name(f"{draft.name}.lock")
    with contextlib.ExitStack() as last, FileLock(lock, timeout=timeout):
        last.callback(_unlink, lock)  # Windows cannot delete it while it is held.
        try:
            yield
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _unlink(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
