"""Equation 1: the posterior over classes, each of which pools its images into one model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant import Box, Collection, Images, Labels, Priors
from semblant.utils.arguments import Specs, check_whole, listed, texts_of
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, choices, some
from semblant.utils.names import folded
from semblant.utils.reports import Progress, Report, Row, quiet
from semblant_analysis.classification import calibration
from semblant_analysis.classification.models import ClassModels
from semblant_tables import complete_priors, read_priors


@dataclass(frozen=True)
class Posteriors(Report):
    """`probabilities[i, j]` is P(`classes[j]` | `queries[i]`)."""

    queries: list[str]
    classes: list[str]
    probabilities: Array
    k: int | None = None
    """How many classes `rows` gives for each query; None for all."""
    fits: Array | None = None
    """For each query, whether any class fits it. None if the posteriors are not calibrated."""

    @property
    def best(self) -> list[str]:
        """The most probable class of each query."""
        return [self.classes[column] for column in self.probabilities.argmax(axis=1)]

    def rows(self) -> list[Row]:
        return [
            {"query": query, "rank": rank, "class": self.classes[n], "posterior": float(row[n])}
            | ({} if self.fits is None else {"fits": bool(self.fits[place])})
            for place, (query, row) in enumerate(zip(self.queries, self.probabilities, strict=True))
            for rank, n in enumerate(np.argsort(-row, kind="stable")[: self.k], start=1)
        ]

    def tables(self) -> list[list[Row]]:
        return [[{name: row[name] for name in row if name != "fits"} for row in self.rows()]]

    def notes(self) -> list[str]:
        if self.fits is None:
            return ["These posteriors are not calibrated, and may be far too sure."]
        strangers = [query for query, fits in zip(self.queries, self.fits, strict=True) if not fits]
        note = (
            f"No class fits {some(strangers)}; the posterior only says which is the least unlike."
        )
        return [note] if strangers else []


def classify(
    collection: Collection,
    images: Images,
    *,
    region: Box | Sequence[Box | None] | None = None,
    labels: Labels | None = None,
    priors: Priors | None = None,
    views: Specs = (),
    criterion: str = "bayes",
    k: int | None = None,
    progress: Progress = quiet,
) -> Posteriors:
    """Each image's posterior over the classes: the folders, or those in `labels`.

    It is calibrated on held-out items, unless the criterion has settings, as `bayes(samples=5)` does.
    An image that is an item is left out of its class.
    """
    check_whole(k, "k")
    with collection.snapshot() as snapshot:
        metric = snapshot.metric(texts_of(views, "views"), criterion)
        examples = snapshot.examples(listed(images), region)
        metric.require_models(examples)
        models = ClassModels(snapshot, metric.scorers, labels)
        class_priors = _class_priors(models.names, priors)
        fitted = None if "(" in criterion else calibration.of(models)
        # Uncalibrated, the views are independent evidence, and a criterion's prior weight is 1 / N.
        samples = np.array([1 / scorer.criterion.prior_weight for scorer in models.scorers])
        rows, fits = (
            np.empty((len(examples), len(class_priors))),
            np.ones(len(examples), dtype=bool),
        )
        for n, example in enumerate(examples):
            divergences = models.divergences([example])
            if fitted:
                [rows[n]] = fitted.posteriors(divergences, class_priors)
                [fits[n]] = fitted.misfit(divergences) <= fitted.limit
            else:
                logs = -np.nansum(samples[:, None, None] * divergences, axis=0)
                [rows[n]] = calibration.normalised(logs, class_priors)
            if np.isnan(rows[n]).any():
                raise InputError(
                    f"no class with a prior has an image besides {example.name}; add some"
                )
            example.release()
            progress("Classifying", n + 1, len(examples))
    return Posteriors([e.name for e in examples], models.names, rows, k, fits if fitted else None)


def _class_priors(names: Sequence[str], priors: Priors | None) -> Array:
    columns = {folded(name): column for column, name in enumerate(names)}
    stated = np.full(len(names), np.nan)
    for name, prior in read_priors({} if priors is None else priors):
        if folded(name) not in columns:
            raise InputError(f"the prior for {name!r} names no class; {choices(name, names)}")
        if not np.isnan(stated[columns[folded(name)]]):
            raise InputError(f"the class {name!r} is given two priors; keep one")
        stated[columns[folded(name)]] = prior
    return complete_priors(stated)
