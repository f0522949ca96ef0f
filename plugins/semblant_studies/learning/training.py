"""Learning a view, and finding out on held-out images and subjects whether that helped."""

import dataclasses
import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from semblant.components.clusterer import DEFAULT_CLUSTERER, Objects
from semblant.components.learner import Learner
from semblant.plugins import settings, specs
from semblant.plugins.registry import Registry
from semblant.scoring.features import features_of
from semblant.scoring.metric import Metric
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import arrays
from semblant.utils.arguments import SEEDS, check_text, check_whole
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, blame, some
from semblant.utils.reports import Progress, Row
from semblant.views import filling
from semblant.views.learned import joined, transformed
from semblant_analysis.clustering import grouping
from semblant_analysis.clustering.spaces import ViewSpace, symmetric
from semblant_evaluation import by_study, statistics
from semblant_evaluation.fit import Fit
from semblant_studies import measures
from semblant_studies.learning import provenance
from semblant_studies.learning.report import LearnReport
from semblant_studies.study import Study

_FOLDS = 3
_FEWEST_HELD_OUT = 4
_UNSEEN = "held-out images"

log = logging.getLogger("semblant.studies")


@dataclass(frozen=True)
class Trained:
    """A view that is ready to be stored."""

    stored: StoredView
    state: Arrays
    report: LearnReport


def train(
    snapshot: CollectionSnapshot,
    metric: Metric,
    study: Study,
    name: str,
    *,
    spec: str,
    seed: int,
    validate: bool,
    progress: Progress,
) -> Trained:
    check_text(spec, "the learner")
    check_whole(seed, "the seed", 0)
    learner = snapshot.registry.learners.build(spec)
    views = [scorer.view_models for scorer in metric.scorers]
    study = by_study.with_images(study)
    study = by_study.with_images(study, study.numbers[features_of(views, study.numbers)[0]])
    if len(study.items) > grouping.MAX_SQUARE:
        raise InputError(
            f"{study.name} has over {grouping.MAX_SQUARE:,} images; narrow it with --within"
        )
    _, scaling, features = features_of(views, study.numbers)
    before = ViewSpace(snapshot, metric, study.numbers).objects(np.arange(len(features))).distances
    trial = _Trial(learner, study, features, before, snapshot.registry, seed)
    sources = [view_models.stored for view_models in views]
    if validate and (taught := provenance.learned_from(snapshot, sources, study)):
        log.warning(
            "%s already learned from these images, so none can be held out, and whether learning "
            "helped is unknown; for held-out figures, learn from views that did not",
            some(taught),
        )
        validate = False

    progress("Learning", 0, _FOLDS + 1)
    state, after = trial.fit(study)
    found = {"training": [trial.figures(study, after)]}
    gains: list[float] = []
    for fold, (training, tests) in enumerate(_folds(study, seed) if validate else (), start=1):
        progress("Learning", fold, _FOLDS + 1)
        if len(training.judgements().pairs) > 2:
            distances = trial.fit(training)[1]
            for label, test in tests.items():
                if len(test.items) >= _FEWEST_HELD_OUT:
                    found.setdefault(label, []).append(trial.figures(test, distances))
                    gains += trial.gains(test, distances) if label == _UNSEEN else []
    progress("Learning", _FOLDS + 1, _FOLDS + 1)
    figures = [{"on": label} | _means(rows) for label, rows in found.items()]

    full = settings.in_full(spec, learner)
    judged = study.judgements()
    pairs = {
        "people": judged.distances,
        "before": before[*judged.pairs.T],
        "after": after[*judged.pairs.T],
    }
    names, size = [source.name for source in sources], (len(study.items), len(study.subjects))
    with blame(learner):
        report = LearnReport(
            name,
            full,
            names,
            study.name,
            *size,
            figures,
            _verdict(figures, np.array(gains)) if validate else None,
            learner.maps(state),
            pairs,
            list(study.left_out),
        )
    calibrations = {f"source-{n}": view_models.calibration for n, view_models in enumerate(views)}
    keys = [source.key for source in sources]
    stored = StoredView(
        -1, name, full, [learner.version], "learned", sources=keys, study=study.name
    )
    whole = joined({"learner": state, "scaling": scaling, **calibrations})
    return Trained(stored, {**whole, **provenance.recorded(snapshot, study)}, report)


def check_free(snapshot: StoreSnapshot, name: str, *, replace: bool) -> None:
    """A learned view is people's work, and is overwritten only when that is asked for."""
    check_text(name, "the name")
    specs.check_name(name)
    taken = next((view for view in snapshot.manifest.views if view.name == name), None)
    if taken and not (replace and taken.origin == "learned"):
        remedy = "give --replace, or" if taken.origin == "learned" else "so"
        raise InputError(f"there is a view called {name} already; {remedy} choose another name")
    if taken and any(taken.key in view.sources for view in snapshot.manifest.views):
        raise InputError(f"another view was learned from {name}; choose another name")


