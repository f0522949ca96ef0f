"""Agreement between answers to triplets: how often two of them are the same."""

from functools import cached_property

import numpy as np

from semblant.utils.arrays import Array
from semblant_studies.answers import Answers
from semblant_studies.consensus import mean_of
from semblant_studies.measures import or_none
from semblant_studies.reliability.panel import Panel, p_of
from semblant_studies.statistics import RESAMPLES
from semblant_studies.study import Study


class Choosers(Panel):
    """Against a consensus, the measure is the share of answers that are the majority's."""

    measure = "same"
    chance = 0.5

    def __init__(self, study: Study) -> None:
        self._answers = Answers.of(study)

    @cached_property
    def matrix(self) -> Array:
        answers = self._answers
        sides, ones = answers.table(answers.values), answers.table(np.ones(len(answers.by)))
        matrix: Array = (1 + mean_of((sides @ sides.T).toarray(), (ones @ ones.T).toarray())) / 2
        np.fill_diagonal(matrix, np.nan)
        return matrix

    @cached_property
    def with_consensus(self) -> Array:
        """On the questions that someone else answered too. A tie counts as half."""
        answers, sides = self._answers, self._answers.values
        shared = np.bincount(answers.to)[answers.to] > 1
        leads = np.bincount(answers.to, sides)[answers.to]
        with_majority = (1 + sides * np.sign(np.round([leads - sides, leads], 9))) / 2
        sums = np.array([np.bincount(answers.by, own * shared) for own in with_majority])
        return mean_of(sums, np.bincount(answers.by, shared))

    def p(self, random: np.random.Generator, shuffles: int) -> float | None:
        """Answers are reversed at random: together, if they are one subject's odd one out."""
        answers = self._answers
        shared = np.bincount(answers.to)[answers.to] > 1
        sides, to = answers.values[shared], answers.to[shared]
        asked = np.c_[answers.by[shared], np.sort(answers.questions[to])]
        trials = np.unique(asked, axis=0, return_inverse=True)[1]

        def agreement(signs: Array) -> float:
            return float((np.bincount(to, sides * signs[trials]) ** 2).sum())

        tosses = (random.choice([-1, 1], len(trials)) for _ in range(shuffles))
        return p_of(agreement(np.ones(len(trials))), np.array([*map(agreement, tosses)]))


class Voters(Choosers):
    """Counts of votes, with no subjects. Each vote on a question is taken for another person's."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        answers = self._answers
        shared = answers.weights >= 2
        self._votes, self._leads = (
            answers.weights[shared],
            (answers.values * answers.weights)[shared],
        )

    @cached_property
    def with_consensus(self) -> Array:
        votes, leads = self._votes, np.round(self._leads, 9)
        first, second = (votes + leads) / 2, (votes - leads) / 2
        with_others = first * (1 + np.sign(leads - 1)) + second * (1 - np.sign(leads + 1))
        sums = np.array([[with_others.sum() / 2], [np.maximum(first, second).sum()]])
        return mean_of(sums, votes.sum())

    def mean(self) -> float | None:
        return or_none(self._same(self._votes, self._leads))

    def compared(self) -> tuple[int, str]:
        return len(self._votes), "questions"

    def resampled_means(self, random: np.random.Generator) -> Array:
        count = len(self._votes)
        draws = (random.integers(count, size=count) for _ in range(RESAMPLES))
        return np.array([self._same(self._votes[draw], self._leads[draw]) for draw in draws])

    def p(self, random: np.random.Generator, shuffles: int) -> float | None:
        """Each vote is the toss of a coin."""
        votes = np.round(self._votes).astype(int)
        tosses = (2 * random.binomial(votes, 0.5) - votes for _ in range(shuffles))
        by_chance = np.array([self._same(votes, leads) for leads in tosses])
        return p_of(self._same(self._votes, self._leads), by_chance)

    @staticmethod
    def _same(votes: Array, leads: Array) -> float:
        """Among the pairs of votes on a question, the share that agree; a mean over questions."""
        same = (1 + (leads**2 - votes) / (votes * (votes - 1.0))) / 2
        return float(mean_of(same.sum(), np.array(len(same))))
