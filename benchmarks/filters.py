"""What `where` adds to a search of a million items."""

import itertools

import numpy as np

import semblant
from benchmarks import crowds, million
from benchmarks.common import at_most, ms, table, typical

SHARES = (0.001, 0.01, 0.05, 0.3, 0.9)
SEARCHES = ("gaussian", True), ("colour", True), ("gaussian", False), ("vectors", False)


def run() -> None:
    with crowds.crowd(million.SIZES[-1]) as collection:
        ids = collection.ids()
        luck = np.random.default_rng(0).random(len(ids)).tolist()
        collection.fields.set({item: {"luck": own} for item, own in zip(ids, luck, strict=True)})
        queries = million.queries_of(collection)
        rows = [
            row
            for view, exact in SEARCHES
            for row in filtered(collection, view, queries[view][:40], exact)
        ]
        collection.fields.remove("luck")
    header = ["Search", "Kept", "Unfiltered", "The same filter again", "A new filter each time"]
    table("Filters on a million items", [*header, "Ratio", "Goal", "Recall@10"], rows)


def filtered(collection: semblant.Collection, view: str, queries: list, exact: bool) -> list[list]:
    def search(query: np.ndarray, where: str | None, exact: bool = exact) -> set[str]:
        options = {"views": view, "criterion": million.CRITERIA[view], "exact": exact}
        return {hit.id for hit in collection.search(samples=query, where=where, **options)}

    rows, fresh = [], itertools.count(1)
    for share in SHARES:
        where = f"luck < {share}"
        plain = typical(lambda query: search(query, None), queries)
        again = typical(lambda query, w=where: search(query, w), queries)
        new = typical(
            lambda query, s=share: search(query, f"luck < {s + next(fresh) * 1e-9}"), queries
        )
        recall = np.mean([len(search(q, where) & search(q, where, True)) for q in queries]) / 10
        ratio, title = new / plain, f"{view}, {'exact' if exact else 'approximate'}"
        times = map(ms, (plain, again, new))
        rows.append(
            [title, f"{share:.1%}", *times, f"{ratio:.2f}", at_most(ratio, 2), float(recall)]
        )
    return rows
