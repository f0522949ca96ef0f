"""`trace` and a plain `search`, for real photographs of covers and paintings and for simulated edits."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import semblant
from benchmarks import edits
from benchmarks.common import at_most, data, new_collection, scratch, seconds, table, verdict
from benchmarks.neural import PEERS
from benchmarks.sift import ExhaustiveSift

GOALS = {"covers": 0.98, "paintings": 0.97}
KEYPOINTS = "keypoints/kernel"


class Sighting(NamedTuple):
    photo: Path
    sources: set[Path]
    also: set[Path]
    """Items that it shows besides, which count neither for nor against."""

    def is_first(self, ranked: Iterable[Path]) -> bool:
        return next((path for path in ranked if path not in self.also), None) in self.sources

    def is_misled(self, matches: semblant.Matches) -> bool:
        return bool(called(matches) - self.sources - self.also)


def run() -> None:
    with collected("sources") as collection:
        accuracy(collection)
        peers(collection)
    retakes()
    cost()


def collected(name: str, views: Sequence[str] = semblant.DEFAULT_VIEWS) -> semblant.Collection:
    collection = semblant.open(scratch() / name, create=True)
    folders = [data(f"sightings/{kind}/collection") for kind in GOALS]
    collection.index([*folders, data("corel")], views=views, jobs=1)
    return collection


def photographed(kind: str) -> list[Sighting]:
    return _sightings(data(f"sightings/{kind}"), data(f"sightings/{kind}/collection"))


def edited(name: str) -> list[Sighting]:
    return _sightings(edits.edited(name), data("corel"))


def called(matches: semblant.Matches) -> set[Path]:
    return {match.path for match in matches if match.verdict == "source"}


def share_first(sightings: Sequence[Sighting], found: Iterable[Iterable]) -> float:
    """Among those that have a source. `found` has each one's hits or matches."""
    pairs = zip(sightings, found, strict=True)
    return float(np.mean([s.is_first(hit.path for hit in own) for s, own in pairs if s.sources]))


def accuracy(collection: semblant.Collection) -> None:
    sets = {kind: (photographed(kind), goal, 0.92) for kind, goal in GOALS.items()}
    sets |= {name: (edited(name), 0.97, 0.95) for name in edits.EDITS}
    ids, rows = _ids_by_path(collection), []
    for name, (sightings, goal, goal_called) in sets.items():
        traced = [collection.trace(s.photo) for s in sightings]
        first = share_first(sightings, traced)
        plain = share_first(sightings, (collection.search(s.photo) for s in sightings))
        pairs = list(zip(sightings, traced, strict=True))
        share = float(np.mean([path in called(own) for s, own in pairs for path in s.sources]))
        wrong = [sum(s.is_misled(own) for s, own in pairs)]
        if name in GOALS:
            others = ([i for path, i in ids.items() if path not in s.sources] for s in sightings)
            without = zip(sightings, others, strict=True)
            wrong.append(sum(s.is_misled(collection.trace(s.photo, within=w)) for s, w in without))
        goals = verdict(min(first, plain), goal), verdict(share, goal_called)
        rows.append([name, len(sightings), first, plain, goals[0], share, goals[1], wrong])
    header = [
        "Set",
        "Queries",
        "First by `trace`",
        "By `search`",
        "Goal",
        "Called `source`",
        "Goal",
    ]
    table("Sources", [*header, "With a wrong `source`; true ones left out"], rows)


def retakes() -> None:
    """Sets that hold several photographs of one scene. No query's own source is among the items."""
    corel = sorted(data("corel").glob("*/*"))
    corel = [corel[n] for n in np.random.default_rng(0).permutation(len(corel))]
    products = sorted(data("objects/products/photos").glob("*/*"))
    coil = [file for folder in sorted(data("coil").iterdir())[1::4] for file in folder.iterdir()]
    sets = {"corel": (corel[:200], corel[200:]), "products": (products,) * 2, "coil": (coil,) * 2}
    rows = []
    for name, (queries, items) in sets.items():
        with new_collection() as collection:
            collection.index(items, jobs=1)
            ids = _ids_by_path(collection)
            traced = collection.trace([ids.get(query.resolve(), query) for query in queries])
        misled = {match.query for match in traced if match.verdict == "source"}
        rows.append([name, len(queries), len(misled)])
    table("Other photographs of one scene", ["Set", "Queries", "With a `source`"], rows)


def peers(collection: semblant.Collection) -> None:
    """On a part of the queries, as matching against every item takes seconds."""
    sets = {"covers": photographed("covers")[::3], "paintings": photographed("paintings")[::2]}
    sets["edits"] = [sighting for name in edits.EDITS for sighting in edited(name)[:10]]
    files = sorted(_ids_by_path(collection))
    with semblant.open(scratch() / "sources-neural", create=True) as neural:
        neural.index(files, views=semblant.NEURAL_VIEWS, jobs=1)
        systems = {"`trace`": collection.trace}
        for name, view in PEERS.items():
            systems[name] = lambda photo, view=view: neural.search(photo, views=view)
        systems["SIFT"] = ExhaustiveSift(files).search
        rows = [[name, *_tried(system, sets.values())] for name, system in systems.items()]
    counts = (f"{name} ({sum(bool(s.sources) for s in own)})" for name, own in sets.items())
    table("The source comes first", ["System", *counts, "Median seconds"], rows)


def cost() -> None:
    times, without = defaultdict(list), [v for v in semblant.DEFAULT_VIEWS if v != KEYPOINTS]
    for _ in range(3):
        for name, views in {"without": without, "with": semblant.DEFAULT_VIEWS}.items():
            with new_collection() as corel:
                times[name].append(
                    seconds(lambda c=corel, v=views: c.index(data("corel"), views=v, jobs=1))
                )
    with new_collection() as corel:
        corel.index(data("corel"), views=KEYPOINTS, previews=False, jobs=1)
        size = sum(f.stat().st_blocks for f in corel.path.iterdir()) * 512 / len(corel) / 1000
    rate = min(times["without"]) / min(times["with"])
    table(
        "The keypoints' cost on corel",
        ["KB an image in the store", "Goal", "Rate of indexing against that without them", "Goal"],
        [[size, at_most(size, 12), rate, verdict(rate, 0.65)]],
    )


def _ids_by_path(collection: semblant.Collection) -> dict[Path, str]:
    everything = collection.search(collection.ids()[0], k=len(collection), include_query=True)
    return {hit.path: hit.id for hit in everything}


def _tried(system, sets: Iterable[Sequence[Sighting]]) -> list[float]:
    shares, times = [], []
    for sightings in sets:
        found: list = []
        times += [seconds(lambda s=s, f=found: f.append(system(s.photo))) for s in sightings]
        shares.append(share_first(sightings, found))
    return [*shares, float(np.median(times))]


def _sightings(folder: Path, collection: Path) -> list[Sighting]:
    truth, also = (_pairs(folder / name, collection) for name in ("truth.csv", "also.csv"))
    return [Sighting(folder / "photos" / photo, truth[photo], also[photo]) for photo in truth]


def _pairs(file: Path, collection: Path) -> dict[str, set[Path]]:
    found = defaultdict(set)
    for row in csv.DictReader(file.read_text().splitlines()) if file.exists() else ():
        found[row["photo"]] |= {(collection / row["source"]).resolve()} if row["source"] else set()
    return found
