"""Learning a view, and finding out on held-out images and subjects whether that helped."""

import logging
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from semblant import (
    Collection,
    CollectionSnapshot,
    LearnedView,
    Learner,
    Named,
    Registry,
    StoredView,
    check_name,
    in_full,
)
from semblant.utils import arrays
from semblant.utils.arguments import SEEDS, Specs, check_text, check_whole, texts_of
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError, blame, some
from semblant.utils.reports import Progress, Row, quiet
from semblant_studies import measures, statistics
from semblant_studies.evaluation.fit import Fit
from semblant_studies.learning import provenance
from semblant_studies.learning.report import LearnReport
from semblant_studies.spaces import Space, in_every_view, standardised_features
from semblant_studies.study import Study, study_of

_MOST_ITEMS = 5000
_FOLDS = 3
_FEWEST_HELD_OUT = 4
_UNSEEN = "held-out images"

log = logging.getLogger("semblant.studies")


def learn(
    collection: Collection,
    study: str | Study,
    name: str,
    *,
    views: Specs = (),
    learner: str = "metric",
    within: Named | None = None,
    where: str | None = None,
    seed: int = 0,
    replace: bool = False,
    validate: bool = True,
    progress: Progress = quiet,
) -> LearnReport:
    """Add the view `name`, which maps `views` to distances that follow a study's.

    To `validate` is to train three times more, for figures on held-out images and subjects.
    """
    check_text(learner, "the learner")
    check_whole(seed, "the seed", 0)
    study, built = study_of(collection, study), collection.registry.learners.build(learner)
    with collection.snapshot() as snapshot:
        _check_free(snapshot, name, replace=replace)
        study = study.with_images(snapshot.scope(within, where))
        metric = snapshot.metric(texts_of(views, "views"))
        study = study.with_images(study.numbers[in_every_view(metric.scorers, study.numbers)])
        if len(study.items) > _MOST_ITEMS:
            raise InputError(
                f"{study.name} has over {_MOST_ITEMS:,} images; narrow it with --within"
            )
        features, scaling = standardised_features(metric.scorers, study.numbers)
        before = Space.of_items(snapshot, metric, study.numbers).objects().distances
        sources = [scorer.stored for scorer in metric.scorers]
        if validate and (taught := provenance.learned_from(snapshot, sources, study)):
            log.warning(
                "%s already learned from these images, so none can be held out, and whether "
                "learning helped is unknown; for held-out figures, learn from views that did not",
                some(taught),
            )
            validate = False
        record = provenance.recorded(snapshot, study)

    trainer = _Trainer(built, study, features, before, collection.registry, seed)
    progress("Learning", 0, _FOLDS + 1)
    state, after = trainer.fit(study)
    figures, helped = [{"on": "training"} | _means([trainer.figures(study, after)])], None
    if validate:
        held_out, gains = trainer.cross_validate(study, progress)
        figures, helped = figures + held_out, _has_helped(held_out, gains)
    progress("Learning", _FOLDS + 1, _FOLDS + 1)
    with blame(built):
        maps = built.maps(state)

    spec, keys = in_full(learner, built), [source.key for source in sources]
    view = StoredView(-1, name, spec, [built.version], "learned", sources=keys, study=study.name)
    whole = LearnedView.state_of(state, scaling, [s.calibration for s in metric.scorers])
    collection.write(lambda snapshot: install(snapshot, view, {**whole, **record}, replace=replace))
    judged = study.judgements()
    pairs = tuple(judged.pairs.T)
    return LearnReport(
        name,
        spec,
        [source.name for source in sources],
        study.name,
        len(study.items),
        len(study.subjects),
        figures,
        helped,
        maps,
        {"people": judged.distances, "before": before[pairs], "after": after[pairs]},
        list(study.left_out),
    )


def _check_free(snapshot: CollectionSnapshot, name: str, *, replace: bool) -> None:
    """A learned view is people's work, and is overwritten only when that is asked for."""
    check_text(name, "the name")
    check_name(name)
    taken = next((view for view in snapshot.manifest.views if view.name == name), None)
    if taken and not (replace and taken.origin == "learned"):
        remedy = "give --replace, or" if taken.origin == "learned" else "so"
        raise InputError(f"there is a view called {name} already; {remedy} choose another name")
    if taken and any(taken.key in view.sources for view in snapshot.manifest.views):
        raise InputError(f"another view was learned from {name}; choose another name")


def install(
    snapshot: CollectionSnapshot, stored: StoredView, state: Arrays, *, replace: bool
) -> StoredView:
    """Store a learned view, and give it to every item that has its sources."""
    manifest = snapshot.manifest
    _check_free(snapshot, stored.name, replace=replace)
    old = [view for view in manifest.views if view.name == stored.name]
    if not set(stored.sources) <= {view.key for view in manifest.views if view not in old}:
        raise InputError(
            "a view that it was learned from is gone, or is itself; choose other views"
        )
    stored = snapshot.add_view(stored, state)
    for view in old:
        snapshot.remove_view(view)
    return stored


class _Trainer:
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
        self._clusterer = registry.clusterers.build(measures.DEFAULT_CLUSTERER)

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
            points = self._learner.points(state, self._features).astype(float)
            distances = np.array(self._learner.distances(state, points, points), dtype=float)
            arrays.check_numeric({"the distances": distances})
            return state, Space.symmetric(distances)

    def figures(self, part: Study, after: Array) -> Row:
        rows = np.ix_(*[self._rows_of(part)] * 2)
        both = {
            "before": self._score(part, self._before[rows]),
            "after": self._score(part, after[rows]),
        }
        return {f"{name}_{when}": both[when][name] for name in both["after"] for when in both}

    def cross_validate(self, study: Study, progress: Progress) -> tuple[list[Row], Array]:
        """The folds' mean figures, and each held-out image's gain in the leading one (jackknife)."""
        found: dict[str, list[Row]] = {}
        gains: list[float] = []
        for fold, (training, tests) in enumerate(_folds(study, self._seed), start=1):
            progress("Learning", fold, _FOLDS + 1)
            if len(training.judgements().pairs) < 3:
                continue
            after = self.fit(training)[1]
            for label, test in tests.items():
                if len(test.items) >= _FEWEST_HELD_OUT:
                    found.setdefault(label, []).append(self.figures(test, after))
                    gains += self._gains(test, after) if label == _UNSEEN else []
        return [{"on": label} | _means(rows) for label, rows in found.items()], np.array(gains)

    def _gains(self, part: Study, after: Array) -> list[float]:
        rows, fit = np.ix_(*[self._rows_of(part)] * 2), Fit(part)
        return [*fit.pseudo_values(after[rows]) - fit.pseudo_values(self._before[rows])]

    def _score(self, part: Study, distances: Array) -> Row:
        score = {}
        if self._groups:
            k = min(self._groups, max(2, len(distances) // 2))
            groups = measures.clustered(self._clusterer, distances, k, self._seed)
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


def _has_helped(figures: list[Row], gains: Array) -> bool | None:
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
