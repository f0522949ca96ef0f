"""faiss's inverted file. It needs the extra `scale`."""

import functools
import importlib.util
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from semblant import Array, Arrays, Between
from semblant_approximate import lists
from semblant_approximate.shortlister import Piece, Shortlister

_ITEMS_A_LIST = 24
# Long vectors get fewer lists, as finding an item's list takes this many products at most.
_PRODUCTS = 1 << 20
# The hits on which the first reading is trained, and the most by which a later one is judged.
_HITS, _JUDGED = 10, 400
# faiss decodes this many numbers at a time, and is slow if a row does not divide by that.
_LANES = 16
# In a row of this many numbers, the errors of rounding them mostly cancel.
_LONG = 128


@dataclass(frozen=True)
class InvertedFile(Shortlister):
    """Items are put in `lists` by k-means, and a query reads those whose mean distance is least.

    It reads enough to give that `recall` in training, and goes on while it finds more. Long rows that
    are all of one length, as for a cosine, are kept in so many `bits` a number.
    """

    lists: Annotated[int, Between(1, 65536)] = 4096
    recall: Annotated[float, Between(0.1, 1)] = 0.96
    bits: Literal[4, 8] = 8

    version = 2
    takes_filters = True

    @property
    def is_available(self) -> bool:
        return importlib.util.find_spec("faiss") is not None

    def train(self, terms: Array, places: Array, weights: Array) -> Arrays:
        import faiss

        count = max(1, min(self.lists, len(terms) // _ITEMS_A_LIST, _PRODUCTS // terms.shape[1]))
        centres = lists.centres(places[:: max(1, len(places) // (count * _ITEMS_A_LIST))], count)
        used, members = np.unique(lists.nearest(centres, places), return_inverse=True)
        typical = lists.means(terms, members)
        best = min(_HITS, len(terms))
        hits = np.array([np.argpartition(own, best - 1)[:best] for own in weights @ terms.T])
        turns = (weights @ typical.T).argsort(axis=1).argsort(axis=1)
        probes = np.quantile(np.take_along_axis(turns, members[hits], axis=1), self.recall) + 1
        return {
            "centres": centres[used],
            "typical": typical,
            "probes": np.array(int(probes)),
            "empty": faiss.serialize_index(self._empty(_padded(terms), len(used))),
        }

    def write(self, state: Arrays, numbers: Array, terms: Array, places: Array, file: Path) -> None:
        self.write_pieces(state, [(numbers, terms, places)], file)

    def write_pieces(self, state: Arrays, pieces: Iterable[Piece], file: Path) -> None:
        import faiss
        from faiss.contrib.ivf_tools import add_preassigned

        index = faiss.deserialize_index(state["empty"])
        for numbers, terms, places in pieces:
            add_preassigned(index, _padded(terms), lists.nearest(state["centres"], places), numbers)
        with file.open("wb") as opened:
            faiss.write_index(index, faiss.PyCallbackIOWriter(opened.write))

    def open(self, state: Arrays, files: Sequence[Path]) -> Callable[..., Array]:
        return functools.partial(_search, state, list(map(_Part, files)))

    def _empty(self, terms: Array, count: int) -> Any:
        """Lists are chosen outside faiss, once for all parts, so its own quantiser holds nothing."""
        import faiss

        width, metric = terms.shape[1], faiss.METRIC_INNER_PRODUCT
        unused, squares = faiss.IndexFlatIP(width), np.vecdot(terms, terms)
        if width >= _LONG and np.ptp(squares) < 1e-3 * squares[0]:
            code = getattr(faiss.ScalarQuantizer, f"QT_{self.bits}bit")
            index = faiss.IndexIVFScalarQuantizer(unused, width, count, code, metric, False)
            index.sq.train(terms)
        else:
            index = faiss.IndexIVFFlat(unused, width, count, metric)
        index.is_trained = True
        return index


class _Part:
    """An index that reads its lists in place, from our own memory map.

    faiss's own maps are not portable: `IO_FLAG_MMAP` is missing on Windows, and `IO_FLAG_MMAP_IFC`
    opens files there only by names in the system's code page.
    """

    def __init__(self, file: Path) -> None:
        import faiss

        self._data = np.memmap(file, dtype=np.uint8, mode="r")  # The index points into it.
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(self._data), len(self._data))
        self._index = faiss.read_index(reader)

    def search(self, rows: Array, count: int, read: Array, selector: Any) -> tuple[Array, Array]:
        """Each row's highest products in the lists that it is to `read`, and their numbers."""
        import faiss

        shape, offsets = (len(rows), count), np.zeros(read.shape, np.float32)
        found = np.empty(shape, np.float32), np.empty(shape, np.int64)
        asked = faiss.SearchParametersIVF(nprobe=read.shape[1], sel=selector)
        # The wrapper `search_preassigned` takes no parameters.
        given, *pointers = map(faiss.swig_ptr, (rows, read, offsets, *found))
        self._index.search_preassigned_c(len(rows), given, count, *pointers, False, asked)
        return found


def _search(
    state: Arrays, parts: Sequence[_Part], weights: Array, count: int, allowed: Array | None = None
) -> Array:
    import faiss

    bitmap = None if allowed is None else np.packbits(allowed, bitorder="little")
    selector = None if bitmap is None else faiss.IDSelectorBitmap(bitmap)
    order, rows = (weights @ state["typical"].T).argsort(axis=1), _padded(-weights)
    products = np.full((len(rows), count), -np.inf, np.float32)
    numbers, reading = np.full(products.shape, -1), np.arange(len(rows))
    # The fewer items a filter keeps, the farther away its closest ones are.
    more = 1 if allowed is None else np.mean(allowed) ** -0.5
    start, end = 0, int(state["probes"] * more / 2) + 1
    while len(reading) and start < order.shape[1]:
        read = np.ascontiguousarray(order[reading, start:end])
        found = [part.search(rows[reading], count, read, selector) for part in parts]
        scores, held = map(
            np.hstack, zip((products[reading], numbers[reading]), *found, strict=True)
        )
        best = np.argsort(-np.where(held < 0, -np.inf, scores), stable=True)[:, :count]
        products[reading] = np.take_along_axis(scores, best, axis=1)
        numbers[reading] = np.take_along_axis(held, best, axis=1)
        is_gaining = np.mean(best[:, :_JUDGED] >= count, axis=1) >= lists.SETTLED
        reading = reading[is_gaining | (numbers[reading, -1] < 0)]
        start, end = end, 2 * end
    return numbers


def _padded(rows: Array) -> Array:
    return np.pad(rows.astype(np.float32, copy=False), ((0, 0), (0, -rows.shape[1] % _LANES)))
