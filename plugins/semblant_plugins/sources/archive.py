"""Zip and tar archives, read in place."""

import functools
import os
import tarfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from semblant import InputError, Listing, Source

MOST_BYTES = 1 << 30
"""For one member; and an archive may expand to this, or to `MOST_EXPANSION` times its own size."""
MOST_EXPANSION = 200
_ZIPS = (".zip", ".cbz")
_TARS = (".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")
_UTF8_FLAG = 0x800


class _Entry(NamedTuple):
    name: str
    size: int
    tag: int
    open: Callable[[], Any]


class Archive(Source):
    """Zip and tar archives, which are read in place when they are named."""

    def claim(self, address: str) -> tuple[str, str] | None:
        if not (address.lower().endswith(_ZIPS + _TARS) and os.path.isfile(address)):
            return None
        try:
            _opened(root := os.path.realpath(address))
        except InputError as error:
            raise InputError(f"{address}: {error}") from error
        return root, ""

    def list(self, root: str, path: str, listing: Listing) -> None:
        for name, entry in _opened(root).entries.items():
            listing.add(name, entry.size, 0, entry.tag)

    def read(self, root: str, path: str) -> bytes:
        opened = _opened(root)
        if (entry := opened.entries.get(path)) is None:
            raise InputError("it is no longer in its archive; run `semblant index`")
        if entry.size > MOST_BYTES:
            raise InputError("it expands past the limit of 1 GiB; unpack it, and index the file")
        with opened.lock, entry.open() as file:
            return bytes(file.read(entry.size + 1))


class _Opened:
    """Of two members with one path the later counts, as it would if they were unpacked."""

    def __init__(self, root: str) -> None:
        self.entries: dict[str, _Entry] = {}
        self.lock, file = threading.Lock(), open(root, "rb")  # noqa: SIM115
        weakref.finalize(self, file.close)
        total, limit = 0, max(MOST_BYTES, MOST_EXPANSION * os.path.getsize(root))
        for entry in _in_zip(file) if root.lower().endswith(_ZIPS) else _in_tar(file):
            if (total := total + entry.size) > limit:
                raise InputError(
                    f"it expands to over 1 GiB and {MOST_EXPANSION} times its size, which is the "
                    "limit; if you trust it, unpack it and index the folder"
                )
            parts = entry.name.replace("\\", "/").split("/")
            if name := "/".join(part for part in parts if part not in ("", ".", "..")):
                self.entries[name] = entry


def _opened(root: str) -> _Opened:
    try:
        status = os.stat(root)
        return _kept_open(root, status.st_size, status.st_ctime_ns, status.st_ino, os.getpid())
    except (OSError, EOFError, KeyError, zlib.error, zipfile.BadZipFile, tarfile.TarError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the archive cannot be read ({cause}); copy it again") from error


# A zip's directory is slow to read, and a compressed tar can only be read forwards.
@functools.lru_cache(maxsize=8)
def _kept_open(root: str, *version: int) -> _Opened:
    return _Opened(root)


def _in_zip(file: BinaryIO) -> Iterator[_Entry]:
    archive = zipfile.ZipFile(file)
    for info in (info for info in archive.infolist() if not info.is_dir()):
        name = info.filename
        if not info.flag_bits & _UTF8_FLAG:  # macOS and Linux write UTF-8 without saying so.
            name = name.encode("cp437").decode("utf-8", "surrogateescape")
        yield _Entry(name, info.file_size, info.CRC, functools.partial(archive.open, info))


def _in_tar(file: BinaryIO) -> Iterator[_Entry]:
    archive = tarfile.open(fileobj=file, encoding="utf-8")  # noqa: SIM115
    # A member has no checksum, so any change to the archive has all of them compared again.
    tag = os.fstat(file.fileno()).st_mtime_ns
    for info in archive:
        if info.isfile() or info.islnk():
            size = archive.getmember(info.linkname).size if info.islnk() else info.size
            yield _Entry(info.name, size, tag, functools.partial(archive.extractfile, info))
    # tarfile takes a cut for the end, and what is past it would count as deleted.
    assert archive.fileobj is not None
    archive.fileobj.seek(archive.offset)
    if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise InputError("the archive is cut short or damaged; copy it again")
