"""Moving files so that nothing is overwritten, and a kill leaves each whole in one place or both."""

import contextlib
import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from semblant.utils.digests import digest_of, digest_of_file

_CAUSES = {
    errno.ENOSPC: "the disk of {} is full; make room there",
    errno.EDQUOT: "your quota for {} is used up; make room there",
    errno.EROFS: "{} is on a read-only disk; make that writable",
    errno.EACCES: "you may not change {} or its folder; get permission",
}


def explained(error: OSError, place: Path) -> str:
    """Why a move failed, at the file that the error names, or else at `place`."""
    path = error.filename or place
    return (
        _CAUSES[error.errno].format(path) if error.errno in _CAUSES else f"{error.strerror}: {path}"
    )


@contextlib.contextmanager
def together(pairs: Sequence[tuple[Path, Path]]) -> Iterator[None]:
    """Move each source to its target. If one fails, or the body does, the others return."""
    with contextlib.ExitStack() as undo:
        for source, target in pairs:
            _transfer(source, target)
            undo.callback(_transfer, target, source)
        yield
        undo.pop_all()


def draft_of(target: Path) -> Path:
    """Always the same for one name, so that what a kill left is found again."""
    return target.with_name(f".moving-{digest_of(target.name).hex()}")


def clear_up(aside: Path, home: Path) -> None:
    """Remove what a kill may have left of a move either way: a draft, or a second name."""
    with contextlib.suppress(OSError):
        for path in filter(os.path.lexists, map(draft_of, (aside, home))):
            path.unlink()
        status = aside.lstat()
        is_linked = status.st_nlink > 1 and os.path.samestat(status, home.lstat())
        if is_linked and not aside.parent.samefile(home.parent):
            aside.unlink()


def remove_empty(top: Path, files: Iterable[Path]) -> None:
    """The folders below `top` that held these files, as far as they are empty now."""
    held = {folder for file in files for folder in file.parents if top in folder.parents}
    for folder in sorted(held, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()


def _transfer(source: Path, target: Path) -> None:
    """A link is moved as a link. After an OSError, the file is where it was."""
    try:
        _renamed(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copied(source, target)
        _unlinked(source, target)


def _renamed(source: Path, target: Path) -> None:
    """By a second name, as a rename would replace a file that has just appeared."""
    try:
        if source.is_symlink():
            target.symlink_to(os.readlink(source))
            _keep_owner(source, target)
        else:
            os.link(source, target)
    except OSError as error:
        if error.errno in (errno.EEXIST, errno.EXDEV):
            raise
        # Some file systems have no hard links.
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from error
        os.rename(source, target)
    else:
        _unlinked(source, target)


def _copied(source: Path, target: Path) -> None:
    """To another file system. The copy gets its name only when it is on the disk and checked."""
    (draft := draft_of(target)).unlink(missing_ok=True)
    try:
        with source.open("rb") as old, draft.open("xb") as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.fsync(new.fileno())
        _keep_owner(source, draft)
        with contextlib.suppress(OSError):  # FAT keeps no modes, and some mounts not even times.
            shutil.copystat(source, draft)
        if digest_of_file(draft) != digest_of_file(source):
            raise OSError(errno.EIO, "it changed while it was copied")
        _renamed(draft, target)
        sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


def _keep_owner(source: Path, target: Path) -> None:
    """As `mv` does: as far as this user and this system can."""
    status = source.lstat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with contextlib.suppress(OSError, AttributeError):
            os.lchown(target, owner, group)


def _unlinked(source: Path, target: Path) -> None:
    try:
        source.unlink()
    except FileNotFoundError:
        pass  # Another process took it, so the new name may be its last.
    except OSError:
        target.unlink()
        raise


def sync_folder(folder: Path) -> None:
    """Make a new name survive a power cut, where the system can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
