"""Moving one file so that nothing is overwritten, and a kill leaves it whole in one place or both."""

import contextlib
import errno
import os
import secrets
import shutil
from pathlib import Path

from semblant.base.digests import digest_of_file


def transfer(source: Path, target: Path) -> None:
    """A link is moved as a link. After an OSError, the file is where it was."""
    target.parent.mkdir(parents=True, exist_ok=True)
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
    draft = target.with_name(f".moving-{secrets.token_hex(8)}")
    try:
        with source.open("rb") as old, draft.open("xb") as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.fsync(new.fileno())
        with contextlib.suppress(PermissionError):  # FAT keeps no modes.
            shutil.copystat(source, draft)
        if digest_of_file(draft) != digest_of_file(source):
            raise OSError(errno.EIO, "it changed while it was copied")
        _renamed(draft, target)
        sync_folder(target.parent)
    finally:
        draft.unlink(missing_ok=True)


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
