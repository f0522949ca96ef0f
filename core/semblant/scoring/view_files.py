"""The files of the search cache that are made from one view's blocks."""

import contextlib
import functools
import re
import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from semblant.storage import codec
from semblant.storage.cache import LACKING
from semblant.storage.cache_folder import PROGRESS, CacheFolder, NotPreparedError, digest, segments
from semblant.storage.manifest import Manifest, StoredView
from semblant.storage.table import Block, BlockTable
from semblant.utils.arrays import Arrays

T = TypeVar("T")


@dataclass(frozen=True)
class ViewFiles:
    folder: CacheFolder
    manifest: Manifest
    stored: StoredView
    table: BlockTable

    def family(self, kind: str) -> str:
        """The start of the names of one kind of file. They go when the view is calibrated again."""
        return f"{digest(self.stored.calibration)}-{kind}"

    def blocks(self) -> list[Block]:
        """They hold all items below the cache watermark, and may hold some of the later ones."""
        watermark, span = self.manifest.cache_watermark, self.manifest.span
        every = self.table.blocks()
        cut = (b.before(watermark) if b.index >= watermark // span else b for b in every)
        return [block for block in cut if block.keys]

    def by_segment(
        self,
        family: str,
        write: Callable[[Sequence[Block], Path], None],
        opened: Callable[[dict[int, Path]], T],
        basis: object = None,
        blocks: Sequence[Block] | None = None,
    ) -> T:
        """Open a file for each segment. Only those whose blocks or `basis` have changed are written.

        A search writes none. It opens those that are there, and core scans the blocks of the others.
        """
        last = (self.manifest.cache_watermark - 1) // self.manifest.span
        runs = list(segments(self.blocks() if blocks is None else blocks, last))

        def written(run: Sequence[Block], path: Path) -> None:
            self._report(run[0].index)
            write(run, path)
            self._report(run[-1].index + 1)

        def attempt(folder: CacheFolder) -> T:
            paths = {}
            for start, run in runs:
                content = basis, [block.keys for block in run]
                with contextlib.suppress(NotPreparedError):
                    paths[start] = folder.file(family, content, functools.partial(written, run))
                if start not in paths and (lacking := LACKING.get()) is not None:
                    lacking += [block.index for block in run]
            if runs and not paths:
                raise NotPreparedError("the search cache has no such index; run `semblant index`")
            self._prune(family, paths.values())
            return opened(paths)

        return self.folder.or_rebuilt(family, attempt)

    def state(self, family: str, content: object, make: Callable[[], Arrays]) -> tuple[Arrays, int]:
        """Named arrays that are made once for this `content`, and a checksum to use as a `basis`."""

        def write(path: Path) -> None:
            self._report(0)
            path.write_bytes(codec.pack(make()))

        def read(path: Path) -> tuple[Arrays, int]:
            value = path.read_bytes()
            return codec.unpack(value, verify=True), zlib.crc32(value)

        return self.one(family, content, write, read)

    def one(
        self,
        family: str,
        content: object,
        write: Callable[[Path], None],
        opened: Callable[[Path], T],
    ) -> T:
        """Open the only file of a family, which is written unless it is there for this `content`."""

        def attempt(folder: CacheFolder) -> T:
            path = folder.file(family, content, write)
            self._prune(family, [path])
            return opened(path)

        return self.folder.or_rebuilt(family, attempt)

    def _report(self, blocks: int) -> None:
        total = self.manifest.cache_watermark
        task = f"Preparing searches by {re.split('[(/]', self.stored.name)[0]}"
        PROGRESS.get()(task, min(blocks * self.manifest.span, total), total)

    def _prune(self, family: str, kept: Collection[Path]) -> None:
        self.folder.prune([digest(view.calibration) for view in self.manifest.views], family, kept)
