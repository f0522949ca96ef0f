"""Searching up to a million models through the public API, beside faiss on the same floats."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator

import faiss
import numpy as np

import semblant
from benchmarks import crowds
from benchmarks.common import PROGRAM, at_most, ms, run_command, table, typical, verdict
from benchmarks.crowds import CRITERIA
from semblant.scoring import examples

SIZES = (10_000, 100_000, 1_000_000)
GOALS = {"gaussian": 1.5, "colour": 8, "vectors": 1.5}
BATCH, TIMED = 100, 25


def run() -> None:
    with crowds.crowd(SIZES[-1]) as collection:
        queries, rows, spaces = queries_of(collection), [], []
        for view in CRITERIA:
            rows += against_faiss(collection, view, queries[view])
            spaces.append(space(collection, view))
        table(
            "Exact search of 1M, top 10",
            [
                "Work",
                "Semblant",
                "faiss",
                "At its best",
                "Times as fast",
                "Goal",
                "Same hits as float64",
            ],
            rows,
        )
        table("Bytes an item", ["View", "Stored", "Search cache", "faiss"], spaces)
        rows = [approximately(collection, view, queries[view]) for view in ("gaussian", "vectors")]
        table(
            "Approximate search of 1M",
            ["View", "Exact", "Approximate", "Times as fast", "Goal", "Recall@10", "Goal"],
            rows,
        )
    header = [
        "Items",
        "Open collection",
        "Its own memory",
        "Whole process",
        "Its own memory",
        "Goal",
    ]
    table(
        "Exact Gaussian `ml` by size",
        header,
        [by_size(size, queries["gaussian"]) for size in SIZES],
    )


def snapshot(collection: semblant.Collection, view: str, *, exact: bool = True) -> Callable:
    return lambda samples: collection.search_each(
        samples=samples, views=view, criterion=CRITERIA[view], exact=exact
    )


def against_faiss(
    collection: semblant.Collection, view: str, queries: list[np.ndarray]
) -> list[list]:
    index, weights, best = _peer(collection, view, queries)
    search, rows = snapshot(collection, view), []
    same = np.mean(
        [
            np.allclose([hit.distance for hit in hits], own, rtol=1e-9, atol=1e-9)
            for hits, own in zip(search(queries), best, strict=True)
        ]
    )
    for count, repeats in ((1, TIMED), (BATCH, 5))[: 2 if view == "gaussian" else 1]:
        batches = [slice(n, n + 1) if count == 1 else slice(None) for n in range(repeats)]
        ours = typical(lambda batch: search(queries[batch]), batches)
        peer = functools.partial(typical, lambda batch: index.search(weights[batch], 10), batches)
        as_it_comes = peer()
        with _through_blas():
            theirs = min(as_it_comes, peer()) if count > 1 else as_it_comes
        work = f"{view} `{CRITERIA[view]}`, {count} at once"
        goal = verdict(theirs / ours, GOALS[view] if count == 1 else 1)
        times = map(ms, [ours, as_it_comes, theirs])
        rows.append([work, *times, f"{theirs / ours:.2f}", goal, f"{same:.0%}"])
        if count > 1:
            bare = _bare_product(weights, index.reconstruct_n(0, index.ntotal))
            rows.append(["NumPy's product alone", ms(bare), "", "", f"{theirs / bare:.2f}", "", ""])
    return rows


def _bare_product(weights: np.ndarray, floats: np.ndarray) -> float:
    """The least that an exact search through BLAS can take: no hit is chosen."""
    pieces = [np.ascontiguousarray(piece.T) for piece in np.array_split(floats, 200)]
    return typical(lambda _: [(weights @ piece).shape for piece in pieces], range(5))


@contextlib.contextmanager
def _through_blas() -> Iterator[None]:
    """Some releases of faiss take a matrix product only for far more queries than a batch has."""
    usual, faiss.cvar.distance_compute_blas_threshold = (
        faiss.cvar.distance_compute_blas_threshold,
        1,
    )
    yield
    faiss.cvar.distance_compute_blas_threshold = usual


def approximately(collection: semblant.Collection, view: str, queries: list[np.ndarray]) -> list:
    exact, quick = (snapshot(collection, view, exact=exact) for exact in (True, False))
    pairs = zip(exact(queries), quick(queries), strict=True)
    recall = float(np.mean([len({h.id for h in a} & {h.id for h in b}) for a, b in pairs])) / 10
    slow, fast = (typical(search, [[q] for q in queries[:50]]) for search in (exact, quick))
    return [
        view,
        ms(slow),
        ms(fast),
        f"{slow / fast:.1f}",
        verdict(slow / fast, 10),
        recall,
        verdict(recall, 0.95),
    ]


def space(collection: semblant.Collection, view: str) -> list:
    with collection.snapshot() as snapshot:
        scorer = snapshot.metric([view], CRITERIA[view]).scorers[0]
        stored = sum(
            len(snapshot.kv.get(key)) for block in scorer.table.blocks() for key in block.keys
        )
        cached = sum(
            f.stat().st_size for f in collection.path.glob(f"cache/{scorer.family('segment')}*")
        )
    return [
        view,
        stored // len(collection),
        cached // len(collection),
        2048 if view == "colour" else 544,
    ]


def by_size(size: int, queries: list[np.ndarray]) -> list:
    with crowds.crowd(size) as collection:
        time = typical(snapshot(collection, "gaussian"), [[q] for q in queries[:TIMED]])
    options = ["--store", collection.path, "--view", "gaussian", "--criterion", "ml", "--exact"]
    whole = typical(lambda item: run_command(PROGRAM, "search", item, *options), ["0000001"] * 5)
    serving = (
        f"import semblant; c = semblant.open({str(collection.path)!r})\n"
        "for n in range(50): c.search(f'{n:07}', views='gaussian', criterion='ml', exact=True)"
    )
    peaks = (
        run_command(sys.executable, "-c", serving),
        run_command(PROGRAM, "search", "0000001", *options),
    )
    return [
        f"{size:,}",
        ms(time),
        f"{peaks[0]:.0f} MB",
        ms(whole),
        f"{peaks[1]:.0f} MB",
        at_most(max(peaks), 300),
    ]


def queries_of(collection: semblant.Collection) -> dict[str, list[np.ndarray]]:
    """Other patches than those that the collection was made from."""
    found = list(crowds.samples(BATCH, seed=1))
    queries = {name: [own[name] for own in found] for name in crowds.DENSITIES}
    gaussian, originals = collection.registry.densities.build("gaussian"), crowds.originals()
    fits = [gaussian.fit(own) for own in queries["gaussian"]]
    calibration = gaussian.calibrate(originals)
    models = gaussian.smooth(
        {name: np.array([fit[name] for fit in fits]) for name in fits[0]}, calibration
    )
    return queries | {"vectors": list(crowds.padded(gaussian.embed(models, calibration))[:, None])}


def _peer(collection: semblant.Collection, view: str, queries: list[np.ndarray]) -> tuple:
    """A flat faiss index of the criterion's terms, the queries for it, and their top 10 in float64."""
    with collection.snapshot() as snapshot:
        scorer = snapshot.metric([view], CRITERIA[view]).scorers[0]
        scoring = scorer.encode(examples.of_features(queries, snapshot.reader))
        name = next(iter(scoring.encoded))
        width = scoring.encoded[name].shape[1]
        index = faiss.IndexFlatL2(width) if view == "vectors" else faiss.IndexFlatIP(width)
        best = np.empty((len(queries), 0))
        for block in scorer.table.blocks():
            numbers, statistics = block.read()
            prepared = scorer.prepare(statistics)
            index.add(prepared[name].dense() if view == "colour" else prepared[name])
            best = np.partition(np.hstack([best, scoring.distances((numbers, prepared))]), 9)[
                :, :10
            ]
    return (
        index,
        (-scoring.encoded[name] / (2 if view == "vectors" else 1)).astype("f"),
        np.sort(best),
    )
