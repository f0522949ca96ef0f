from typing import ClassVar, Self

import numpy as np

from semblant.components.component import Component
from semblant.components.extractor import Domain, Samples
from semblant.utils.arrays import Array, Arrays, Ragged, Sparse
from semblant.utils.errors import SpecError


class Density(Component):
    """Turns samples into a model. Only `fit` is required; each other method adds a capability.

    `fit` gives an image's raw statistics, which are stored and depend on no other image.
    `smooth` combines them with the collection's calibration into the models that criteria see.
    """

    kind: ClassVar[str] = "density"
    family: ClassVar[str | None] = None
    """Whose criteria apply; by default the name that the density is registered under."""
    whole_criterion: ClassVar[str] = "ml"
    part_criterion: ClassVar[str] = "ml"
    finds_wholes: ClassVar[bool] = True
    finds_parts: ClassVar[bool] = True
    """Whether a search for a whole image, or for a part, uses its views unasked."""
    finds_sources: ClassVar[bool] = False
    """Whether a trace starts from its view."""
    part_weight: ClassVar[float] = 0.3
    """How much its distances count in a search for a part, where they are added up."""

    def adapt(self, domain: Domain | None) -> Self:
        """Fill in the settings that follow from the extractor, or refuse it with SpecError."""
        return self

    def fit(self, samples: Array) -> Arrays:
        """The statistics of samples `(n, d)`: arrays of fixed shapes, or `Ragged` ones."""
        raise NotImplementedError("a density defines fit or fit_samples")

    def fit_samples(self, samples: Samples) -> Arrays:
        """Write this in place of `fit` to get the samples' positions and the picture's size too."""
        return self.fit(samples.values)

    def fit_region(self, crop: Samples, whole: Samples, box: Array) -> Arrays:
        """Write this to model a query's region with its whole picture's samples. `box` is 0 to 1."""
        raise NotImplementedError

    def train(self, samples: Array, seed: int) -> Arrays:
        """What must be learned before any image is fitted, such as a codebook. It is kept for good.

        `samples` are drawn from the view's first images. Write `fit_trained` in place of `fit`.
        """
        raise NotImplementedError

    def fit_trained(self, samples: Samples, trained: Arrays) -> Arrays:
        raise NotImplementedError("a density that has train defines fit_trained")

    def calibrate(self, statistics: Arrays) -> Arrays:
        """What belongs to the collection, from the block of a reference sample of its items."""
        return {}

    def smooth(self, statistics: Arrays, calibration: Arrays) -> Arrays:
        """The block of models for a block of statistics."""
        return statistics

    def log_density(self, models: Arrays, samples: Array) -> Array:
        """log P(x | model) for n models and m samples, as `(n, m)`. It gives `ml` and `bayes`."""
        raise NotImplementedError

    def draw(self, model: Arrays, count: int, random: "np.random.Generator") -> Array:
        """Samples from one model. They give the Bayes error, and stand in for a missing file."""
        raise NotImplementedError

    def pool(self, statistics: Arrays) -> Arrays:
        """The statistics of all the samples behind a block. It gives `classify`."""
        raise NotImplementedError

    def embed(self, models: Arrays, calibration: Arrays) -> Array:
        """A vector for each model, `(n, d)`, for learners. By default it is all its numbers."""
        if any(isinstance(array, Ragged) for array in models.values()):
            raise SpecError(
                f"the models of {type(self).__name__} vary in size, so they are no vectors; "
                "choose another view"
            )
        dense = (a.dense() if isinstance(a, Sparse) else a for a in models.values())
        return np.hstack([array.reshape(len(array), -1) for array in dense])

    @classmethod
    def can(cls, capability: str) -> bool:
        """Whether the optional method called `capability` is implemented."""
        return getattr(cls, capability) is not getattr(Density, capability)
