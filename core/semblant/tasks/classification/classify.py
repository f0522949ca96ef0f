"""Equation 1: the posterior over classes, each of which pools its images into one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from semblant.base import arrays
from semblant.base.arguments import check_whole
from semblant.base.arrays import Array, Arrays
from semblant.base.errors import InputError, SpecError, choices
from semblant.base.names import folded
from semblant.base.reports import Progress, Report, Row
from semblant.index.examples import Example
from semblant.index.scorer import Scorer
from semblant.search.priors import Priors, completed, read_priors
from semblant.tasks.classification.pooling import pooled


@dataclass(frozen=True)
class Posteriors(Report):
    """`probabilities[i, j]` is P(`classes[j]` | `queries[i]`)."""

    queries: list[str]
    classes: list[str]
    probabilities: Array
    k: int | None = None
    """How many classes `rows` gives for each query; None for all."""

    @property
    def best(self) -> list[str]:
        """The most probable class of each query."""
        return [self.classes[column] for column in self.probabilities.argmax(axis=1)]

    def rows(self) -> list[Row]:
        return [
            {"query": query, "rank": rank, "class": self.classes[n], "posterior": float(row[n])}
            for query, row in zip(self.queries, self.probabilities, strict=True)
            for rank, n in enumerate(np.argsort(-row, kind="stable")[: self.k], start=1)
        ]


def classify(
    scorers: Sequence[Scorer],
    examples: Sequence[Example],
    classes: Mapping[str, list[int]],
    *,
    priors: Priors | None,
    k: int | None,
    progress: Progress,
) -> Posteriors:
    """An example that is an item is left out of its class. Views count as independent evidence."""
    check_whole(k, "k")
    if len(classes) < 2:
        raise InputError(
            "classifying needs two classes or more; put the images in subfolders, or give --labels"
        )
    names = sorted(classes)
    views = [_ClassModels(scorer, [classes[name] for name in names]) for scorer in scorers]
    with np.errstate(divide="ignore"):
        evidence = np.tile(np.log(_class_priors(names, priors)), (len(examples), 1))
    for done, (example, row) in enumerate(zip(examples, evidence, strict=True), start=1):
        row += sum(view.log_likelihoods(example) for view in views if view.describes(example))
        if not np.isfinite(row.max()):
            raise InputError(f"no class with a prior has an image besides {example.name}; add some")
        example.release()
        progress("Classifying", done, len(examples))
    odds = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return Posteriors([e.name for e in examples], names, odds / odds.sum(axis=1, keepdims=True), k)


class _ClassModels:
    def __init__(self, scorer: Scorer, members: Sequence[list[int]]) -> None:
        if not scorer.criterion.prior_weight:
            raise SpecError(f"{scorer.spec} gives no posterior; use bayes, or bayes(samples=N)")
        self.describes = scorer.modeller.can_describe
        self._scorer = scorer
        self._members = members
        self._pools = [pooled(scorer, numbers) for numbers in members]

    def log_likelihoods(self, example: Example) -> Array:
        own = example.item.number if example.item else None
        pools: list[Arrays | None] = [
            pooled(self._scorer, [n for n in numbers if n != own]) if own in numbers else pool
            for numbers, pool in zip(self._members, self._pools, strict=True)
        ]
        logs = np.full(len(pools), -np.inf)
        if present := [pool for pool in pools if pool]:
            columns = np.flatnonzero([pool is not None for pool in pools])
            prepared = columns, self._scorer.prepare(arrays.concatenate(present))
            # The distance is minus the mean log-likelihood, and the weight is 1 / N.
            distances = self._scorer.scoring([example])(prepared)[0]
            logs[columns] = -distances / self._scorer.criterion.prior_weight
        return logs


def _class_priors(names: Sequence[str], priors: Priors | None) -> Array:
    columns = {folded(name): column for column, name in enumerate(names)}
    stated = np.full(len(names), np.nan)
    for name, prior in read_priors({} if priors is None else priors):
        if folded(name) not in columns:
            raise InputError(f"the prior for {name!r} names no class; {choices(name, names)}")
        if not np.isnan(stated[columns[folded(name)]]):
            raise InputError(f"the class {name!r} is given two priors; keep one")
        stated[columns[folded(name)]] = prior
    return completed(stated)
