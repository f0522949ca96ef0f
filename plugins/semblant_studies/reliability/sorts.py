"""Agreement between sorts (Squire, section 3)."""

from functools import cached_property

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
        study, seed = self._study, self._seed
        consensus, clusterer = (
            Consensus(study),
            self._registry.clusterers.build(measures.DEFAULT_CLUSTERER),
        )
        order = np.random.default_rng(seed).permutation(len(study.items))
        everyone = consensus.tally(order, order) if len(order) <= 3000 else None
        values = np.full((2, len(study.subjects)), np.nan)
        for subject, own in enumerate(study.partitions[:, order]):
            held = np.flatnonzero(own >= 0)[:_CONSENSUS_ITEMS]
            if everyone is None:
                apart, seen = consensus.tally(order[held], order[held])
            else:
                apart, seen = (tally[held][:, held] for tally in everyone)
            shared = np.flatnonzero((seen > 1).sum(axis=1) > 1)
            if len(shared) > 2:
                apart, seen = apart[shared][:, shared], seen[shared][:, shared]
                groups = own[held][shared]
                k = max(2, len(np.unique(groups)))
                others = mean_of(apart - (groups[:, None] != groups), seen - 1)
                for side, distances in enumerate((others, mean_of(apart, seen))):
                    theirs = measures.clustered(clusterer, distances, k, seed)
                    [values[side, subject]] = Partitions.of(groups, theirs).measured(
                        self._evaluator
                    )
            self._progress("Comparing with the consensus", subject + 1, len(study.subjects))
        return values

    def p(self, random: np.random.Generator, shuffles: int) -> float | None:
        """Each subject's items are shuffled among that subject's groups, whose sizes are kept."""
        pairs = random.permutation(np.argwhere(np.triu(~np.isnan(self.matrix))))
        pairs = pairs[: max(20, _PERMUTED_CELLS // len(self._study.items))]
        subjects, ends = np.unique(pairs, return_inverse=True)
        shuffled = self._study.partitions[subjects]
        sorted_by = [(row, np.flatnonzero(row >= 0)) for row in shuffled]
        means = []
        for _ in range(shuffles):
            for row, held in sorted_by:
                row[held] = random.permutation(row[held])
            values = Partitions.of(*shuffled[ends.T]).measured(self._evaluator)
            means.append(measures.known_mean(values))
        return p_of(self.matrix[*pairs.T].mean(), np.array(means, dtype=float))
