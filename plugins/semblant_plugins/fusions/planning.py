"""How a search that leaves it open fuses two models, and puts words on the common scale."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from semblant import CollectionSnapshot, Pipeline, SearchOptions, SearchQuery, Spec, WeightedView

PARITY = {"facebook/dinov2-small": 2.8, "google/siglip-base-patch16-224": 1.0}
"""The models do about equally well where their usual distances are in this proportion."""


def with_scale_for_words(
    snapshot: CollectionSnapshot,
    queries: Sequence[SearchQuery],
    options: SearchOptions,
    pipeline: Pipeline,
) -> Pipeline:
    """Words need one view alone, whose own distances would put even their best hit far away."""
    has_words = any(example.text is not None for query in queries for example in query.like)
    is_chosen = options.get("views") or options.get("criterion")
    if not has_words or is_chosen or pipeline.fusion or not pipeline.views:
        return pipeline
    return replace(pipeline, fusion=snapshot.registry.defaults.recipes["whole"].fusion)


def with_leading_model(
    snapshot: CollectionSnapshot, options: SearchOptions, pipeline: Pipeline
) -> Pipeline:
    """The model that tells the collection's pictures apart better gets the greater weight.

    The lighter one is then flattened, so that it counts only where it finds a close match.
    """
    spreads = _spreads(snapshot, pipeline.views)
    if len(spreads) < 2 or pipeline.part or pipeline.fusion is None:
        return pipeline
    weights = {view.view: view.weight for view in pipeline.views if view.view in spreads}
    if not _are_weighed(snapshot, options, weights):
        order = sorted(spreads, key=spreads.__getitem__)
        weights = dict(zip(order, sorted(weights.values()), strict=True))
    views = [replace(view, weight=weights.get(view.view, view.weight)) for view in pipeline.views]
    fusion, lighter = Spec.parse(pipeline.fusion), min(weights, key=weights.__getitem__)
    if fusion.name == "saturating" and weights[lighter] < max(weights.values()):
        fusion = replace(fusion, settings={"flattened": lighter, **fusion.settings})
    return replace(pipeline, views=tuple(views), fusion=str(fusion))


def _spreads(snapshot: CollectionSnapshot, views: Sequence[WeightedView]) -> dict[str, float]:
    """For each view of a known model's vectors, its usual distance, in comparable units."""
    spreads = {}
    for name in (view.view for view in views):
        view = snapshot.view(snapshot.stored_view(name))
        if view.family == "point" and (model := getattr(view.extractor, "model", None)) in PARITY:
            spreads[name] = snapshot.scorer(name, "cosine").typical / PARITY[model]
    return spreads


def _are_weighed(
    snapshot: CollectionSnapshot, options: SearchOptions, views: Mapping[str, float]
) -> bool:
    """Whether the user or `tune` has given any of them a weight."""
    stated = {snapshot.stored_view(name).name for name in options.get("weights") or ()}
    return any(name in stated or snapshot.stored_view(name).weight for name in views)
