"""Choosing a study's pictures by chance."""

import itertools
import random
from collections.abc import Iterator

import semblant

_CANDIDATES_EACH = 5
_MOST_CANDIDATES = 1000


def at_random(collection: semblant.Collection, count: int, containing: str = "") -> list[str]:
    """The ids of up to `count` items that have a file to show."""
    return list(itertools.islice(_shuffled(collection.gallery, containing), count))


def varied(collection: semblant.Collection, count: int, containing: str = "") -> list[str]:
    """One from each of `count` clusters of a larger random sample, so that few look alike."""
    candidates = at_random(collection, min(count * _CANDIDATES_EACH, _MOST_CANDIDATES), containing)
    if len(candidates) <= count:
        return candidates
    clusters = collection.cluster(count, within=candidates).members()
    return [random.choice(members) for members in clusters.values()]


def _shuffled(gallery: semblant.Gallery, containing: str) -> Iterator[str]:
    numbers = gallery.numbers(containing)
    random.shuffle(numbers)
    for start in range(0, len(numbers), _MOST_CANDIDATES):
        entries = gallery.entries(numbers[start : start + _MOST_CANDIDATES])
        yield from (entry.id for entry in entries if entry.has_file)
