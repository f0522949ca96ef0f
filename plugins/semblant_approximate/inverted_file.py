"""faiss's inverted file. It needs the extra `scale`."""

import importlib.util
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from semblant import Array, Arrays, Between
from semblant_approximate.shortlister import Shortlister

_ITEMS_A_LIST = 24
_HITS = 10
_WIDENING = 0.5


@dataclass(frozen=True)
class InvertedFile(Shortlister):
    """Items are put in `lists` by k-means, and a query reads those whose mean distance is least.

    How many it reads is set in training: enough to give that `recall` there.
    """

    lists: Annotated[int, Between(1, 65536)] = 4096
    recall: Annotated[float, Between(0.1, 1)] = 0.96

    takes_filters = True

    @property
    def is_available(self) -> bool:
        return importlib.util.find_spec("faiss") is not None

    def train(self, terms: Array, places: Array, weights: Array) -> Arrays:
        import faiss

        lists = max(1, min(self.lists, len(terms) // _ITEMS_A_LIST))
        means = faiss.Kmeans(places.shape[1], lists, niter=6, min_points_per_centroid=1)
        means.train(places)
        used, members = np.unique(_nearest(means.centroids, places), return_inverse=True)
        typical = np.zeros((len(used), terms.shape[1]))
        np.add.at(typical, members, terms)
        typical = (typical / np.bincount(members)[:, None]).astype(np.float32)
        hits = faiss.knn(-weights, terms, min(_HITS, len(terms)), faiss.METRIC_INNER_PRODUCT)[1]
        turns = (weights @ typical.T).argsort(axis=1).argsort(axis=1)
        probes = np.quantile(np.take_along_axis(turns, members[hits], axis=1), self.recall) + 1
        return {
            "centres": means.centroids[used],
            "typical": typical,
            "probes": np.array(int(probes)),
        }

    def write(self, state: Arrays, numbers: Array, terms: Array, places: Array, file: Path) -> None:
        import faiss
        from faiss.contrib.ivf_tools import add_preassigned

        index = _empty(state)
        add_preassigned(index, terms, _nearest(state["centres"], places), numbers)
        with file.open("wb") as opened:
            faiss.write_index(index, faiss.PyCallbackIOWriter(opened.write))

    def open(self, state: Arrays, files: Sequence[Path]) -> Callable[..., Array]:
        import faiss

        chooser, probes = _empty(state), int(state["probes"])
        parts = [_Part(file, probes) for file in files]

        def search(weights: Array, count: int, allowed: Array | None = None) -> Array:
            if allowed is None:  # The lists are chosen once for all parts.
                scores, lists = chooser.quantizer.search(-weights, probes)
                found = [p.index.search_preassigned(-weights, count, lists, scores) for p in parts]
            else:
                # The fewer items a filter keeps, the farther away its closest ones are.
                more = (np.count_nonzero(allowed) / len(allowed)) ** -_WIDENING
                asked = faiss.SearchParametersIVF(
                    nprobe=min(math.ceil(probes * more), chooser.nlist),
                    sel=faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little")),
                )
                found = [part.index.search(-weights, count, params=asked) for part in parts]
            products, numbers = (np.hstack(side) for side in zip(*found, strict=True))
            return np.take_along_axis(numbers, np.argsort(-products)[:, :count], axis=1)

        return search


class _Part:
    """An index that reads its lists in place, from our own memory map.

    faiss's own maps are not portable: `IO_FLAG_MMAP` is missing on Windows, and `IO_FLAG_MMAP_IFC`
    opens files there only by names in the system's code page.
    """

    def __init__(self, file: Path, probes: int) -> None:
        import faiss

        self._data = np.memmap(file, dtype=np.uint8, mode="r")  # The index points into it.
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(self._data), len(self._data))
        self.index = faiss.read_index(reader)
        self.index.nprobe = probes


def _empty(state: Arrays) -> Any:
    import faiss

    lists, width = state["typical"].shape
    chooser = faiss.IndexFlatIP(width)
    chooser.add(state["typical"])
    return faiss.IndexIVFFlat(chooser, width, lists, faiss.METRIC_INNER_PRODUCT)


def _nearest(centres: Array, places: Array) -> Array:
    import faiss

    return np.asarray(faiss.knn(places, centres, 1)[1].ravel())
