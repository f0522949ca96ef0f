import numpy as np

from semblant import Array, PartitionEvaluator, Ranking, RankingEvaluator


class ReciprocalRank(RankingEvaluator):
    """One over the rank of the first relevant hit, or 0 if there is none."""

    def measure(self, ranking: Ranking) -> float:
        relevant = np.flatnonzero(ranking.gains)
        return 1 / (int(relevant[0]) + 1) if relevant.size else 0.0


class Jaccard(PartitionEvaluator):
    """Of the pairs that either partition puts together, the share that both do."""

    def measure(self, first: Array, second: Array) -> float:
        ours, theirs = (np.triu(groups[:, None] == groups, 1) for groups in (first, second))
        either = (ours | theirs).sum()
        return float((ours & theirs).sum() / either) if either else np.nan
