"""Agreement between sorts (Squire, section 3)."""

from functools import cached_property, lru_cache

import numpy as np

from semblant import Partitions, Registry
from semblant.utils.arrays import Array
from semblant.utils.reports import Progress
from semblant_studies import measures
from semblant_studies.consensus import Consensus, mean_of
from semblant_studies.reliability.panel import Panel, p_of
from semblant_studies.study import Study

# A large study is tested on a sample of its pairs, and a subject on a sample of their items.
_PERMUTED_CELLS = 100_000
_CONSENSUS_ITEMS = 400


class Sorters(Panel):
    def __init__(
        self, study: Study, measure: str, registry: Registry, seed: int, progress: Progress
    ) -> None:
        self.measure, self._evaluator = measure, measures.evaluator(measure, registry)
        self._study, self._registry, self._seed, self._progress = study, registry, seed, progress

    @cached_property
    def matrices(self) -> Array:
        """S, its expected value, and the measure."""
        s, expected = (measures.evaluator(name, self._registry) for name in ("s", "expected-s"))
        evaluators = [s, self._evaluator.baseline or expected, self._evaluator]
        return measures.pairwise(evaluators, self._study.partitions, self._progress)

    @property
    def matrix(self) -> Array:
        return np.asarray(self.matrices[-1])

    @cached_property
    def with_consensus(self) -> Array:
        """The consensus on a subject's items is cut into as many groups as that subject made."""
        study, consensus = self._study, Consensus(self._study)
        clusterer = self._registry.clusterers.build(measures.DEFAULT_CLUSTERER)
        order = np.random.default_rng(self._seed).permutation(len(study.items))
        everyone = consensus.tally(order, order) if len(order) <= 3000 else None

        # Subjects who sorted the same items share these two.
        @lru_cache(maxsize=1)
        def tallies(held: tuple[int, ...]) -> tuple[Array, Array, Array]:
            """Those of the items that someone else has sorted too, and their tally."""
            items = np.array(held, dtype=int)
            if everyone is None:
                apart, seen = consensus.tally(order[items], order[items])
            else:
                apart, seen = (tally[items].take(items, axis=1) for tally in everyone)
            if not (shared := (seen > 1).sum(axis=1) > 1).all():
                items, apart, seen = (
                    items[shared],
                    apart[shared][:, shared],
                    seen[shared][:, shared],
                )
            return items, apart, seen

        @lru_cache(maxsize=64)
        def of_everyone(held: tuple[int, ...], k: int) -> Array:
            return measures.clustered(clusterer, mean_of(*tallies(held)[1:]), k, self._seed)

        values = np.full((2, len(study.subjects)), np.nan)
        for subject, own in enumerate(study.partitions[:, order]):
            held = tuple(np.flatnonzero(own >= 0)[:_CONSENSUS_ITEMS].tolist())
            items, apart, seen = tallies(held)
            if len(groups := own[items]) > 2:
                k = max(2, len(np.unique(groups)))
                others = mean_of(apart - (groups[:, None] != groups), seen - 1)
                theirs = measures.clustered(clusterer, others, k, self._seed), of_everyone(held, k)
                values[:, subject] = measures.with_each(self._evaluator, groups, np.array(theirs))
            self._progress("Comparing with the consensus", subject + 1, len(study.subjects))
        return values

    def p(self, random: np.random.Generator, shuffles: int) -> float | None:
        """Each subject's items are shuffled among that subject's groups, whose sizes are kept."""
        pairs = random.permutation(np.argwhere(np.triu(~np.isnan(self.matrix))))
        pairs = pairs[: max(20, _PERMUTED_CELLS // len(self._study.items))]
        subjects, ends = np.unique(pairs, return_inverse=True)
        held = (partitions := self._study.partitions[subjects]) >= 0
        # All the sorts end to end, then a -1 for what is unsorted. NumPy shuffles `intp` fastest.
        groups = np.append(partitions[held], -1).astype(np.intp)
        sorts = np.split(groups, held.sum(axis=1).cumsum())[:-1]
        places = np.where(held, held.cumsum().reshape(held.shape) - 1, -1)[ends.T]
        means = []
        for _ in range(shuffles):
            for sort in sorts:
                random.shuffle(sort)
            values = Partitions(*groups.astype(np.int32).take(places)).measured(self._evaluator)
            means.append(measures.known_mean(values))
        return p_of(self.matrix[*pairs.T].mean(), np.array(means, dtype=float))
