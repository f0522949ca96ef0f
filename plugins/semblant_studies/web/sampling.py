"""Choosing a study's pictures by chance, from the items with some numbers."""

import itertools
import random
from collections.abc import Iterator, Sequence

import semblant
from semblant_drawing import Gallery
from semblant_web import Site

_CANDIDATES_EACH = 5
_MOST_CANDIDATES = 1000
_MOST_VARIED = _MOST_CANDIDATES // 2


def at_random(site: Site, numbers: Sequence[int], count: int) -> list[str]:
    """The ids of up to `count` items that have a file to show."""
    return list(itertools.islice(_shuffled(site.gallery, numbers), count))


def varied(site: Site, numbers: Sequence[int], count: int) -> list[str]:
    """One from each of `count` clusters of a larger random sample, so that few look alike."""
    if count > _MOST_VARIED:
        raise semblant.InputError(
            f"a varied sample has up to {_MOST_VARIED} pictures; draw fewer, or draw at random"
        )
    candidates = at_random(site, numbers, min(count * _CANDIDATES_EACH, _MOST_CANDIDATES))
    if len(candidates) <= count:
        return candidates
    clusters = site.collection.cluster(count, within=candidates).members()
    return [random.choice(members) for members in clusters.values()]


def _shuffled(gallery: Gallery, numbers: Sequence[int]) -> Iterator[str]:
    numbers = random.sample(numbers, len(numbers))
    for start in range(0, len(numbers), _MOST_CANDIDATES):
        entries = gallery.entries(numbers[start : start + _MOST_CANDIDATES])
        yield from (entry.id for entry in entries if entry.has_file)
