"""The files of the search cache that are made from one view's blocks."""

import functools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from semblant.storage.cache_folder import CacheFolder, digest, segments
from semblant.storage.manifest import Manifest
from semblant.storage.table import Block, BlockTable

T = TypeVar("T")


@dataclass(frozen=True)
class ViewFiles:
    folder: CacheFolder
    manifest: Manifest
    table: BlockTable

    def blocks(self) -> list[Block]:
        """They hold all items below the manifest's `settled`, and may hold some of the later ones."""
        settled, span = self.manifest.settled, self.manifest.span
        every = self.table.blocks()
        cut = (b.before(settled) if b.index >= settled // span else b for b in every)
        return [block for block in cut if block.keys]

    def by_segment(
        self,
        family: str,
        write: Callable[[Sequence[Block], Path], None],
        opened: Callable[[dict[int, Path]], T],
        basis: object = None,
        blocks: Sequence[Block] | None = None,
        *,
        verify: bool = True,
    ) -> T:
        """Open a file for each segment. Only those whose blocks or `basis` have changed are written."""
        last = (self.manifest.settled - 1) // self.manifest.span
        runs = list(segments(self.blocks() if blocks is None else blocks, last))

        def attempt(folder: CacheFolder) -> T:
            paths = {
                start: folder.file(
                    family,
                    (basis, [block.keys for block in run]),
                    functools.partial(write, run),
                    verify=verify,
                )
                for start, run in runs
            }
            self._prune(family, paths.values())
            return opened(paths)

        return self.folder.or_rebuilt(family, attempt)

    def each(self, opened: Callable[[Path], T]) -> Callable[[dict[int, Path]], dict[int, T]]:
        """For `by_segment`: open the files one by one, and share those that are still open."""
        return lambda paths: {n: self.folder.mapped(path, opened) for n, path in paths.items()}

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

    def _prune(self, family: str, kept: Collection[Path]) -> None:
        self.folder.prune([digest(view.calibration) for view in self.manifest.views], family, kept)
