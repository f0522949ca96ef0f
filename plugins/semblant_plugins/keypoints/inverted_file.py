"""The first stages of a large view of keypoints, from one inverted file for each segment."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from semblant import Array, Arrays, Between, FirstStage, Ranked, Retrieval, Scorer
from semblant.utils import arrays
from semblant_plugins.criteria.vote import KernelVote, Probes
from semblant_plugins.densities.kernel import WORD_BITS, words_of

LARGE = 4096
"""From this many items on, building the file in each process would take as long as a search."""
# A filter that keeps fewer items than this has theirs built.
_FEWEST = 512


@dataclass(frozen=True)
class AllWords(FirstStage):
    """Gives the hits of a scan, from the files in the search cache."""

    is_exact = True

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        scorers = retrieval.metric.scorers
        if not _suit(scorers) or (retrieval.scope is not None and retrieval.size < _FEWEST):
            return None
        [view] = retrieval.views
        return self._ranked(retrieval, _opened(view.scorer)) if len(view.able) else None

    def index(self, scorers: Sequence[Scorer]) -> bool:
        return _suit(scorers) and _opened(scorers[0]) is not None

    def _ranked(self, retrieval: Retrieval, files: Sequence[Arrays]) -> list[Ranked]:
        found = retrieval.top(_scan(retrieval, retrieval.views[0].encoded, files), retrieval.count)
        newest = retrieval.rescored([retrieval.newest] * len(found))
        return list(map(Ranked.merged, zip(found, newest, strict=True)))


@dataclass(frozen=True)
class RareWords(AllWords):
    """Reads a query's shortest lists, up to so many `entries` however large the collection is.

    Those say most. The first `depth` items by their votes are then scored by all the lists.
    """

    entries: Annotated[int, Between(1, 10**12)] = 4_000_000
    depth: Annotated[int, Between(1, 10**6)] = 600

    is_exact = False

    def _ranked(self, retrieval: Retrieval, files: Sequence[Arrays]) -> list[Ranked]:
        if not files:
            return super()._ranked(retrieval, files)
        probes = [self._rarest(own, files) for own in retrieval.views[0].encoded]
        depth = max(self.depth, 2 * retrieval.count)
        found = retrieval.top(_scan(retrieval, probes, files), depth)
        return retrieval.rescored([np.r_[own.numbers[:depth], retrieval.newest] for own in found])

    def _rarest(self, probes: Probes, files: Sequence[Arrays]) -> Probes:
        """The largest file's lengths stand for all."""
        sizes = [len(file["rows"]) for file in files]
        starts = files[int(np.argmax(sizes))]["starts"]
        lengths = starts[1:].take(probes.words) - starts.take(probes.words)
        order = lengths.argsort(stable=True)
        affordable = self.entries * max(sizes) / max(sum(sizes), 1)
        read = np.sort(order[lengths[order].cumsum() <= affordable])
        return probes._replace(
            words=probes.words[read], askers=probes.askers[read], signatures=probes.signatures[read]
        )


def _suit(scorers: Sequence[Scorer]) -> bool:
    is_vote = len(scorers) == 1 and isinstance(scorers[0].criterion, KernelVote)
    return is_vote and scorers[0].stored.count >= LARGE


def _scan(
    retrieval: Retrieval, probes: Sequence[Probes], files: Sequence[Arrays]
) -> Iterator[tuple[Array, Array]]:
    [view] = retrieval.views
    for file in files:
        numbers, distances = file["numbers"], view.spread(view.scorer.criterion.score(probes, file))
        chosen = numbers < view.scorer.manifest.cache_watermark
        if retrieval.allowed is not None:
            chosen &= retrieval.allowed[numbers]
        yield numbers[chosen], retrieval.metric.fused([view], [distances[:, chosen]])


def _opened(scorer: Scorer) -> list[Arrays]:
    """They depend on none of the criterion's settings."""

    def load() -> list[Arrays]:
        return scorer.files.by_segment(
            scorer.files.family("words"),
            functools.partial(_write, scorer),
            lambda paths: [
                _columns(scorer.files.folder.mapped(p, _mapped)) for p in paths.values()
            ],
            (KernelVote.version, np.little_endian),
        )

    return scorer.cache.get(("words", scorer.stored.key), load, scorer.files_version)


def _write(scorer: Scorer, blocks: Sequence[Any], path: Path) -> None:
    """The blocks' own inverted files, merged one by one so that only the result is in memory."""
    lengths = np.zeros(2**WORD_BITS, np.int64)
    for block in blocks:
        words = words_of(block.read(["codes"])[1]["codes"].values)
        lengths += np.bincount(words, minlength=len(lengths))
    numbers = arrays.union(*(block.read(())[0] for block in blocks))
    sizes = np.array([len(numbers), lengths.sum()])
    data = np.zeros(sum(kind.itemsize * count for kind, count in _layout(sizes).values()), np.uint8)
    data[: sizes.nbytes] = sizes.view(np.uint8)
    file, ends = _columns(data), lengths.cumsum() - lengths
    file["numbers"][:], file["starts"][1:] = numbers, ends + lengths
    for held, statistics in (block.read() for block in blocks):
        own = scorer.prepare(statistics)
        added = np.diff(own["starts"])
        places = (ends - own["starts"][:-1]).repeat(added) + np.arange(len(own["rows"]))
        file["entries"][places] = own["entries"]
        file["rows"][places] = own["rows"] + numbers.searchsorted(held[0])
        ends += added
    path.write_bytes(data.data)


def _layout(sizes: Array) -> dict[str, tuple[np.dtype[Any], int]]:
    """The type and length of each array in a file, from its counts of items and of entries."""
    items, entries = sizes.tolist()
    return {
        "sizes": (np.dtype(np.int64), 2),
        "numbers": (np.dtype(np.int64), items),
        "entries": (np.dtype(np.uint64), entries),
        "starts": (np.dtype(np.int32), 2**WORD_BITS + 1),
        "rows": (np.promote_types(np.min_scalar_type(items - 1), np.uint16), entries),
    }


def _mapped(path: Path) -> Array:
    return np.memmap(path, np.uint8, "r")


def _columns(data: Array) -> Arrays:
    """As the criterion's prepared block, with its items' `numbers`."""
    columns, start = {}, 0
    for name, (kind, count) in _layout(np.frombuffer(data, np.int64, 2)).items():
        columns[name] = np.frombuffer(data, kind, count, start)
        start += columns[name].nbytes
    return columns | {"count": columns["sizes"][:1]}
