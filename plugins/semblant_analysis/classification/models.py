"""Classes as models, each of which pools its images, and how far pictures are from them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

import numpy as np

from semblant.scoring import examples
from semblant.scoring.examples import Example
from semblant.scoring.metric import QUERY_BATCH
from semblant.scoring.scorer import Scorer
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.cache import Prepared
from semblant.storage.items import Item
from semblant.storage.labels import Labels, classes_of_items
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, SpecError
from semblant_analysis.classification.pooling import pooled

_FOLDS = 10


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
        self.names, self.scorers, self._snapshot = sorted(classes), scorers, snapshot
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
        items = self._snapshot.items
        for fold in folds.values():
            if most <= 0:
                break
            chosen = random.permutation(fold)[: int(min(most, len(fold)))].tolist()
            blocks, most = self._blocks(set(chosen)), most - len(chosen)
            for start in range(0, len(chosen), QUERY_BATCH):
                batch = items.get(chosen[start : start + QUERY_BATCH])
                labelled = np.zeros((len(batch), len(self.names)), dtype=bool)
                for row, item in enumerate(batch):
                    labelled[row, columns[item.number]] = True
                given = [examples.of_item(item, items, self._snapshot.reader) for item in batch]
                yield HeldOut(batch, labelled, self._against(given, blocks))

    def _blocks(self, without: Set[int]) -> list[Prepared]:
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

    def _against(self, given: Sequence[Example], blocks: Sequence[Prepared]) -> Array:
        found = np.full((len(self.scorers), len(given), len(self.names)), np.inf)
        for scorer, block, own in zip(self.scorers, blocks, found, strict=True):
            scoring = scorer.scoring(given)
            own[:, block[0]] = scoring(block)
            own -= scoring.own[:, None]
        return found
