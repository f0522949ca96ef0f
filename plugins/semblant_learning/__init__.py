"""Learners, clusterers and evaluators, which several applications share, and learned views."""

from collections.abc import Sequence

import lazy_loader

import semblant
from semblant import Hooks, Registrar, hookimpl, kindspec

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


class Kinds:
    @kindspec("evaluator")
    def register_evaluators(self, evaluators: Registrar) -> None:
        """Add measures of a ranking or of a partition."""

    @kindspec("learner")
    def register_learners(self, learners: Registrar) -> None:
        """Add ways to learn a view from a study."""

    @kindspec("clusterer")
    def register_clusterers(self, clusterers: Registrar) -> None:
        """Add ways to turn distances into a partition."""


@hookimpl
def register_hooks(hooks: Hooks) -> None:
    hooks.add(Kinds)


@hookimpl
def learned_view(
    snapshot: "semblant.CollectionSnapshot",
    stored: "semblant.StoredView",
    sources: "Sequence[semblant.View]",
) -> "semblant.View":
    from semblant_learning.views import LearnedView

    registry = snapshot.registry
    learner, state = registry.learners.build(stored.spec), snapshot.state(stored)
    plain = semblant.View.supplied(stored.name, registry.defaults.vector_density or "", registry)
    return LearnedView(
        stored.name, stored.spec, None, plain.density, plain.family, learner, sources, state
    )
