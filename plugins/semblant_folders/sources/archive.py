"""Zip and tar archives, read in place."""

import contextlib
import itertools
import lzma
import os
import re
import tarfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from typing import IO, BinaryIO, NamedTuple

from semblant import InputError, Listing, Source
from semblant_folders.sources import zip_names
from semblant_folders.sources.tar import Tar

MOST_BYTES = 1 << 30
"""For one member; and an archive may expand to this, or to `MOST_EXPANSION` times its own size."""
MOST_EXPANSION = 200
_ZIPS = (".zip", ".cbz")
_TARS = (".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")
SUFFIXES = _ZIPS + _TARS
_ENCRYPTED_FLAG = 1
# Windows' separator too, unless it is the second byte of a character in an unknown code page.
_SEPARATOR = re.compile(r"/|(?<![\udc80-\udcff])\\")
_DAMAGE = (
    *(OSError, EOFError, KeyError, ValueError, NotImplementedError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)


class _Entry(NamedTuple):
    size: int
    tag: int
    read: Callable[[], bytes]
    inode: int = 0


class Archive(Source):
    """Zip and tar archives, which are read in place when they are named."""

    def claim(self, address: str) -> tuple[str, str] | None:
        if not (address.lower().endswith(SUFFIXES) and os.path.isfile(address)):
            return None
        try:
            _opened(root := os.path.realpath(address))
        except InputError as error:
            raise InputError(f"{address}: {error}") from error
        return root, ""

    def list(self, root: str, path: str, listing: Listing) -> None:
        opened = _opened(root)
        for name, entry in opened.entries.items():
            listing.add(name, entry.size, 0, entry.tag, entry.inode)
        if cause := opened.doubt:
            raise InputError(f"the archive may be incomplete ({cause}); copy or pack it again")
        for open_member in opened.zip_members:  # A zip has each name twice, and this compares them.
            with opened.lock, contextlib.suppress(RuntimeError):  # Encrypted, or packed unusually.
                open_member().close()

    def read(self, root: str, path: str) -> bytes:
        opened = _opened(root)
        if (entry := opened.entries.get(path)) is None:
            raise InputError("it is no longer in its archive; run `semblant index`")
        if entry.size > MOST_BYTES:
            raise InputError("it expands past the limit of 1 GiB; unpack it, and index the file")
        with opened.lock:
            return entry.read()


class _Opened:
    """Of two members with one path the later counts, as it would if they were unpacked."""

    def __init__(self, root: str) -> None:
        self.entries: dict[str, _Entry] = {}
        self.zip_members: list[Callable[[], IO[bytes]]] = []
        self.doubt = ""
        """Why there may be more members than these, which are sound."""
        self.lock, file = threading.Lock(), open(root, "rb")  # noqa: SIM115
        weakref.finalize(self, file.close)
        self._limit = max(MOST_BYTES, MOST_EXPANSION * os.path.getsize(root))
        (self._add_zip if root.lower().endswith(_ZIPS) else self._add_tar)(file)

    def _add_zip(self, file: BinaryIO) -> None:
        archive = zipfile.ZipFile(file)
        members = archive.infolist()
        self._check_expansion(info.file_size for info in members)
        for info, name in zip(members, zip_names.of(members), strict=True):
            if not name.endswith(("/", "\\")):
                self._add(name, _Entry(info.file_size, info.CRC, partial(_unzipped, archive, info)))
                self.zip_members.append(partial(archive.open, info))
        # zipfile passes over entries of a damaged directory, and takes a zip in a cut one for the whole.
        file.seek(0)
        if file.read(4) == b"PK\3\4" and all(info.header_offset for info in members):
            raise zipfile.BadZipFile("its directory does not list its first member")
        file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 16) - 22))
        count = int.from_bytes(file.read().rpartition(b"PK\5\6")[2][6:8], "little")
        if count not in (len(members) % (1 << 16), 0xFFFF):
            self.doubt = f"its directory lists {len(members):,} of {count:,} members"

    def _add_tar(self, file: BinaryIO) -> None:
        # A member has no checksum, so any change to the archive has all of them compared again.
        tar, tag = Tar(file), os.fstat(file.fileno()).st_mtime_ns
        self._check_expansion(tar.walk())
        self.doubt = tar.doubt(self._limit)
        for name, info in tar.files():
            self._add(name, _Entry(info.size, tag, partial(tar.read, info), info.offset_data))

    def _add(self, name: str, entry: _Entry) -> None:
        if parts := [part for part in _SEPARATOR.split(name) if part not in ("", ".", "..")]:
            self.entries["/".join(parts)] = entry

    def _check_expansion(self, sizes: Iterable[int]) -> None:
        if any(total > self._limit for total in itertools.accumulate(sizes)):
            raise InputError(
                f"it expands to over 1 GiB and {MOST_EXPANSION} times its size, which is the "
                "limit; if you trust it, unpack it and index the folder"
            )


def _opened(root: str) -> _Opened:
    try:
        status = os.stat(root)
        return _kept_open(root, status.st_size, status.st_ctime_ns, status.st_ino, os.getpid())
    except _DAMAGE as error:
        cause = " ".join(str(error).split())
        raise InputError(f"the archive cannot be read ({cause}); copy it again") from error


# A zip's directory is slow to read, and a compressed tar can only be read forwards.
@lru_cache(maxsize=8)
def _kept_open(root: str, *version: int) -> _Opened:
    return _Opened(root)


def _unzipped(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    if info.flag_bits & _ENCRYPTED_FLAG:
        raise InputError("it is encrypted; unpack the archive with its password")
    try:
        with archive.open(info) as file:
            return file.read(info.file_size + 1)
    except NotImplementedError as error:
        method = "Deflate64" if info.compress_type == 9 else f"method {info.compress_type}"
        raise InputError(
            f"it is packed by {method}, which cannot be read; unpack the archive"
        ) from error
