"""Finding a boxed object, or a thing by its name, in other photographs; and variety among the hits."""

import csv
import io
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

import semblant
from benchmarks import parts
from benchmarks.common import data, indexed, new_collection, table, verdict

REGIONS = 'siglip(tokens="patches")/regions'
GOALS = {"logos": (0.93, 0.80), "things": (0.61, 0.55)}
"""For mAP, and for the share of boxes whose centre is in a true one."""
BURST = 6

Truth = dict[str, dict[str, list[semblant.Box]]]
"""By label and photograph, the true boxes."""


def run() -> None:
    for name in GOALS:
        with indexed(f"{name}-neural", data(f"objects/{name}/photos"), neural=True) as collection:
            boxes(collection, name)
            if name == "things":
                words(collection)
    with indexed("corel-neural", data("corel"), neural=True) as collection:
        crops(collection, data("corel-crops"))
    for neural in (False, True):
        variety(sorted(data("corel").glob("*/*"))[:500:10], neural=neural)
    cost(sorted(data("objects/things/photos").iterdir())[:33])


def boxes(collection: semblant.Collection, name: str) -> None:
    truth, queries, every = truth_of(name), rows_of(name, "queries"), len(collection)
    photos, regions = [photo for photo, _, _ in queries], [box for _, _, box in queries]
    relevant = [truth[label].keys() - {photo} for photo, label, _ in queries]
    ours = collection.search_each(photos, region=regions, locate=True, k=every)
    systems = {
        "DINOv2, cosine of the crop": {"region": regions, "views": "dinov2/point"},
        "SigLIP, cosine of the crop": {"region": regions, "views": "siglip/point"},
        "SigLIP, cosine of the whole picture": {"views": "siglip/point"},
    }
    rows = [
        [title, mean_precision(collection.search_each(photos, k=every, **options), relevant), ""]
        for title, options in systems.items()
    ]
    score = mean_precision(ours, relevant)
    rows.append(["Semblant", score, verdict(score, GOALS[name][0])])
    table(f"Boxed objects: {name}", ["System", "mAP", "Goal"], rows)
    located(f"Where: {name}", ours, [truth[label] for _, label, _ in queries], GOALS[name][1])


def located(title: str, found: list[semblant.Hits], truths: list[dict], goal: float = 0) -> None:
    rows = []
    for which, depth in (("Right hits of the first 10", 10), ("All that show it", None)):
        pairs = [
            (hit.box, truth[hit.id])
            for hits, truth in zip(found, truths, strict=True)
            for hit in hits[:depth]
            if truth.get(hit.id)
        ]
        inside = float(np.mean([any(holds(own, box) for own in true) for box, true in pairs]))
        overlap = np.mean([max(parts.overlap(box, own) for own in true) for box, true in pairs])
        rows.append([which, inside, verdict(inside, goal) if goal else "", float(overlap)])
    table(title, ["Photographs", "Centre in a true box", "Goal", "Mean IoU"], rows)


def words(collection: semblant.Collection) -> None:
    truth, every = truth_of("things"), len(collection)
    labels, people = (
        sorted({label for _, label, _ in rows_of("things", "queries")}),
        truth["person"],
    )
    # Those that are seen at least twice with a person, and twice without.
    mixed = [n for n in labels if 2 <= len(truth[n].keys() & people) <= len(truth[n]) - 2]
    alone = [truth[label].keys() - people for label in mixed]
    plain = {
        label: collection.search(text=label, views="siglip/point", k=every) for label in labels
    }
    ours = [collection.search(text=label, locate=True, k=every) for label in labels]
    without = [collection.search(text=label, unlike_text="people", k=every) for label in mixed]
    named = [truth[label].keys() for label in labels]
    scores = mean_precision(ours, named), mean_precision(without, alone)
    peers = mean_precision(plain.values(), named), mean_precision(map(plain.get, mixed), alone)
    titles = f"{len(labels)} things by name", f"{len(mixed)} of them, with no person"
    goals = map(verdict, scores, (0.69, 0.45))
    rows = [*zip(titles, peers, scores, goals, strict=True)]
    table("Words, mAP", ["Query", "SigLIP, cosine of the noun", "Semblant", "Goal"], rows)
    located("Where: words", ours, [truth[label] for label in labels])


