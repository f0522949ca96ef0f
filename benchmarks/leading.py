"""The default fusion of the two models against each alone, and how it does on a set left out."""

import csv
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import semblant
from benchmarks import derived
from benchmarks.common import data, indexed, table, verdict
from benchmarks.fusion import folder_of

DINO, SIGLIP = "dinov2/point", "siglip/point"
SAMPLE, MARGIN = 100, 0.02
# The rules to choose from: the leader's weight, and the ratio of usual distances above which DINOv2 leads.
WEIGHTS, RATIOS = (6, 8, 12), (1.4, 2.0, 2.8, 4.0)
OTHER_WEIGHT = 5


@dataclass(frozen=True)
class Measured:
    """The mAP of each system on one set, all re-ranked alike."""

    ratio: float
    default: float
    alone: list[float]
    led: dict[tuple[str, int], float]

    def gain(self, rule: tuple[int, float]) -> float:
        weight, ratio = rule
        return self.led[DINO if self.ratio > ratio else SIGLIP, weight] - max(self.alone)


def run() -> None:
    found = {}
    for name, store, folder in sets():
        with indexed(store, folder, neural=True) as collection:
            found[name] = measured(name, collection)
    report(found)


def sets() -> Iterator[tuple[str, str, Path]]:
    """Each one's name, its store's, and its pictures."""
    yield from ((name, name, data(name)) for name in ("brodatz", "coil", "corel"))
    yield "scenes", "scenes", data("sorts/scenes/images")
    yield "scales", "scales", derived.at_scales()
    yield from ((n, n, data(f"objects/{n}/photos")) for n in ("logos", "things", "products"))
    yield "catalogue", "products", data("objects/products/photos")


def report(found: dict[str, Measured]) -> None:
    rows = []
    for name, own in found.items():
        others = [other for other in found.values() if other is not own]
        weight, ratio = rule = max(
            itertools.product(WEIGHTS, RATIOS), key=lambda rule: merit(rule, others)
        )
        goal = verdict(own.default, round(max(own.alone) - MARGIN, 3))
        left_out = max(own.alone) + own.gain(rule)
        rows.append(
            [name, own.ratio, *own.alone, own.default, goal, left_out, f"{weight}, {ratio}"]
        )
    header = ["Set", "Ratio", "DINOv2", "SigLIP", "Default", "Goal", "Left out", "Its rule"]
    table("mAP, re-ranked", header, rows)


def merit(rule: tuple[int, float], found: list[Measured]) -> tuple[int, float]:
    """The sets that are within the margin count first, and then the mean gain."""
    gains = np.array([own.gain(rule) for own in found])
    return int((gains >= -MARGIN).sum()), float(gains.mean())


def measured(name: str, collection: semblant.Collection) -> Measured:
    with collection.snapshot() as snapshot:
        items = snapshot.items_within(None)
        labels = dict(zip((i.number for i in items), labels_of(name, collection), strict=True))
        if name == "catalogue":
            files = sorted(data("objects/products/queries").iterdir())
            examples, sought = snapshot.examples(files), [{file.stem} for file in files]
        else:
            shared = [
                i for i in items if sum(bool(labels[i.number] & o) for o in labels.values()) > 1
            ]
            asked = [shared[n] for n in np.random.default_rng(0).permutation(len(shared))[:SAMPLE]]
            examples, sought = snapshot.examples_of(asked), [labels[item.number] for item in asked]
        queries = [semblant.SearchQuery([example]) for example in examples]

        def mean_precision(**options: object) -> float:
            pipeline = snapshot.plan({"rerank": True, "trace": False, **options})
            precisions = []
            for own, result in zip(
                sought, snapshot.run(pipeline, queries, len(items)), strict=True
            ):
                ranks = 1 + np.flatnonzero([bool(own & labels[n]) for n in result.numbers.tolist()])
                precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
            return float(np.mean(precisions))

        led = {
            (leader, weight): mean_precision(weights={leader: weight, other: OTHER_WEIGHT})
            for leader, other in itertools.permutations((DINO, SIGLIP))
            for weight in WEIGHTS
        }
        ratio = snapshot.scorer(DINO).typical / snapshot.scorer(SIGLIP).typical
        alone = [mean_precision(views=view) for view in (DINO, SIGLIP)]
        return Measured(ratio, mean_precision(), alone, led)


def labels_of(name: str, collection: semblant.Collection) -> list[set[str]]:
    """In order of id. Two pictures are relevant to each other if they share one."""
    ids = sorted(collection.ids())
    if name == "scenes":
        return [{Path(item).name.partition("_")[0]} for item in ids]
    if name not in ("logos", "things"):
        return [{folder_of(item)} for item in ids]
    boxed = defaultdict(set)
    with data(f"objects/{name}/boxes.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            boxed[row["photo"]].add(row["label"])
    # Half of the everyday photographs show a person.
    return [boxed[item] - {"", "person"} for item in ids]
