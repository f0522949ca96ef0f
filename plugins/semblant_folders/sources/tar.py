"""A tar's files as they would be if it were unpacked, and reading them in any order."""

import posixpath
import shutil
import tarfile
import tempfile
import weakref
from collections.abc import Iterator
from tarfile import TarInfo
from typing import IO, BinaryIO, cast

from semblant import InputError

_MOST_PADDING = tarfile.RECORDSIZE + 2 * tarfile.BLOCKSIZE
_MOST_LINKS = 40
# A run of `index` makes a few passes in order. More than this shows that reads come in no order.
_MOST_REWINDS = 8
_SIDECARS, _MOST_SIDECAR_BYTES = (".xmp", ".json"), 1 << 20
_SPOOL_MEMORY = 32 << 20


class Tar:
    """A compressed one can only be read forwards, so what is needed out of order is spooled."""

    def __init__(self, file: BinaryIO) -> None:
        try:
            self._archive = tarfile.open(fileobj=file, encoding="utf-8")  # noqa: SIM115
        except tarfile.ReadError as error:  # Its message lists each compression that was tried.
            raise tarfile.ReadError("its start is damaged, or it is no tar") from error
        self._stream = cast(BinaryIO, self._archive.fileobj)
        self._is_compressed, self._rewinds = self._stream is not file, 0
        self._spool = tempfile.SpooledTemporaryFile(_SPOOL_MEMORY)  # noqa: SIM115
        self._spooled: dict[TarInfo, int] = {}
        self._by_path: dict[str, TarInfo] = {}
        weakref.finalize(self, self._spool.close)

    def walk(self) -> Iterator[int]:
        """Pass through it once, and yield each member's size before it is read."""
        for info in self._archive:
            yield info.size
            # A hard link is to what had that path until now, which may be its own.
            linked = self._by_path.get(_normal(info.linkname), info) if info.islnk() else info
            self._by_path[_normal(info.name)] = linked
            is_sidecar = info.name.lower().endswith(_SIDECARS) and info.size <= _MOST_SIDECAR_BYTES
            if self._is_compressed and is_sidecar and info.isfile():
                self._keep(info)

    def files(self) -> list[tuple[str, TarInfo]]:
        """Each path with the member that has its bytes, in their order. Symbolic links come last."""
        paths = (p for p, i in self._by_path.items() if i.isfile() or i.issym() or i.islnk())
        return sorted(
            ((path, self._followed(path) or self._by_path[path]) for path in paths),
            key=lambda pair: (pair[1].offset, self._by_path[pair[0]].issym(), pair[0].split("/")),
        )

    def doubt(self, limit: int) -> str:
        """Why members may be lost. tarfile takes a cut, a damaged header or zeros for the end."""
        self._stream.seek(self._archive.offset)
        length, is_blank = 0, True
        while length <= limit and (chunk := self._stream.read(1 << 20)):  # On to the checksum.
            length, is_blank = length + len(chunk), is_blank and not chunk.strip(b"\0")
        if length < tarfile.BLOCKSIZE or length > limit or not is_blank:
            raise tarfile.ReadError("it is cut short, or a header in it is damaged")
        if length <= _MOST_PADDING:
            return ""
        cause = f"it ends in {length:,} zeros"
        # If they start inside the last member, that is damaged too.
        for last in self._archive.getmembers()[-1:]:
            self._stream.seek(max(last.offset_data + last.size - 16, 0))
            if last.size and not self._stream.read(16).strip(b"\0"):
                raise tarfile.ReadError(cause)
        return cause

    def read(self, info: TarInfo) -> bytes:
        if not info.isfile():
            raise InputError(
                "the link leads to no file in its archive; leave it out with --exclude"
            )
        if self._is_compressed and info not in self._spooled:
            self._rewinds += info.offset_data < self._stream.tell()
            if self._rewinds > _MOST_REWINDS:
                self._keep_all()
        if info in self._spooled:
            self._spool.seek(self._spooled[info])
            return self._spool.read(info.size)
        with self._open(info) as file:
            return file.read()

    def _followed(self, path: str) -> TarInfo | None:
        """The file that a path leads to, through any symbolic links in it."""
        done, pending, links = "", path.split("/")[::-1], 0
        while pending and links <= _MOST_LINKS:
            step = posixpath.normpath(posixpath.join(done, pending.pop() or "."))
            if (info := self._by_path.get(step)) and info.issym():
                done, links = "/" if info.linkname.startswith("/") else done, links + 1
                pending += reversed(info.linkname.split("/"))
            else:
                done = step
        return info if info and info.isfile() and not pending else None

    def _open(self, info: TarInfo) -> IO[bytes]:
        return cast(IO[bytes], self._archive.extractfile(info))

    def _keep(self, info: TarInfo) -> None:
        start = self._spool.seek(0, 2)
        with self._open(info) as file:
            shutil.copyfileobj(file, self._spool)
        self._spooled[info] = start

    def _keep_all(self) -> None:
        rest = [info for info in self._archive if info.isfile() and info not in self._spooled]
        self._rewinds = 0
        # Without room to spare, the reads stay slow.
        if 2 * sum(info.size for info in rest) < shutil.disk_usage(tempfile.gettempdir()).free:
            for info in rest:
                self._keep(info)


def _normal(path: str) -> str:
    return posixpath.normpath(path.lstrip("/"))
