"""Equation 1: the posterior over classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semblant import Box, Collection, Images, Labels, Priors
from semblant.utils.arguments import Specs, check_whole, listed
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, choices, some
from semblant.utils.names import folded
from semblant.utils.reports import Progress, Report, Row, quiet, views_note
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
    views: Sequence[str] = ()
    """The names of those that were used."""

    @property
    def best(self) -> list[str]:
        """The most probable class of each query."""
        return [self.classes[column] for column in self.probabilities.argmax(axis=1)]

    def rows(self) -> list[Row]:
        return [
            {"query": query, "rank": rank, "class": self.classes[n], "posterior": float(row[n])}
            | ({} if self.fits is None else {"fits": bool(self.fits[place])})
            | {"views": [*self.views]}
            for place, (query, row) in enumerate(zip(self.queries, self.probabilities, strict=True))
            for rank, n in enumerate(np.argsort(-row, kind="stable")[: self.k], start=1)
        ]

    def tables(self) -> list[list[Row]]:
        noted = "fits", "views"
        return [[{name: row[name] for name in row if name not in noted} for row in self.rows()]]

    def notes(self) -> list[str]:
        if self.fits is None:
            return [
                "These posteriors are not calibrated, and may be far too sure.",
                views_note(self.views),
            ]
        strangers = [query for query, fits in zip(self.queries, self.fits, strict=True) if not fits]
        unfit = (
            f"No class fits {some(strangers)}; the posterior only says which is the least unlike."
        )
        return [unfit] * bool(strangers) + [views_note(self.views)]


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
        examples = snapshot.examples(listed(images), region)
        models = ClassModels(snapshot, labels, views, criterion, examples)
        class_priors = _class_priors(models.names, priors)
        fitted = None if "(" in criterion else calibration.of(models)
        # Uncalibrated, the views are independent evidence.
        samples = np.array([evidence.samples for evidence in models.evidence])
        rows = np.empty((len(examples), len(class_priors)))
        fits = np.ones(len(examples), dtype=bool)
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
    queries = [example.name for example in examples]
    return Posteriors(queries, models.names, rows, k, fits if fitted else None, models.views)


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