def crops(collection: semblant.Collection, folder: Path) -> None:
    truth = parts.truth_of(folder)
    plan = collection.plan(part=True)
    rows = [
        [title, parts.share_first(collection.search_each(list(truth), pipeline=pipeline), truth)]
        for title, pipeline in (("By pixels alone", plan.tracing), ("With objects", plan))
    ]
    table("A crop's source", ["Search", "Comes first"], rows)


def variety(files: list[Path], *, neural: bool) -> None:
    """Every third photograph is given a simulated burst, and each of the others is a query."""
    random = np.random.default_rng(0)
    pictures = {f"{file.parent.name}/{file.stem}/0": file for file in files}
    queries = [name for place, name in enumerate(pictures) if place % 3]
    for file in files[::3]:
        shots = range(1, BURST)
        pictures |= {f"{file.parent.name}/{file.stem}/{n}": retaken(file, random) for n in shots}
    rows = []
    with new_collection() as collection:
        collection.add(pictures, neural=neural, jobs=1)
        for rerankers in (None, "diverse", "diffusion + diverse"):
            found = collection.search_each(queries, rerankers=rerankers)
            shots = [len({hit.id.rpartition("/")[0] for hit in hits}) for hits in found]
            right = [
                hit.id.split("/")[0] == hits.query.split("/")[0] for hits in found for hit in hits
            ]
            rows.append([rerankers or "The default", float(np.mean(shots)), float(np.mean(right))])
    header = ["Re-rankers", "Different shots in ten hits", "Of the query's class"]
    table(f"Variety, {'neural' if neural else 'default'} views", header, rows)


def retaken(file: Path, random: np.random.Generator) -> bytes:
    """Turned by up to 2 degrees, cut by up to 8% of each edge, and a little lighter or darker."""
    with Image.open(file) as image:
        turned = image.convert("RGB").rotate(random.uniform(-2, 2), Image.Resampling.BICUBIC)
    cuts = random.uniform(0.02, 0.08, 4) * np.tile(turned.size, 2)
    cut = turned.crop((*cuts[:2], *(turned.size - cuts[2:])))
    ImageEnhance.Brightness(cut).enhance(random.uniform(0.9, 1.1)).save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


def cost(files: list[Path]) -> None:
    def seconds(*more: str) -> float:
        with new_collection() as collection:
            views = [*semblant.DEFAULT_VIEWS, *semblant.NEURAL_VIEWS, *more]
            collection.index(files[:1], views=views, jobs=1)
            start = time.process_time()
            collection.index(files[1:], jobs=1)
            return (time.process_time() - start) / (len(files) - 1)

    without, with_regions = seconds(), seconds(REGIONS)
    rows = [[without, with_regions, with_regions / without]]
    table("Indexing, CPU seconds a picture", ["Without regions", "With", "Ratio"], rows)


def rows_of(name: str, kind: str) -> list[tuple[str, str, semblant.Box | None]]:
    with data(f"objects/{name}/{kind}.csv").open() as file:
        return [
            (photo, label, tuple(map(int, box)) if box[0] else None)
            for photo, label, *box in list(csv.reader(file))[1:]
        ]


def truth_of(name: str) -> Truth:
    truth: Truth = defaultdict(dict)
    for photo, label, box in rows_of(name, "boxes"):
        truth[label].setdefault(photo, []).extend([box] if box else [])
    return truth


def mean_precision(found, relevant) -> float:
    scores = []
    for hits, right in zip(found, relevant, strict=True):
        ranks = np.array([hit.rank for hit in hits if hit.id in right])
        scores.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(right))
    return float(np.mean(scores))


def holds(true: semblant.Box, box: semblant.Box) -> bool:
    offset = np.add(box[:2], np.divide(box[2:], 2)) - true[:2]
    return bool(((offset >= 0) & (offset <= true[2:])).all())
