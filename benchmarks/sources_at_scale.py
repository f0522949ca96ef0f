"""`trace` among 100,000 pictures of full working size, against the same queries among 1,379."""

import numpy as np

import semblant
from benchmarks import derived, sources
from benchmarks.common import at_most, ms, seconds, table

COUNT = 100_000


def crowded() -> semblant.Collection:
    """With the keypoints alone, so it has no other view to fall back on."""
    collection = sources.collected("sources-crowded", [sources.KEYPOINTS])
    collection.index(derived.montages(COUNT - 1379), jobs=None)
    return collection


def run() -> None:
    sets = {kind: sources.photographed(kind) for kind in sources.GOALS}
    with sources.collected("sources") as few, crowded() as many:
        rows = [
            [kind, f"{len(collection):,}", *_traced(collection, sightings)]
            for kind, sightings in sets.items()
            for collection in (few, many)
        ]
        cache = sum(file.stat().st_size for file in many.path.glob("cache/*")) / len(many) / 1000
    header = ["Set", "Items", "First", "Called `source`", "With a wrong one", "Median time", "Goal"]
    table("`trace`", [*header, "Nine in ten take at most"], rows)
    table("The inverted files", ["KB an image"], [[cache]])


def _traced(collection: semblant.Collection, sightings: list[sources.Sighting]) -> list[object]:
    collection.trace(sightings[0].photo)
    found: list[semblant.Matches] = []
    times = [seconds(lambda s=s: found.append(collection.trace(s.photo))) for s in sightings]
    pairs = list(zip(sightings, found, strict=True))
    called = np.mean([path in sources.called(own) for s, own in pairs for path in s.sources])
    median, slow = np.quantile(times, (0.5, 0.9))
    wrong = sum(sighting.is_misled(own) for sighting, own in pairs)
    first = sources.share_first(sightings, found)
    return [first, float(called), wrong, ms(median), at_most(median, 0.5), ms(slow)]
