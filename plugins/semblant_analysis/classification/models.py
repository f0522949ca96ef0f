"""Classes as models in several views, and how far pictures are from them."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

import numpy as np

from semblant import CollectionSnapshot, Example, Item, Labels
from semblant.utils.arguments import Specs
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, SpecError
from semblant_analysis.classification import evidence
from semblant_analysis.views import metric_for, names
from semblant_tables import classes_of_items

_FOLDS = 10


class HeldOut(NamedTuple):
    """Labelled items, each against models that it has no part in."""

    items: Sequence[Item]
    labelled: Array
    """A mask `(q, c)` of their classes."""
    divergences: Array


class ClassModels:
    """`examples` are those to be classified, which the default views must be able to describe."""

    def __init__(
        self,
        snapshot: CollectionSnapshot,
        labels: Labels | None,
        views: Specs,
        criterion: str | None,
        examples: Sequence[Example] = (),
    ) -> None:
        classes = classes_of_items(snapshot, labels)
        numbers = np.unique([number for own in classes.values() for number in own]).astype(int)
        metric = metric_for(snapshot, views, numbers, criterion, examples)
        metric.require_models(examples)
        if len(classes) < 2:
            raise InputError(
                "classifying needs two classes or more; put the images in subfolders, or give --labels"
            )
        for scorer in metric.scorers:
            if not scorer.criterion.prior_weight:
                raise SpecError(f"{scorer.spec} gives no posterior; use bayes, or bayes(samples=N)")
        self.names, self.views = sorted(classes), names(metric)
        self.scorers, self.snapshot = metric.scorers, snapshot
        self.members = tuple(tuple(classes[name]) for name in self.names)
        self.evidence = [e for scorer in self.scorers for e in evidence.of(scorer, self.members)]

    def divergences(self, given: Sequence[Example], without: Set[int] | None = None) -> Array:
        """`(evidence, q, classes)`. An item is left out of its class, along with those `without`."""
        without = without or {example.item.number for example in given if example.item}
        return np.array([own.divergences(given, without) for own in self.evidence])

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
            without, most = set(chosen), most - len(chosen)
            for start in range(0, len(chosen), size):
                batch = items.get(chosen[start : start + size])
                labelled = np.zeros((len(batch), len(self.names)), dtype=bool)
                for row, item in enumerate(batch):
                    labelled[row, columns[item.number]] = True
                given = self.snapshot.examples_of(batch)
                yield HeldOut(batch, labelled, self.divergences(given, without))
