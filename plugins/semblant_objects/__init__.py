"""Finding an object in other photographs, by a box or by words, from each picture's regions."""

from __future__ import annotations

from collections.abc import Sequence

import lazy_loader

import semblant
from semblant import Defaults, Registrar, hookimpl

# Not its `__dir__`, which would hide the hooks from pluggy.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_densities(densities: Registrar) -> None:
    densities.add("regions", f"{__name__}.regions:Regions")


@hookimpl
def register_criteria(criteria: Registrar) -> None:
    criteria.add("best-region", f"{__name__}.best_region:BestRegion", "regions")


@hookimpl
def register_rerankers(rerankers: Registrar) -> None:
    rerankers.add("objects", f"{__name__}.rerankers:Objects")
    rerankers.add("words", f"{__name__}.rerankers:Words")


@hookimpl
def register_promoters(promoters: Registrar) -> None:
    promoters.add("same-pixels", f"{__name__}.same_pixels:SamePixels")


@hookimpl
def register_defaults(defaults: Defaults) -> None:
    if "siglip/point" in defaults.neural_views:
        defaults.neural_views += ('siglip(tokens="patches")/regions',)


@hookimpl
def missing_views(snapshot: semblant.CollectionSnapshot) -> list[str]:
    from semblant_objects import upgrade

    return upgrade.missing_views(snapshot)


@hookimpl
def revise_pipeline(
    snapshot: semblant.CollectionSnapshot,
    queries: Sequence[semblant.SearchQuery],
    options: semblant.SearchOptions,
    pipeline: semblant.Pipeline,
) -> semblant.Pipeline:
    like = [example for query in queries for example in query.like]
    if not (pipeline.part or any(e.is_part or e.text is not None for e in like)):
        return pipeline
    from semblant_objects import planning

    return planning.revised(snapshot, queries, options, pipeline)
