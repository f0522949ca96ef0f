"""What it adds to a collection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semblant import Collection
from semblant.utils.arguments import (
    PathLike,
    Specs,
    texts_of,
)
from semblant.utils.reports import Progress, quiet
from semblant.views import selection

if TYPE_CHECKING:
    from semblant.storage.scope import Named
    from semblant_studies.learning.exchange import ImportedView
    from semblant_studies.learning.explaining import Explanation
    from semblant_studies.learning.report import LearnReport
    from semblant_studies.studies import Studies
    from semblant_studies.study import Study


def studies(collection: Collection) -> Studies:
    from semblant_studies.studies import Studies

    return Studies(collection._workspace)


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
    from semblant_evaluation import by_study
    from semblant_studies import persistence
    from semblant_studies.learning import training

    with collection.snapshot() as snapshot:
        training.check_free(snapshot, name, replace=replace)
        shown = by_study.with_images(
            persistence.given(snapshot, study), snapshot.scope(within, where)
        )
        metric = snapshot.metric(texts_of(views, "views"))
        trained = training.train(
            snapshot,
            metric,
            shown,
            name,
            spec=learner,
            seed=seed,
            validate=validate,
            progress=progress,
        )
    collection.write(
        lambda c: training.install(
            c, trained.stored, trained.state, collection.registry, replace=replace
        )
    )
    return trained.report


def explain_view(
    collection: Collection, name: str, *, axes: int = 3, k: int = 6, seed: int = 0
) -> Explanation:
    """A learned view's shares of its sources, and the `k` items at each end of its main `axes`."""
    from semblant_studies.learning import explaining

    with collection.snapshot() as snapshot:
        return explaining.explain(snapshot, name, axes=axes, k=k, seed=seed)


def export_view(collection: Collection, name: str, path: PathLike) -> None:
    """Write a learned view to a file. It holds no image and no judgement."""
    from semblant_studies.learning import exchange

    with collection.snapshot() as snapshot:
        exchange.export(
            snapshot, selection.require(name, snapshot.manifest, collection.registry), path
        )


def import_view(
    collection: Collection, path: PathLike, name: str | None = None, *, replace: bool = False
) -> ImportedView:
    """Add a learned view from a file. Any views that it needs are filled by the next `index`."""
    from semblant_studies.learning import exchange

    return collection.write(
        lambda c: exchange.import_(c, path, name, collection.registry, replace=replace)
    )
