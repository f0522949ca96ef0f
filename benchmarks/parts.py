"""Finding the source of a crop, and the crop's place in it."""

import csv
from pathlib import Path

import numpy as np

import semblant
from benchmarks import derived
from benchmarks.common import data, indexed, table, verdict


def sets() -> dict[str, tuple[Path, Path, float | None]]:
    """Each collection's pictures, its crops, and the goal."""
    enlarged, grey = derived.enlarged_corel(), data("sorts/scenes/images")
    return {
        "corel": (data("corel"), data("corel-crops"), 0.96),
        "enlarged": (enlarged, derived.crops_of("enlarged", enlarged), 0.90),
        "scenes": (grey, derived.crops_of("scenes", grey), None),
    }


def run() -> None:
    rows = []
    for name, (folder, crops, goal) in sets().items():
        with indexed(name, folder) as collection:
            truth = truth_of(crops)
            found = collection.search_each(list(truth), locate=True)
            sources, boxes = zip(*truth.values(), strict=True)
            overlaps = [
                next((overlap(hit.box, box) for hit in hits if hit.id == source), 0)
                for hits, source, box in zip(found, sources, boxes, strict=True)
            ]
            others = set(collection.ids()) - set(sources)
            without = collection.search_each(list(truth), part=True, within=others)
            first = share_first(found, truth)
            rows.append(
                [name, first, verdict(first, goal) if goal else "", float(np.median(overlaps))]
                + [float(np.mean([hits.found for hits in run])) for run in (found, without)]
            )
    header = [
        "Set",
        "Source first",
        "Goal",
        "Median IoU",
        "Said to be found",
        "The same, sources left out",
    ]
    table("Part search, default views", header, rows)


def truth_of(crops: Path) -> dict[Path, tuple[str, list[int]]]:
    with (crops / "truth.csv").open() as file:
        return {
            crops / query: (source, list(map(int, box)))
            for query, source, *box in list(csv.reader(file))[1:]
        }


def share_first(found: semblant.Rankings, truth: dict[Path, tuple[str, list[int]]]) -> float:
    pairs = zip(found, truth.values(), strict=True)
    return float(np.mean([hits[0].id == source for hits, (source, _) in pairs]))


def overlap(first: list[int], second: list[int]) -> float:
    a, b = np.reshape(first, (2, 2)), np.reshape(second, (2, 2))
    shared = (np.minimum(a.sum(axis=0), b.sum(axis=0)) - np.maximum(a[0], b[0])).clip(0).prod()
    return shared / (a[1].prod() + b[1].prod() - shared)
