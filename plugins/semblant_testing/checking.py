"""From what an author names to the components meant, and to the rules of their kind."""

import contextlib
import os
from collections.abc import Callable, Sequence
from typing import Any

from semblant.components.component import Component
from semblant.plugins import settings, specs
from semblant.plugins.catalogue import Catalogue, Registration
from semblant.plugins.registry import Registry
from semblant.utils.errors import InputError, PluginError, SpecError, choices
from semblant_testing import (
    clusterers,
    comparers,
    components,
    criteria,
    decoders,
    densities,
    evaluators,
    extractors,
    feedback,
    fusions,
    learners,
    mappers,
    rerankers,
    schedulers,
    shortlisters,
    sources,
    stages,
    stores,
)
from semblant_testing.rules import BrokenRuleError
from semblant_testing.trial import Trial

_CHECKS: dict[str, Callable[[Trial[Any]], None]] = {
    "extractor": extractors.check,
    "density": densities.check,
    "criterion": criteria.check,
    "first-stage": stages.check_first_stage,
    "promoter": stages.check_promoter,
    "fusion": fusions.check,
    "feedback": feedback.check,
    "reranker": rerankers.check,
    "evaluator": evaluators.check,
    "learner": learners.check,
    "clusterer": clusterers.check,
    "mapper": mappers.check,
    "comparer": comparers.check,
    "source": sources.check,
    "decoder": decoders.check,
    "store": stores.check,
    "shortlister": shortlisters.check,
    "scheduler": schedulers.check,
}


def check(
    component: str | Component | type[Component],
    *,
    registry: Registry | None = None,
    kind: str | None = None,
    extractor: str | None = None,
    density: str | None = None,
    files: Sequence[str | os.PathLike[str] | bytes] = (),
    address: str | None = None,
) -> None:
    """Raise PluginError, with the rule and a remedy, unless a component keeps its protocol.

    Give a spec, a component, or a class for its default settings. `kind` settles a name that two
    kinds share. A density or criterion is tried on the samples of `extractor`, and a criterion on
    `density`, or else on every one that it is registered for. A re-ranker gets the default
    views, and that of `extractor` and `density`. A decoder is tried on `files`, a source on the
    pictures at `address`, and a scheduler on the running one there.
    """
    __tracebackhide__ = True
    registry = registry or Registry()
    if isinstance(component, str):
        found = _named(specs.parse(component), kind, density, registry)
    else:
        found = _given(component() if isinstance(component, type) else component, registry)
    for built, entry in found:
        try:
            components.check(built)
            _CHECKS[built.kind](Trial(built, entry, registry, extractor, density, files, address))
        except BrokenRuleError as error:
            name = f"{type(built).__module__}.{type(built).__qualname__}"
            raise PluginError(f"{name} breaks {error}") from error.__cause__


def _named(
    spec: specs.Spec, kind: str | None, density: str | None, registry: Registry
) -> list[tuple[Component, Registration[Any] | None]]:
    """One component, or for a criterion one for each family."""
    catalogues = _catalogues(kind, registry)
    holding = [catalogue for catalogue in catalogues if spec.name in catalogue.names()]
    if not holding:
        known = (name for catalogue in catalogues for name in catalogue.names())
        raise SpecError(
            f"no installed plugin provides {spec.name!r}; "
            f"{registry.problems[0] if registry.problems else choices(spec.name, known)}"
        )
    if len(holding) > 1:
        kinds = " or ".join(f"kind={catalogue.kind!r}" for catalogue in holding)
        raise SpecError(f"{spec.name} names components of several kinds; give {kinds}")
    entries = holding[0].named(spec.name)
    if density and holding[0].kind == "criterion":
        entries = [criteria.entry_for(spec.name, density, registry)]
    return [(settings.build(entry.load(), spec), entry) for entry in entries]


def _given(
    component: Component, registry: Registry
) -> list[tuple[Component, Registration[Any] | None]]:
    """With each entry that it is registered under, or with none."""
    if not isinstance(component, Component):
        raise InputError(
            f"a {type(component).__name__} is no component; subclass one such as semblant.Extractor"
        )
    found: list[tuple[Component, Registration[Any] | None]] = []
    for entry in _catalogues(component.kind, registry)[0]:
        with contextlib.suppress(PluginError):  # Another's broken component is not at issue.
            if entry.load() is type(component):
                found.append((component, entry))
    return found or [(component, None)]


def _catalogues(kind: str | None, registry: Registry) -> list[Catalogue[Any]]:
    if kind is not None and kind not in _CHECKS:
        raise InputError(f"{kind!r} is no kind of component; {choices(kind, _CHECKS)}")
    return [found for found in registry.catalogues().values() if kind in (None, found.kind)]
