"""Random designs that show every picture about equally often."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from semblant import Array

# Of a batch, so that two people have enough pictures in common to be compared.
_OVERLAP = 1 / 4


def batch(
    count: int, size: int, earlier: Sequence[Sequence[int]], random: np.random.Generator
) -> list[int]:
    """A part of one `earlier` batch, which links the two, and the pictures that are least seen."""
    seen = np.bincount(np.fromiter(itertools.chain(*earlier), int), minlength=count)
    ranked = np.lexsort((random.random(count), seen))
    other = earlier[int(random.integers(len(earlier)))] if earlier else []
    shared = ranked[np.isin(ranked, other)][: max(2, round(size * _OVERLAP))]
    return [*shared.tolist(), *ranked[~np.isin(ranked, shared)][: size - len(shared)].tolist()]


def trials(count: int, width: int, wanted: int, random: np.random.Generator) -> Array:
    """Up to `wanted` different sets of `width` pictures, dealt from one shuffled deck after another."""
    if math.comb(count, width) <= 2 * wanted:
        every = np.array([*itertools.combinations(range(count), width)])
        return random.permuted(random.permutation(every)[:wanted], axis=1)
    dealt = np.empty((0, width), int)
    while len(dealt) < wanted:
        decks = random.permuted(np.tile(np.arange(count), (wanted * width // count + 1, 1)), axis=1)
        hands = decks[:, : count - count % width].reshape(-1, width)
        dealt = distinct(np.concatenate([dealt, hands]))
    return dealt[:wanted]


def distinct(trials: Array) -> Array:
    """Without the trials that show the same pictures as an earlier one."""
    firsts = np.unique(np.sort(trials, axis=1), axis=0, return_index=True)[1]
    return trials[np.sort(firsts)]
