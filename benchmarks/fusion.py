"""Whole-image search with the default views: fusion, feedback and tuning."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

import semblant
from benchmarks.common import data, indexed, new_collection, table, verdict

GOALS = {"brodatz": 0.89, "coil": 0.87, "corel": 0.61}
WHOLE = semblant.DEFAULT_VIEWS[:4]
SAMPLE = 200


def run() -> None:
    rows, tuned = [], []
    for name, goal in GOALS.items():
        with indexed(name, data(name)) as collection:
            alone = [row["map"] for row in collection.evaluate(views=WHOLE).rows()]
            fused, full = (mean_precision(collection, WHOLE, rerank=r) for r in (False, True))
            rows.append(
                [name, *alone, fused, full, verdict(full, goal), *one_threshold(collection)]
            )
            if name == "corel":
                feedback(collection)
        tuned.append([name, *tuning(data(name))])
    header = [
        "Set",
        "yuv",
        "mrsar",
        "dct",
        "lbp",
        "Fused",
        "Re-ranked",
        "Goal",
        "Pooled",
        "By query",
    ]
    table("mAP of the default views", header, rows)
    table(
        "`tune` on half of the classes: mAP on the other half", ["Set", "Untuned", "Tuned"], tuned
    )


def mean_precision(
    collection: semblant.Collection, views: Sequence[str], **options: object
) -> float:
    return collection.evaluate(views=views, fused=True, **options).rows()[0]["map"]


def folder_of(item: str) -> str:
    return item.partition("/")[0]


def sample_of(collection: semblant.Collection) -> list[str]:
    return np.random.default_rng(0).permutation(collection.ids())[:SAMPLE].tolist()


def one_threshold(collection: semblant.Collection) -> tuple[float, float]:
    """Average precision with all queries' hits in one list, as `--max-distance` sees them, and apart."""
    found = collection.search_each(sample_of(collection), views=WHOLE, k=len(collection))
    relevant = np.array(
        [[folder_of(hit.id) == folder_of(hits.query) for hit in hits] for hits in found]
    )
    scores = -np.array([[hit.distance for hit in hits] for hits in found])
    return tuple(
        average_precision_score(relevant, scores, average=way) for way in ("micro", "samples")
    )


def feedback(corel: semblant.Collection) -> None:
    """A simulated user marks the first 20 hits by their folders."""
    precisions = []
    for query in sample_of(corel):
        first = [hit.id for hit in corel.search(query, views=WHOLE, k=len(corel))]
        like = [item for item in first[:20] if folder_of(item) == folder_of(query)]
        unlike = [item for item in first[:20] if item not in like]
        second = [
            h.id for h in corel.search([query, *like], unlike=unlike, views=WHOLE, k=len(corel))
        ]
        relevant = [
            [folder_of(item) == folder_of(query) for item in r] for r in (first[20:], second)
        ]
        precisions.append([average_precision_score(r, -np.arange(len(r))) for r in relevant])
    before, after = np.mean(precisions, axis=0)
    row = [before, after, after - before, verdict(after - before, 0.08)]
    table(
        "One simulated round of feedback on corel: mAP over the unseen rest",
        ["Before", "After", "Gain", "Goal"],
        [row],
    )


def tuning(folder: Path) -> tuple[float, float]:
    with new_collection() as collection:
        collection.index(folder, views=WHOLE)
        classes = np.random.default_rng(0).permutation(
            sorted(set(map(folder_of, collection.ids())))
        )
        halves = [[i for i in collection.ids() if folder_of(i) in classes[n::2]] for n in range(2)]
        before = mean_precision(collection, (), within=halves[1])
        collection.tune(within=halves[0])
        return before, mean_precision(collection, (), within=halves[1])
