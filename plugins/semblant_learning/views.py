"""A learned view: its sources' statistics in, one point out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from semblant import Component, Criterion, Queries, Registry, View
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import SpecError, blame
from semblant_learning.learner import Learner

CRITERION = "learned"


@dataclass(frozen=True)
class LearnedView(View):
    learner: Learner
    sources: Sequence[View]
    state: Arrays = field(compare=False)
    """The learner's state, the features' scaling, and the sources' calibrations as they were."""

    @property
    def components(self) -> list[Component]:
        return [self.learner]

    @property
    def is_slow(self) -> bool:
        return any(source.is_slow for source in self.sources)

    def default_criterion(self, *, part: bool) -> str:
        return CRITERION

    def criterion(self, text: str, registry: Registry) -> Criterion:
        if text == CRITERION:
            return _LearnedDistance(self.learner, _section(self.state, "learner"))
        if not self.takes(text, registry):
            raise SpecError(f"the criterion {text} does not work on {self.name}; use {CRITERION}")
        return super().criterion(text, registry)

    def derive(self, statistics: Sequence[Arrays]) -> Arrays:
        """This view's block, from the same items' block in each source."""
        parts = [
            source.embed(block, _section(self.state, f"source-{n}"))
            for n, (source, block) in enumerate(zip(self.sources, statistics, strict=True))
        ]
        scaling = _section(self.state, "scaling")
        features = (np.hstack(parts) - scaling["centre"]) / scaling["scale"]
        return {"point": self.learner.points(_section(self.state, "learner"), features)}

    def distances(self, first: Array, second: Array) -> Array:
        """Between two sets of the points that `derive` gives."""
        with blame(self.learner):
            return self.learner.distances(_section(self.state, "learner"), first, second)

    @staticmethod
    def state_of(learned: Arrays, scaling: Arrays, calibrations: Sequence[Arrays]) -> Arrays:
        """From the learner's state, the features' `centre` and `scale`, and each source's calibration."""
        sources = {f"source-{n}": own for n, own in enumerate(calibrations)}
        sections = {"learner": learned, "scaling": scaling, **sources}
        return {f"{title}/{n}": a for title, own in sections.items() for n, a in own.items()}


def _section(state: Arrays, title: str) -> Arrays:
    prefix = f"{title}/"
    return {
        name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)
    }


@dataclass(frozen=True)
class _LearnedDistance(Criterion):
    learner: Learner
    state: Arrays = field(compare=False)

    lowest = 0.0

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        return {"point": models["point"].astype(float)}

    def encode(self, queries: Queries) -> Any:
        return queries.models["point"].astype(float)

    def score(self, queries: Array, block: Arrays) -> Array:
        with blame(self.learner):
            return self.learner.distances(self.state, queries, block["point"])
