"""The rules for both kinds of evaluator."""

import numpy as np

from semblant import (
    Evaluator,
    PartitionEvaluator,
    Partitions,
    Ranking,
    RankingEvaluator,
)
from semblant.utils.arrays import Array
from semblant_testing.rules import (
    ROUNDING,
    read_only,
    require,
    require_blockwise,
    require_repeatable,
    require_same,
    require_shape,
    rule,
)
from semblant_testing.trial import Trial

_RANKINGS = {
    "a mixed ranking": ([0, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 1], [1, 1, 1, 1]),
    "graded gains": ([1, 0, 3, 2, 0], [3, 2, 1]),
    "a perfect ranking": ([1, 1, 0, 0], [1, 1]),
    "a ranking with no relevant hit": ([0, 0, 0], [1, 1]),
    "a ranking with only relevant hits": ([1, 1, 1], [1, 1, 1]),
    "a ranking of one hit": ([1], [1]),
}
_PARTITIONS = {
    "two sorts": ([0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 1, 1, 2, 2, 0]),
    "equal sorts": ([0, 0, 1, 1, 1, 2, 2, 2], [0, 0, 1, 1, 1, 2, 2, 2]),
    "partial sorts": ([0, 0, -1, 1, 1, 1, 3, 3], [2, 2, 0, 0, -1, 1, 1, 1]),
    "one group": ([0] * 8, [0] * 8),
    "a group for each item": (range(8), range(8)),
    "sorts that share one item": ([0, 0, 1, 1, -1, -1, -1, -1], [-1, -1, -1, 0, 0, 1, 1, 1]),
}
_DEFINED = 3


def check(trial: Trial[Evaluator]) -> None:
    evaluator = trial.component
    with rule("an evaluator is of one kind", "subclass RankingEvaluator or PartitionEvaluator"):
        require(isinstance(evaluator, RankingEvaluator | PartitionEvaluator), "it is neither")
    if isinstance(evaluator, RankingEvaluator):
        _check_rankings(evaluator)
    if isinstance(evaluator, PartitionEvaluator):
        _check_partitions(evaluator)
        if evaluator.baseline is not None:
            _check_partitions(evaluator.baseline)


def _check_rankings(evaluator: RankingEvaluator) -> None:
    rankings = {
        name: Ranking(read_only(np.array(gains, float)), read_only(np.array(ideal, float)))
        for name, (gains, ideal) in _RANKINGS.items()
    }
    values = []
    for name, ranking in rankings.items():
        with rule("any ranking gives a finite value", "guard divisions", on=name):
            values.append(np.asarray(evaluator.measure(ranking), dtype=float))
            require(np.isfinite(values[-1]).all(), "it gave NaN or infinity")
        with rule("values are numbers, or curves of one length", "interpolate a curve", on=name):
            require_shape(values[-1], values[0].shape[:1])
    require_repeatable(lambda: [evaluator.measure(ranking) for ranking in rankings.values()])


def _check_partitions(evaluator: PartitionEvaluator) -> None:
    def values(first: Array, second: Array) -> Array:
        both = Partitions.of(first, second)
        both.first, both.second = read_only(both.first), read_only(both.second)
        return both.measured(evaluator)

    first, second = np.array([[*map(list, pair)] for pair in _PARTITIONS.values()]).swapaxes(0, 1)
    for row, name in enumerate(_PARTITIONS):
        with rule("any partitions give a number, or NaN if undefined", "guard divisions", on=name):
            [value] = values(first[row], second[row])
            require(row >= _DEFINED or not np.isnan(value), "it gave NaN")
    require_repeatable(lambda: values(first, second))
    expected = values(first, second)
    require_blockwise(lambda r: values(first[r], second[r]), expected, "measure each row by itself")
    with rule("groups' numbers mean nothing", "compare which items are together"):
        require_same(values(np.where(first < 0, -1, 20 - 2 * first), second), expected, ROUNDING)
    with rule("an unsorted item, marked -1, counts for nothing", "leave those out"):
        padded = (np.pad(side, ((0, 0), (2, 0)), constant_values=-1) for side in (first, second))
        require_same(values(*padded), expected, ROUNDING)
    with rule("`measure` and `measure_all` agree", "write only one of them"):
        require_same(evaluator.measure(first[0], second[0]), expected[0], ROUNDING)
