"""How closely a matrix of distances follows a study's judgements."""

import numpy as np
import scipy

from semblant.utils.arrays import Array
from semblant.utils.reports import Row
from semblant_studies.answers import Answers
from semblant_studies.consensus import mean_of
from semblant_studies.measures import correlation, known_mean, or_none, terms_of
from semblant_studies.study import Study


class Fit:
    def __init__(self, study: Study) -> None:
        self._study, self._judgements = study, study.judgements()
        self._majorities = _majorities(study) if study.kind == "triplets" else None

    def figures(self, distances: Array) -> Row:
        """The first is the leading one: for triplets the share that are obeyed, or else r."""
        figures: Row = {}
        if self._majorities is not None:
            obeyed = _obeyed(self._study.about, distances)
            figures["accuracy"] = float(np.average(obeyed, weights=self._study.weights))
            figures["majority"] = known_mean(_obeyed(self._majorities, distances))
        both = np.array([distances[*self._judgements.pairs.T], self._judgements.distances])
        both = both[:, np.isfinite(both[0])]
        for name, values in (("r", both), ("spearman", scipy.stats.rankdata(both, axis=1))):
            figures[name] = or_none(float(correlation(terms_of(*values).sum(axis=1))))
        return figures

    def pseudo_values(self, distances: Array) -> Array:
        """The leading figure's jackknife over items, since judgements that share one are related.

        Their mean is the figure, and their standard error is its own.
        """
        count = len(self._study.items)
        if self._majorities is None:
            about = self._judgements.pairs
            terms = terms_of(distances[*about.T], self._judgements.distances)
        else:
            about, weights = self._study.about, self._study.weights
            terms = np.array([_obeyed(about, distances) * weights, weights])
        own = [sum(np.bincount(side, term, count) for side in about.T) for term in terms]
        sums = terms.sum(axis=1, keepdims=True) - np.c_[np.zeros(len(terms)), own]
        whole, *others = correlation(sums) if self._majorities is None else mean_of(*sums)
        return np.asarray(whole + (count - 1) * (np.mean(others) - np.array(others)))


def _majorities(study: Study) -> Array:
    """Each question whose votes are not tied, as the triplet that most gave."""
    answers = Answers.of(study)
    leads = np.round(np.bincount(answers.to, answers.values * answers.weights), 9)
    asked = answers.questions
    return np.asarray(np.where(leads[:, None] > 0, asked, asked[:, [0, 2, 1]])[leads != 0])


def _obeyed(triplets: Array, distances: Array) -> Array:
    near, far = (distances[triplets[:, 0], triplets[:, n]] for n in (1, 2))
    return np.asarray((near < far) + (near == far) / 2)
