"""Zip and tar archives, read in place."""

import contextlib
import functools
import lzma
import os
import tarfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from semblant import InputError, Listing, Source
from semblant_folders.sources import zip_names

MOST_BYTES = 1 << 30
"""For one member; and an archive may expand to this, or to `MOST_EXPANSION` times its own size."""
MOST_EXPANSION = 200
_ZIPS = (".zip", ".cbz")
_TARS = (".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")
_MOST_PADDING = tarfile.RECORDSIZE + 2 * tarfile.BLOCKSIZE
_DAMAGE = (
    *(OSError, EOFError, KeyError, ValueError, NotImplementedError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)


class _Entry(NamedTuple):
    name: str
    size: int
    tag: int
    open: Callable[[], Any]


class _IncompleteError(InputError):
    """The members so far are sound, but others may be lost."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the archive may be incomplete ({cause}); copy or pack it again")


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
        opened = _opened(root)
        for name, entry in opened.entries.items():
            listing.add(name, entry.size, 0, entry.tag)
        if opened.doubt:
            raise InputError(opened.doubt)
        # A zip has each name twice, and opening a member compares the two.
        for entry in opened.entries.values():
            with opened.lock, contextlib.suppress(RuntimeError):  # Encrypted, or packed unusually.
                entry.open().close()

    def read(self, root: str, path: str) -> bytes:
        opened = _opened(root)
        if (entry := opened.entries.get(path)) is None:
            raise InputError("it is no longer in its archive; run `semblant index`")
        if entry.size > MOST_BYTES:
            raise InputError("it expands past the limit of 1 GiB; unpack it, and index the file")
        try:
            with opened.lock, entry.open() as file:
                return bytes(file.read(entry.size + 1))
        except NotImplementedError as error:
            raise InputError(
                "it is packed by a method that cannot be read, such as Deflate64; unpack the archive"
            ) from error


class _Opened:
    """Of two members with one path the later counts, as it would if they were unpacked."""

    def __init__(self, root: str) -> None:
        self.entries: dict[str, _Entry] = {}
        self.lock, file = threading.Lock(), open(root, "rb")  # noqa: SIM115
        weakref.finalize(self, file.close)
        self.doubt = ""
        limit = max(MOST_BYTES, MOST_EXPANSION * os.path.getsize(root))
        try:
            self._add(
                _in_zip(file) if root.lower().endswith(_ZIPS) else _in_tar(file, limit), limit
            )
        except _IncompleteError as error:
            self.doubt = str(error)

    def _add(self, entries: Iterator[_Entry], limit: int) -> None:
        total = 0
        for entry in entries:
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
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the archive cannot be read ({cause}); copy it again") from error


# A zip's directory is slow to read, and a compressed tar can only be read forwards.
@functools.lru_cache(maxsize=8)
def _kept_open(root: str, *version: int) -> _Opened:
    return _Opened(root)


def _in_zip(file: BinaryIO) -> Iterator[_Entry]:
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    for info, name in zip(members, zip_names.of(members), strict=True):
        if not name.endswith("/"):
            yield _Entry(name, info.file_size, info.CRC, functools.partial(archive.open, info))
    # zipfile passes over entries of a damaged directory, and takes a zip in a cut one for the whole.
    file.seek(0)
    if file.read(4) == b"PK\3\4" and all(info.header_offset for info in members):
        raise zipfile.BadZipFile("its directory does not list its first member")
    file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 16) - 22))
    count = int.from_bytes(file.read().rpartition(b"PK\5\6")[2][6:8], "little")
    if count not in (len(members) % (1 << 16), 0xFFFF):
        raise _IncompleteError(f"its directory lists {len(members):,} of {count:,} members")


def _in_tar(file: BinaryIO, limit: int) -> Iterator[_Entry]:
    archive = tarfile.open(fileobj=file, encoding="utf-8")  # noqa: SIM115
    # A member has no checksum, so any change to the archive has all of them compared again.
    tag, stream = os.fstat(file.fileno()).st_mtime_ns, archive.fileobj
    assert stream is not None
    for info in archive:
        if info.isfile() or info.islnk():
            size = archive.getmember(info.linkname).size if info.islnk() else info.size
            yield _Entry(info.name, size, tag, functools.partial(archive.extractfile, info))
    # tarfile takes a cut, a damaged header or zeros for the end, and stops short of the checksum.
    stream.seek(archive.offset)
    length, is_blank = 0, True
    while length <= limit and (chunk := stream.read(1 << 20)):
        length, is_blank = length + len(chunk), is_blank and not chunk.strip(b"\0")
    if length < tarfile.BLOCKSIZE or length > limit or not is_blank:
        raise tarfile.ReadError("it is cut short, or a header in it is damaged")
    if length > _MOST_PADDING:
        cause = f"it ends in {length:,} zeros"
        # If they start inside the last member, that is damaged too.
        for last in archive.getmembers()[-1:]:
            stream.seek(max(last.offset_data + last.size - 16, 0))
            if last.size and not stream.read(16).strip(b"\0"):
                raise tarfile.ReadError(cause)
        raise _IncompleteError(cause)
