"""What even a bare registry has: worker processes, and the stages of a search with their defaults."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import semblant
from semblant import Defaults, Recipe, Registrar, hookimpl


@hookimpl
def register_first_stages(first_stages: Registrar) -> None:
    first_stages.add("all-words", f"{__package__}.keypoints.inverted_file:AllWords")
    first_stages.add("rare-words", f"{__package__}.keypoints.inverted_file:RareWords")


@hookimpl
def register_fusions(fusions: Registrar) -> None:
    fusions.add("rrf", f"{__package__}.fusions.rrf:ReciprocalRank")
    fusions.add("saturating", f"{__package__}.fusions.saturating:Saturating")
    fusions.add("sum", f"{__package__}.fusions.sum:Sum")


@hookimpl
def register_feedback(feedback: Registrar) -> None:
    feedback.add("contrast", f"{__package__}.feedback.contrast:Contrast")
    feedback.add("gaussian-process", f"{__package__}.feedback.gaussian_process:GaussianProcess")
    feedback.add("likelihood", f"{__package__}.feedback.likelihood:Likelihood")


@hookimpl
def register_rerankers(rerankers: Registrar) -> None:
    rerankers.add("correlation", f"{__package__}.rerankers.correlation:Correlation")
    rerankers.add("diffusion", f"{__package__}.rerankers.diffusion:Diffusion")
    rerankers.add("diverse", f"{__package__}.rerankers.diverse:Diverse")
    rerankers.add("expansion", f"{__package__}.rerankers.expansion:Expansion")
    rerankers.add("geometry", f"{__package__}.rerankers.geometry:Geometry")
    rerankers.add("pixels", f"{__package__}.rerankers.pixels:PixelAgreement")
    rerankers.add("rescore", f"{__package__}.rerankers.rescore:Rescore")
    rerankers.add("verify", f"{__package__}.rerankers.rescore:Verify")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    defaults.recipes["whole"] = Recipe(
        "saturating",
        ("gaussian-process", "likelihood"),
        "rescore",
        rerankers=("diffusion",),
        text_feedback=("contrast",),
    )
    defaults.recipes["part"] = Recipe("sum", ("likelihood",), "rescore", verifier="verify")
    defaults.prior_criterion = "bayes"
    defaults.vector_density = "point"
    defaults.locator = "layout/template"


@hookimpl
def revise_pipeline(
    snapshot: semblant.CollectionSnapshot,
    queries: Sequence[semblant.SearchQuery],
    options: semblant.SearchOptions,
    pipeline: semblant.Pipeline,
) -> semblant.Pipeline:
    from semblant_plugins.fusions import planning

    pipeline = planning.with_scale_for_words(snapshot, queries, options, pipeline)
    return planning.with_leading_model(snapshot, options, pipeline)


@hookimpl
def locate_hits(
    snapshot: semblant.CollectionSnapshot,
    pipeline: semblant.Pipeline,
    query: semblant.SearchQuery,
    result: semblant.SearchResult,
    items: Sequence[semblant.Item],
) -> dict[int, semblant.Box | None]:
    from semblant_plugins import boxes

    return boxes.of(snapshot, pipeline.locator, query, result, items)


@hookimpl
def explain_hits(
    metric: semblant.Metric, query: semblant.SearchQuery, items: Sequence[semblant.Item]
) -> dict[int, dict[str, semblant.Share]]:
    from semblant_plugins import explanation

    return explanation.of(metric, query, items)


@hookimpl
def update_indexes(snapshot: semblant.CollectionSnapshot) -> None:
    from semblant_plugins import indexes

    indexes.update(snapshot)


@hookimpl
def index_wanted(
    snapshot: semblant.CollectionSnapshot,
    first_stage: str | None,
    scorers: Sequence[semblant.Scorer],
) -> None:
    from semblant_plugins import indexes

    indexes.want(snapshot, (first_stage, scorers))


@hookimpl
def local_workers(processes: int | None) -> object:
    from semblant_workers import extract_all

    return functools.partial(extract_all, processes=processes)


@hookimpl
def fingerprint_preview(preview: bytes) -> bytes:
    from semblant_plugins import resemblance

    return resemblance.fingerprint(preview)


@hookimpl
def is_edit(
    preview: bytes, old_preview: bytes | None, old_fingerprint: bytes | None
) -> bool | None:
    from semblant_plugins import resemblance

    return resemblance.is_edit(preview, old_preview, old_fingerprint)
