"""The hooks. They only register components; none runs while images are scored."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from semblant import Commands, Defaults, Registrar

hookimpl = pluggy.HookimplMarker("semblant")
hookspec = pluggy.HookspecMarker("semblant")


@hookspec
def register_extractors(extractors: Registrar) -> None:
    """Add ways to turn an image into feature samples."""


@hookspec
def register_densities(densities: Registrar) -> None:
    """Add ways to turn samples into a model."""


@hookspec
def register_criteria(criteria: Registrar) -> None:
    """Add distances from a query to stored models, each for one density family or for any."""


@hookspec
def register_fusions(fusions: Registrar) -> None:
    """Add ways to make one distance of several views' distances."""


@hookspec
def register_feedback(feedback: Registrar) -> None:
    """Add ways to make one distance of several examples' distances."""


@hookspec
def register_rerankers(rerankers: Registrar) -> None:
    """Add ways to give new distances to a query's closest items."""


@hookspec
def register_defaults(defaults: Defaults) -> None:
    """Change what a search does when its options do not say."""


@hookspec
def register_evaluators(evaluators: Registrar) -> None:
    """Add measures of a ranking or of a partition."""


@hookspec
def register_learners(learners: Registrar) -> None:
    """Add ways to learn a view from a study."""


@hookspec
def register_clusterers(clusterers: Registrar) -> None:
    """Add ways to turn distances into a partition."""


@hookspec
def register_mappers(mappers: Registrar) -> None:
    """Add ways to turn distances into points in the plane."""


@hookspec
def register_comparers(comparers: Registrar) -> None:
    """Add ways to find copies of a picture, and to confirm them against the files."""


@hookspec
def register_sources(sources: Registrar) -> None:
    """Add places that pictures are listed in and read from."""


@hookspec
def register_stores(stores: Registrar) -> None:
    """Add places to keep a collection."""


@hookspec
def register_decoders(decoders: Registrar) -> None:
    """Add image file formats."""


@hookspec
def register_shortlisters(shortlisters: Registrar) -> None:
    """Add ways to search a large view approximately."""


@hookspec
def register_schedulers(schedulers: Registrar) -> None:
    """Add ways to spread work over several machines."""


@hookspec
def register_commands(commands: Commands) -> None:
    """Add commands to the command line."""
