"""Classes as models, each of which pools its images, and how far pictures are from them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

import numpy as np

from semblant import CollectionSnapshot, Example, Item, Labels, Scorer
from semblant.utils import arrays
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, SpecError, blame
from semblant_tables import classes_of_items

_FOLDS = 10
_ROWS_AT_ONCE = 4096


class HeldOut(NamedTuple):
    """Labelled items, each against models that it has no part in."""

    items: Sequence[Item]
    labelled: Array
    """A mask `(q, c)` of their classes."""
    divergences: Array


class ClassModels:
    def __init__(
        self, snapshot: CollectionSnapshot, scorers: Sequence[Scorer], labels: Labels | None
    ) -> None:
        classes = classes_of_items(snapshot, labels)
        if len(classes) < 2:
            raise InputError(
                "classifying needs two classes or more; put the images in subfolders, or give --labels"
            )
        for scorer in scorers:
            if not scorer.criterion.prior_weight:
                raise SpecError(f"{scorer.spec} gives no posterior; use bayes, or bayes(samples=N)")
        self.names, self.scorers, self.snapshot = sorted(classes), scorers, snapshot
        self.members = tuple(tuple(classes[name]) for name in self.names)
        self._pools = [[pooled(scorer, numbers) for numbers in self.members] for scorer in scorers]

    def divergences(self, given: Sequence[Example]) -> Array:
        """`(views, q, classes)`: by how much each class fits a picture worse than its own model does.

        An item is left out of its class. NaN is a view that cannot describe the picture, and infinity
        a class with no model.
        """
        blocks = self._blocks({e.item.number for e in given if e.item})
        return self._against(given, blocks)

    def held_out(self, most: float = math.inf) -> Iterator[HeldOut]:
        """By stratified cross-validation, until there have been `most` items."""
        columns: dict[int, list[int]] = defaultdict(list)
        folds: dict[int, list[int]] = defaultdict(list)
        random, places = np.random.default_rng(0), itertools.count()
        for column, numbers in enumerate(self.members):
            for number in random.permutation(numbers).tolist() if numbers[1:] else ():
                if number not in columns:
                    folds[next(places) % _FOLDS].append(number)
                columns[number].append(column)
        items, size = self.snapshot.items, self.snapshot.batch_size
        for fold in folds.values():
            if most <= 0:
                break
            chosen = random.permutation(fold)[: int(min(most, len(fold)))].tolist()
            blocks, most = self._blocks(set(chosen)), most - len(chosen)
            for start in range(0, len(chosen), size):
                batch = items.get(chosen[start : start + size])
                labelled = np.zeros((len(batch), len(self.names)), dtype=bool)
                for row, item in enumerate(batch):
                    labelled[row, columns[item.number]] = True
                given = self.snapshot.examples_of(batch)
                yield HeldOut(batch, labelled, self._against(given, blocks))

    def _blocks(self, without: Set[int]) -> list[tuple[Array, Arrays]]:
        """In each view, the classes that have a model, and those prepared."""
        rest = {
            column: [number for number in numbers if number not in without]
            for column, numbers in enumerate(self.members)
            if not without.isdisjoint(numbers)
        }
        blocks = []
        for scorer, whole in zip(self.scorers, self._pools, strict=True):
            pools = [pooled(scorer, rest[n]) if n in rest else pool for n, pool in enumerate(whole)]
            present = [pool for pool in pools if pool]
            prepared = scorer.prepare(arrays.concatenate(present)) if present else {}
            blocks.append((np.flatnonzero([pool is not None for pool in pools]), prepared))
        return blocks

    def _against(self, given: Sequence[Example], blocks: Sequence[tuple[Array, Arrays]]) -> Array:
        found = np.full((len(self.scorers), len(given), len(self.names)), np.inf)
        for scorer, block, own in zip(self.scorers, blocks, found, strict=True):
            own[:, block[0]] = scorer.distances(given, block)
            own -= scorer.own_distances(given)[:, None]
        return found


def pooled(scorer: Scorer, numbers: Sequence[int]) -> Arrays | None:
    """The statistics of all the items' samples together, as a block of one; None if there are none."""
    density = scorer.view.density
    if not density.can("pool"):
        raise SpecError(f"{scorer.stored.name} cannot pool images into a class; use another view")
    chunks = [numbers[n : n + _ROWS_AT_ONCE] for n in range(0, len(numbers), _ROWS_AT_ONCE)]
    blocks = (scorer.table.get(np.array(chunk)) for chunk in chunks)
    with blame(density):
        pools = [arrays.as_block(density.pool(rows)) for found, rows in blocks if len(found)]
        if len(pools) > 1:
            return arrays.as_block(density.pool(arrays.concatenate(pools)))
    return pools[0] if pools else None
