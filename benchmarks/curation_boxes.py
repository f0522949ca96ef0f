"""Swapped and removed boxes in `objects/things`, beside nearest neighbours on crops."""

import csv
import itertools
from collections import defaultdict

import numpy as np
from PIL import Image
from scipy.special import softmax
from sklearn.preprocessing import normalize

import semblant
from benchmarks.common import data, indexed, scratch, table
from semblant.utils.reports import quiet
from semblant_curation.boxes import faults
from semblant_datasets import LabelledBox, read_boxes, write_boxes

Boxes = dict[str, list[LabelledBox]]
TEMPERATURE = 0.1


def true_boxes() -> Boxes:
    boxes = defaultdict(list)
    with data("objects/things/boxes.csv").open() as file:
        for row in csv.DictReader(file):
            if row["x"] and int(row["w"]) and int(row["h"]):
                box = tuple(float(row[name]) for name in "xywh")
                boxes[row["photo"]].append(LabelledBox(row["label"], box))
    return boxes


def windows(size: tuple[int, int]) -> list[tuple[float, ...]]:
    """Nine of half the picture's sides, where the peer looks for an object with no box."""
    width, height = size
    steps = itertools.product((0, 0.25, 0.5), repeat=2)
    return [(x * width, y * height, width / 2, height / 2) for x, y in steps]


def crop_vectors(boxes: Boxes) -> dict[tuple, np.ndarray]:
    """By picture and box, DINOv2's vector of each box's crop, and of each window's."""
    places = []

    def crops():
        for name, own in boxes.items():
            with Image.open(data("objects/things/photos") / name) as image:
                for x, y, w, h in [*(box.box for box in own), *windows(image.size)]:
                    places.append((name, (x, y, w, h)))
                    if (item := f"{len(places):05}") not in collection:
                        yield item, image.convert("RGB").crop((x, y, x + w, y + h))

    with semblant.open(scratch() / "things-crops", create=True) as collection:
        collection.add([*crops()], views="dinov2/point", previews=False)
        return dict(zip(places, normalize(collection.vectors("dinov2/point").array), strict=True))


def run(seeds: range = range(1, 4)) -> None:
    """The settings were chosen on these pictures, with other seeds."""
    truth, figures = true_boxes(), defaultdict(list)
    vectors = crop_vectors(truth)
    with indexed("things", data("objects/things/photos"), neural=True) as collection:

        def findings(boxes: Boxes, fault: str) -> dict[tuple, float]:
            collection.write(
                lambda s: write_boxes(s, {s.items.named(name): boxes[name] for name in boxes})
            )
            with collection.snapshot() as snapshot:
                found = [*faults(snapshot, read_boxes(snapshot), quiet)]
            return {
                (f.id, f.box if fault == "box" else ()): f.score for f in found if f.fault == fault
            }

        for seed, task in itertools.product(seeds, ("swapped", "removed")):
            boxes, planted = spoiled(truth, task, np.random.default_rng(seed))
            ours = findings(boxes, "box" if task == "swapped" else "unboxed")
            peer = (doubts_by_crops if task == "swapped" else unboxed_by_crops)(boxes, vectors)
            # The peer has no threshold, so it lists as many as we do.
            first = sorted(peer, key=peer.get, reverse=True)[: len(ours)]
            right = [len(planted & {*listed}) for listed in (ours, first)]
            figures[task].append([len(planted), len(peer), len(ours), *right])
    rows = []
    for task, counts in figures.items():
        planted, among, listed, *right = np.mean(counts, axis=0)
        cells = [f"{each / listed:.2f}, {each / planted:.2f}" for each in right]
        rows.append([task, f"{planted:.0f} of {among:.0f}", round(listed), *cells])
    header = ["5% of the boxes", "Boxes or pictures", "Listed", "Ours", "Neighbours on crops"]
    table("Precision and recall for faults in boxes", header, rows)


def spoiled(truth: Boxes, task: str, random: np.random.Generator) -> tuple[Boxes, set[tuple]]:
    """The boxes with 5% given a random other label, or removed; and where that was done."""
    every = [(name, box) for name in truth for box in truth[name]]
    names, chosen = sorted({box.label for _, box in every}), random.permutation(len(every))
    boxes, planted = {name: [] for name in truth}, set()
    for place, (name, box) in zip(chosen, every, strict=True):
        if place >= len(every) // 20:
            boxes[name].append(box)
        elif task == "swapped":
            other = random.choice([label for label in names if label != box.label])
            boxes[name].append(LabelledBox(str(other), box.box))
            planted.add((name, box.box))
        else:
            planted.add((name, ()))
    return boxes, planted


def doubts_by_crops(boxes: Boxes, vectors: dict[tuple, np.ndarray]) -> dict[tuple, float]:
    """The share of the other crops' votes, weighted by likeness, that go against each box's label."""
    places = [(name, box.box) for name in boxes for box in boxes[name]]
    labels = np.array([box.label for own in boxes.values() for box in own])
    points = np.array([vectors[place] for place in places])
    likeness = points @ points.T - 9 * np.eye(len(points))
    against = (softmax(likeness / TEMPERATURE, axis=1) * (labels[:, None] != labels)).sum(axis=1)
    return dict(zip(places, against, strict=True))


def unboxed_by_crops(boxes: Boxes, vectors: dict[tuple, np.ndarray]) -> dict[tuple, float]:
    """For each picture, how like another picture's box a window is that no box of that label touches."""
    known = [(name, box) for name in boxes for box in boxes[name]]
    points = np.array([vectors[name, box.box] for name, box in known])
    owners, labels = np.array([(name, box.label) for name, box in known]).T
    scores = {}
    for name, own in boxes.items():
        with Image.open(data("objects/things/photos") / name) as image:
            tried = windows(image.size)
        scores[name, ()] = max(
            (points @ vectors[name, window])[
                (owners != name) & ~np.isin(labels, [b.label for b in own if meet(b.box, window)])
            ].max()
            for window in tried
        )
    return scores


def meet(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    return all(
        first[n] < second[n] + second[n + 2] and second[n] < first[n] + first[n + 2] for n in (0, 1)
    )
