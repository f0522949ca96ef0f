"""Measures of one query's ranking, as trec_eval defines those that it has."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from semblant import Array, Between, Ranking, RankingEvaluator


@dataclass(frozen=True)
class _AtDepth(RankingEvaluator):
    k: Annotated[int, Between(1, 1e9)] = 10


class Precision(_AtDepth):
    """The share of the first k hits that are relevant."""

    def measure(self, ranking: Ranking) -> float:
        return _found(ranking, self.k) / self.k


class Recall(_AtDepth):
    """The share of the relevant items that are in the first k hits."""

    def measure(self, ranking: Ranking) -> float:
        return _found(ranking, self.k) / len(ranking.ideal)


class Ndcg(_AtDepth):
    """The discounted gain of the first k hits, as a share of the best possible."""

    def measure(self, ranking: Ranking) -> float:
        return _discounted(ranking.gains[: self.k]) / _discounted(ranking.ideal[: self.k])


class Judged(_AtDepth):
    """The share of the first k hits that anyone has judged. Where it is low, so is all else."""

    def measure(self, ranking: Ranking) -> float:
        return float(_judged(ranking)[: self.k].sum() / self.k)


class Bpref(RankingEvaluator):
    """Binary preference (Buckley and Voorhees, 2004), which passes over unjudged items."""

    def measure(self, ranking: Ranking) -> float:
        is_relevant, relevant = ranking.gains[_judged(ranking)] > 0, len(ranking.ideal)
        irrelevant = ranking.irrelevant or int((~is_relevant).sum())
        ahead = np.cumsum(~is_relevant)[is_relevant].clip(max=relevant)
        return float((1 - ahead / max(min(relevant, irrelevant), 1)).sum() / relevant)


class RPrecision(RankingEvaluator):
    """Precision at as many hits as there are relevant items."""

    def measure(self, ranking: Ranking) -> float:
        return _found(ranking, len(ranking.ideal)) / len(ranking.ideal)


class AveragePrecision(RankingEvaluator):
    """The mean of the precision at each relevant item, which is 0 for one that is not ranked."""

    def measure(self, ranking: Ranking) -> float:
        return float(_precisions(ranking).sum() / len(ranking.ideal))


@dataclass(frozen=True)
class RetrievalError(RankingEvaluator):
    """The probability of retrieval error, P(g(x) ≠ y): none of the first k hits is relevant."""

    k: Annotated[int, Between(1, 1e9)] = 1

    lower_is_better = True

    def measure(self, ranking: Ranking) -> float:
        return float(not _found(ranking, self.k))


@dataclass(frozen=True)
class PrecisionRecall(RankingEvaluator):
    """The best precision at or past each of `points` levels of recall, evenly spaced from 0 to 1."""

    points: Annotated[int, Between(2, 1001)] = 11

    def measure(self, ranking: Ranking) -> Array:
        precisions = np.zeros(len(ranking.ideal))
        found = _precisions(ranking)
        precisions[: len(found)] = found
        best_onwards = np.maximum.accumulate(precisions[::-1])[::-1]
        # In whole numbers, as 0.3 * 10 is not 3 in floating point.
        needed = -(-np.arange(self.points) * len(precisions) // (self.points - 1))
        return best_onwards.take(np.maximum(needed, 1) - 1)


def _judged(ranking: Ranking) -> Array:
    return np.full(len(ranking.gains), True) if ranking.unjudged is None else ~ranking.unjudged


def _found(ranking: Ranking, depth: int) -> int:
    return int(np.count_nonzero(ranking.gains[:depth]))


def _precisions(ranking: Ranking) -> Array:
    ranks = np.flatnonzero(ranking.gains) + 1
    return np.arange(1, len(ranks) + 1) / ranks


def _discounted(gains: Array) -> float:
    return float(gains @ (1 / np.log2(np.arange(len(gains)) + 2)))
