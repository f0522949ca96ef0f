"""faiss's inverted file. It needs the extra `scale`."""

import importlib.util
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from semblant import Array, Arrays, Between, Shortlister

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

        parts, chooser = [_mapped(file) for file in files], _empty(state)

        def search(weights: Array, count: int, allowed: Array | None = None) -> Array:
            asked = faiss.SearchParametersIVF(nprobe=int(state["probes"]))
            if allowed is not None:
                # The fewer items a filter keeps, the farther away its closest ones are.
                more = (np.count_nonzero(allowed) / len(allowed)) ** -_WIDENING
                asked.nprobe = min(math.ceil(asked.nprobe * more), chooser.nlist)
                asked.sel = faiss.IDSelectorBitmap(np.packbits(allowed, bitorder="little"))
            scores, lists = chooser.quantizer.search(-weights, asked.nprobe)
            found = [_searched(part, -weights, count, lists, scores, asked) for part in parts]
            products, numbers = (np.hstack(side) for side in zip(*found, strict=True))
            return np.take_along_axis(numbers, np.argsort(-products)[:, :count], axis=1)

        return search


def _searched(
    part: Any, queries: Array, count: int, lists: Array, scores: Array, asked: Any
) -> tuple[Array, Array]:
    """faiss's own wrapper of this call takes no parameters."""
    from faiss import swig_ptr

    products = np.empty((len(queries), count), np.float32)
    numbers = np.empty(products.shape, np.int64)
    queries = np.ascontiguousarray(queries)
    arrays = map(swig_ptr, (lists, scores, products, numbers))
    part.search_preassigned_c(len(queries), swig_ptr(queries), count, *arrays, False, asked)
    return products, numbers


def _mapped(file: Path) -> Any:
    """An index that reads its lists in place, from our own memory map.

    faiss's own maps are not portable: `IO_FLAG_MMAP` is missing on Windows, and `IO_FLAG_MMAP_IFC`
    opens files there only by names in the system's code page.
    """
    import faiss

    data = np.memmap(file, dtype=np.uint8, mode="r")
    index = faiss.read_index(faiss.ZeroCopyIOReader(faiss.swig_ptr(data), len(data)))
    index.referenced_objects = [data]  # faiss's way to keep alive what an index points into.
    return index


def _empty(state: Arrays) -> Any:
    import faiss

    lists, width = state["typical"].shape
    chooser = faiss.IndexFlatIP(width)
    chooser.add(state["typical"])
    return faiss.IndexIVFFlat(chooser, width, lists, faiss.METRIC_INNER_PRODUCT)


def _nearest(centres: Array, places: Array) -> Array:
    import faiss

    return np.asarray(faiss.knn(places, centres, 1)[1].ravel())