def install(
    snapshot: StoreSnapshot, stored: StoredView, state: Arrays, registry: Registry, *, replace: bool
) -> StoredView:
    """Store a learned view, and give it to every item that has its sources."""
    manifest = snapshot.manifest
    check_free(snapshot, stored.name, replace=replace)
    old = [view for view in manifest.views if view.name == stored.name]
    if not set(stored.sources) <= {view.key for view in manifest.views if view not in old}:
        raise InputError(
            "a view that it was learned from is gone, or is itself; choose other views"
        )
    stored = dataclasses.replace(stored, key=manifest.new_key())
    manifest.views.append(stored)
    for view in old:
        snapshot.remove_view(view)
    snapshot.put_state(stored, state)
    filling.fill(snapshot, stored, registry)
    return stored


class _Trial:
    """Fits on a part of a study, and scores distances on another."""

    def __init__(
        self,
        learner: Learner,
        study: Study,
        features: Array,
        before: Array,
        registry: Registry,
        seed: int,
    ) -> None:
        self._learner, self._features, self._before, self._seed = learner, features, before, seed
        self._rows = {item: row for row, item in enumerate(study.items)}
        self._groups = study.usual_groups if study.kind == "sorts" else 0
        self._kappa = measures.evaluator("kappa", registry)
        self._clusterer = registry.clusterers.build(DEFAULT_CLUSTERER)

    def fit(self, part: Study) -> tuple[Arrays, Array]:
        """The state, and the distances that it gives between all the study's items."""
        judgements = part.judgements()
        if len(judgements.pairs) < 3:
            raise InputError(
                f"{part.name} compares fewer than 3 pairs of images; import more of it"
            )
        # Switching between NumPy's and SciPy's thread pools makes small products four times slower.
        with blame(self._learner), threadpool_limits(1):
            state = self._learner.fit(
                self._features[self._rows_of(part)], judgements, self._seed % SEEDS
            )
            arrays.check_numeric(state)
            state = {name: np.asarray(array) for name, array in state.items()}
            points = transformed(self._learner, state, self._features).astype(float)
            distances = np.array(self._learner.distances(state, points, points), dtype=float)
            arrays.check_numeric({"the distances": distances})
            return state, symmetric(distances)

    def figures(self, part: Study, after: Array) -> Row:
        rows = np.ix_(*[self._rows_of(part)] * 2)
        both = {
            "before": self._score(part, self._before[rows]),
            "after": self._score(part, after[rows]),
        }
        return {f"{name}_{when}": both[when][name] for name in both["after"] for when in both}

    def gains(self, part: Study, after: Array) -> list[float]:
        """In the leading figure, as a pseudo-value for each item."""
        rows, fit = np.ix_(*[self._rows_of(part)] * 2), Fit(part)
        return [*fit.pseudo_values(after[rows]) - fit.pseudo_values(self._before[rows])]

    def _score(self, part: Study, distances: Array) -> Row:
        score = {}
        if self._groups:
            objects = Objects(len(distances), distances.copy, distances.copy)
            k = min(self._groups, max(2, len(distances) // 2))
            groups, _ = grouping.grouped(self._clusterer, objects, k, self._seed)
            score["kappa"] = measures.known_mean(
                measures.with_each(self._kappa, groups, part.partitions)
            )
        return score | Fit(part).figures(distances)

    def _rows_of(self, part: Study) -> Array:
        return np.array([self._rows[item] for item in part.items])


def _folds(study: Study, seed: int) -> Iterator[tuple[Study, dict[str, Study]]]:
    """Each fold holds out a share of the images and, if there are enough, of the subjects."""
    random = np.random.default_rng(seed)
    items = (random.permutation(len(study.items)) % _FOLDS)[study.about]
    subjects = (random.permutation(len(study.subjects)) % _FOLDS)[study.by]
    for fold in range(_FOLDS):
        seen, unseen = (items != fold).all(axis=1), (items == fold).all(axis=1)
        strangers = (subjects == fold) & (len(study.subjects) >= _FOLDS)
        tests = {
            _UNSEEN: unseen & ~strangers,
            "held-out subjects": seen & strangers,
            "held-out images and subjects": unseen & strangers,
        }
        if (training := seen & ~strangers).any():
            yield (
                study.keeping(training),
                {label: study.keeping(kept) for label, kept in tests.items()},
            )


def _means(rows: list[Row]) -> Row:
    return {
        name: measures.known_mean(np.array([row[name] for row in rows], dtype=float))
        for name in rows[0]
    }


def _verdict(figures: list[Row], gains: Array) -> bool | None:
    """By held-out images, which is what a search meets, and not by kappa, which is noisy there."""
    row = next((row for row in figures if row["on"] == _UNSEEN), {})
    measure = "accuracy" if "accuracy_after" in row else "r"
    before, after = row.get(f"{measure}_before"), row.get(f"{measure}_after")
    if before is None or after is None:
        log.warning(
            "too few images to hold any out, so whether learning helped is unknown; sort more"
        )
        return None
    if after <= before:
        log.warning(
            "learning did not help: on held-out images, %s went from %.3f to %.3f; "
            "try more images, other views or another learner",
            *(measure, before, after),
        )
        return False
    if (statistics.t_interval(gains[~np.isnan(gains)])[0] or 0) <= 0:
        log.warning(
            "on held-out images, %s went from %.3f to %.3f, which may be chance, so whether "
            "learning helped is unknown; have more images judged",
            *(measure, before, after),
        )
        return None
    return True
