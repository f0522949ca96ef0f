"""Equation 2 for two models, and the Bhattacharyya bound on it (section 3.1)."""

import dataclasses
import os
from dataclasses import dataclass

import numpy as np

from semblant import (
    Collection,
    CollectionSnapshot,
    Example,
    ImageLike,
    Labels,
    Queries,
    Registry,
    View,
)
from semblant.utils import arrays
from semblant.utils.arguments import Specs, texts_of
from semblant.utils.arrays import Arrays
from semblant.utils.errors import InputError, SpecError, blame
from semblant.utils.names import composed, existing, may_be_path
from semblant.utils.reports import Report, Row
from semblant_analysis.classification.evidence import pooled
from semblant_tables import classes_of_items

_DRAWS = 1 << 15


@dataclass(frozen=True)
class BayesError:
    """How often the best classifier mistakes one sample of a model for one of the other."""

    view: str
    error: float
    """By Monte Carlo, with a standard error of at most 0.001."""
    bound: float


class BayesErrors(list[BayesError], Report):
    """One for each view."""

    def rows(self) -> list[Row]:
        return [dataclasses.asdict(found) for found in self]


def bayes_error(
    collection: Collection,
    first: ImageLike,
    second: ImageLike,
    *,
    views: Specs = (),
    labels: Labels | None = None,
    prior: float = 0.5,
) -> BayesErrors:
    """How far two images or classes can be told apart in each view. `prior` is the first's.

    A class is given by its name or its folder.
    """
    with collection.snapshot() as snapshot:
        named = [os.fspath(side) for side in (first, second) if isinstance(side, str | os.PathLike)]
        found = classes_of_items(snapshot, labels) if named else {}
        classes = {_key(name): numbers for name, numbers in found.items()}
        if labels is not None and classes.keys().isdisjoint(map(_key, named)):
            raise InputError(
                "neither of the two is a class of the labels; name one, or leave them out"
            )
        sides = [_members(snapshot, s, classes) or _image(snapshot, s) for s in (first, second)]
        errors = BayesErrors()
        for scorer in map(
            snapshot.scorer, snapshot.views(texts_of(views, "views"), _has_likelihood)
        ):
            both = [
                pooled(scorer, s) if isinstance(s, list) else scorer.statistics([s])[1]
                for s in sides
            ]
            if len(held := [statistics for statistics in both if statistics]) < 2:
                raise InputError(
                    f"one of the two has no model in {scorer.stored.name}; use another view"
                )
            models = scorer.models(arrays.concatenate(held))
            errors.append(
                _of_models(scorer.view, models, scorer.calibration, prior, snapshot.registry)
            )
    return errors


def _key(name: str) -> str:
    """A class may be written with a final slash, which tells it from an item's id."""
    return composed(name).removesuffix("/")


def _members(
    snapshot: CollectionSnapshot, side: ImageLike, classes: dict[str, list[int]]
) -> list[int]:
    """The items of the class that `side` names. There are none if it is an image."""
    if not (isinstance(side, str | os.PathLike) and may_be_path(side)):
        return []
    if os.path.isfile(existing(side) or ""):
        return []
    found = classes.get(_key(os.fspath(side))) or snapshot.in_folder(side)
    if found and isinstance(side, str) and snapshot.items.with_id(side) is not None:
        raise InputError(
            f"{side} is both a class and a picture's id; "
            f"write {side}/ for the class, and id:{side} for the picture"
        )
    return found


def _image(snapshot: CollectionSnapshot, side: ImageLike) -> Example:
    first, *rest = snapshot.examples([side])
    if rest:
        raise InputError(f"{side!s} is a folder of images that are not items; index it first")
    return first


def _has_likelihood(view: View) -> bool:
    return view.density.can("log_density") and view.density.can("draw")


def _of_models(
    view: View, models: Arrays, calibration: Arrays, prior: float, registry: Registry
) -> BayesError:
    """For a block of two models, of which the first has the probability `prior`."""
    density = view.density
    if not _has_likelihood(view):
        raise SpecError(f"{view.name} has no likelihood, and so no Bayes error; use another view")
    if not 0 < prior < 1:
        raise InputError(f"a prior of {prior} leaves nothing to decide; give one between 0 and 1")
    priors, random = np.array([prior, 1 - prior]), np.random.default_rng(0)
    with blame(density):
        draws = [density.draw(arrays.row(models, n), _DRAWS, random) for n in range(2)]
        joint = np.array([density.log_density(models, x) for x in draws]) + np.log(priors)[:, None]
    # Indexed by the model drawn from, the model that might be blamed, and the draw.
    posterior = np.exp(joint - np.logaddexp(joint[:, :1], joint[:, 1:]))
    error = priors @ posterior.min(axis=1).mean(axis=1)
    bound = priors @ np.sqrt(posterior.prod(axis=1)).mean(axis=1)
    own = (e for e in registry.criteria if e.family == view.family and e.load().bounds_error)
    if entry := next(own, None):
        closed_form = view.criterion(entry.name, registry)
        queries = Queries(2, density, calibration, lambda: models, draws.__getitem__)
        with blame(closed_form):
            block = closed_form.prepare(models, calibration)
            distance = closed_form.score(closed_form.encode(queries), block)[0, 1]
        bound = np.sqrt(priors.prod()) * np.exp(-distance)
    return BayesError(view.name, float(min(error, bound)), float(bound))
