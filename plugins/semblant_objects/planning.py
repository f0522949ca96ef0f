"""Which searches use the regions, and their pipelines."""

from collections.abc import Sequence
from dataclasses import replace

from semblant import (
    CollectionSnapshot,
    Pipeline,
    SearchOptions,
    SearchQuery,
    Spec,
    View,
    rerankers_of,
)
from semblant_objects.rerankers import Objects, Words, projection

# With any of these the user has said which views to search.
_CHOICES_OF_VIEWS = ("views", "criterion", "weights", "priors")
LISTED_FROM = 32_768
"""A scan of the regions is slow, so they get lists long before other views do."""


def revised(
    snapshot: CollectionSnapshot,
    queries: Sequence[SearchQuery],
    options: SearchOptions,
    pipeline: Pipeline,
) -> Pipeline:
    """For a part or for words. `pipeline` is what the search would do without regions."""
    if any(options.get(name) for name in _CHOICES_OF_VIEWS) or not pipeline.views:
        return pipeline
    examples = [example for query in queries for example in query.examples]
    if any(example.features is not None for example in examples):
        return pipeline
    like = [example for query in queries for example in query.like]
    if like and all(example.text is not None for example in like):
        return _for_words(snapshot, queries, options, pipeline)
    if pipeline.part or any(example.is_part for example in like):
        return _for_part(snapshot, queries, options, pipeline)
    return pipeline


def _for_part(
    snapshot: CollectionSnapshot,
    queries: Sequence[SearchQuery],
    options: SearchOptions,
    by_pixels: Pipeline,
) -> Pipeline:
    """A search for like objects, with the one by pixels as its promoter's."""
    ready, registry = _ready_views(snapshot), snapshot.registry
    of_regions = [view for view in ready if view.family == "regions"]
    # The model with the greatest weight ranks, and the next helps to place the boxes.
    of_regions.sort(key=lambda view: -view.extractor.weight if view.extractor else 0)
    regions, others = [view.name for view in of_regions[:1]], of_regions[1:]
    wholes = [view for view in ready if view.is_slow and view.family == "point"]
    whole = [view.name for view in sorted(wholes, key=lambda view: not view.reads_text)][:1]
    has_words = any(example.text is not None for query in queries for example in query.examples)
    named = rerankers_of(options)
    if not (regions or whole) or any(registry.rerankers.build(spec).view for spec in named):
        return by_pixels
    own: SearchOptions = {
        "views": regions + whole if has_words or not regions else regions,
        "fusion": options.get("fusion") or "saturating",
        "feedback": options.get("feedback") or "contrast",
        "rerankers": named or "none",
        "rerank": None,
        "trace": False,
    }
    if has_words and regions:
        # The whole vectors are there for the words, which the regions leave to them at any weight.
        own["weights"] = {regions[0]: 1} | dict.fromkeys(whole, 0.1)
    pipeline = snapshot.plan(options | own, queries, warns=False)
    if regions:
        is_large = snapshot.coverage(regions[0])[0] >= LISTED_FROM
        is_open = not (options.get("first_stage") or pipeline.first_stage)
        if is_large and is_open and "approximate" in registry.first_stages.names():
            pipeline = replace(pipeline, first_stage="approximate")
        more = {"second": others[0].name} if others and options.get("locate") else {}
        pipeline = _with_second_look(
            pipeline, "objects", regions[0], Objects.depth, options, **more
        )
    # Pixels know no words, and whoever names the re-rankers gets just their order.
    if has_words or named or not any(view.finds(part=True) for view in ready):
        return pipeline
    recipe = registry.defaults.recipes["part"]
    by_pixels = replace(by_pixels, fusion=recipe.fusion, feedback=recipe.feedback[0])
    return replace(pipeline, promoter="same-pixels", tracing=by_pixels)


def _for_words(
    snapshot: CollectionSnapshot,
    queries: Sequence[SearchQuery],
    options: SearchOptions,
    plain: Pipeline,
) -> Pipeline:
    ready, name = _ready_views(snapshot), plain.first_views[0].view
    whole = snapshot.view(snapshot.stored_view(name))
    if not (regions := [view.name for view in ready if projection(view, whole)]):
        return plain
    if plain.part:  # Asking for boxes must not change the ranking.
        own: SearchOptions = {"part": False, "locate": False}
        unboxed = snapshot.plan(options | own, queries, warns=False)
        plain = replace(unboxed, rerankers=plain.rerankers, locator=plain.locator)
    return _with_second_look(plain, "words", regions[0], Words.depth, options)


def _with_second_look(
    pipeline: Pipeline, name: str, regions: str, depth: int, options: SearchOptions, **more: str
) -> Pipeline:
    """With that re-ranker first, unless the user has named it, or wants none and no boxes."""
    locate, named = bool(options.get("locate")), rerankers_of(options)
    is_off = options.get("rerank") is False or (bool(options.get("rerankers")) and not named)
    if (is_off and not locate) or any(Spec.parse(spec).name == name for spec in named):
        return pipeline
    shown = (options.get("k") or 0) + (options.get("offset") or 0)
    depth = max(depth, shown) if locate else depth
    settings = {"locate": locate, "depth": depth} | ({"hits": 0} if is_off else {})
    spec = Spec(name, (regions,), {**settings, **more})
    return replace(pipeline, rerankers=(str(spec), *pipeline.rerankers))


def _ready_views(snapshot: CollectionSnapshot) -> list[View]:
    """Those from pixels, without any that is still being filled."""
    return [v for name, v in snapshot.extracted_views().items() if not snapshot.is_filling(name)]
