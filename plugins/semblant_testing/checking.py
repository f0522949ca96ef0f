"""From what an author names to the components meant, and to the rules of their kind."""

import contextlib
import os
import pkgutil
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from semblant import Catalogue, Component, Registration, Registry, Spec
from semblant.utils.errors import InputError, PluginError, SpecError, choices
from semblant_testing import components, plugins
from semblant_testing.rules import BrokenRuleError
from semblant_testing.trial import Trial

# Those of core's kinds. A plugin that declares a kind names its checks in `kindspec`.
_CHECKS = {
    "extractor": "extractors:check",
    "density": "densities:check",
    "criterion": "criteria:check",
    "first-stage": "stages:check_first_stage",
    "fusion": "fusions:check",
    "feedback": "feedback:check",
    "reranker": "stages:check_reranker",
    "promoter": "stages:check_promoter",
    "evaluator": "evaluators:check",
    "learner": "learners:check",
    "clusterer": "clusterers:check",
    "annotator": "annotators:check",
    "source": "sources:check",
    "decoder": "decoders:check",
    "store": "stores:check",
}
_Found: TypeAlias = list[tuple[Component, Registration[Any]]]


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
    views, and that of `extractor` and `density`. A decoder or an annotator is tried on `files`, a
    source on the pictures at `address`, and a scheduler on the running one there.

    Give a plugin's name to try its hooks on items' data, and its pages. If a component has that
    name too, add `kind="plugin"`.
    """
    __tracebackhide__ = True
    registry = registry or Registry()
    if isinstance(component, str) and (owner := _plugin(component, kind, registry)):
        with _blamed(owner):
            plugins.check(owner, registry)
        return
    if isinstance(component, str):
        found = _named(Spec.parse(component), kind, density, registry)
    else:
        found = _given(component() if isinstance(component, type) else component, registry)
    for built, entry in found:
        trial = Trial(built, entry, registry, extractor, density, files, address)
        [catalogue] = _catalogues(built.kind, registry)
        checks = (
            f"{__package__}.{_CHECKS[built.kind]}" if built.kind in _CHECKS else catalogue.checks
        )
        with _blamed(f"{type(built).__module__}.{type(built).__qualname__}"):
            components.check(trial)
            if checks:
                pkgutil.resolve_name(checks)(trial)


@contextlib.contextmanager
def _blamed(name: str) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except BrokenRuleError as error:
        raise PluginError(f"{name} breaks {error}") from error.__cause__


def _plugin(name: str, kind: str | None, registry: Registry) -> str | None:
    """The plugin that is meant, unless a component is."""
    if kind != "plugin" and (kind or any(name in c.names() for c in _catalogues(None, registry))):
        return None
    if (owner := plugins.owner_of(name, registry)) is None and kind:
        remedy = registry.problems[0] if registry.problems else "install it, or enable it"
        raise InputError(f"no plugin {name!r} is loaded; {remedy}")
    return owner


def _named(spec: Spec, kind: str | None, density: str | None, registry: Registry) -> _Found:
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
        if not (entry := components.criterion_for(spec.name, density, registry)):
            raise SpecError(
                f"the criterion {spec.name} does not work on {density}; name another density"
            )
        entries = [entry]
    return [(entry.build(spec), entry) for entry in entries]


def _given(component: Component, registry: Registry) -> _Found:
    """With each entry that it is registered under, or else with a stand-in."""
    if not isinstance(component, Component):
        raise InputError(
            f"a {type(component).__name__} is no component; subclass one such as semblant.Extractor"
        )
    found: _Found = []
    for entry in _catalogues(component.kind, registry)[0]:
        with contextlib.suppress(PluginError):  # Another's broken component is not at issue.
            if entry.load() is type(component):
                found.append((component, entry))
    stand_in = Registration(component.kind, "under-check", None, __name__, type(component))
    return found or [(component, stand_in)]


def _catalogues(kind: str | None, registry: Registry) -> list[Catalogue[Any]]:
    catalogues = {catalogue.kind: catalogue for catalogue in registry.catalogues().values()}
    if kind is not None and kind not in catalogues:
        raise InputError(f"{kind!r} is no kind of component; {choices(kind, catalogues)}")
    return [*catalogues.values()] if kind is None else [catalogues[kind]]
