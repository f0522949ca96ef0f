"""A component under check, with what it is tried on."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from semblant.components.component import Component
from semblant.plugins.catalogue import Registration
from semblant.plugins.registry import Registry

C = TypeVar("C", bound=Component)


@dataclass(frozen=True)
class Trial(Generic[C]):
    component: C
    entry: Registration[C] | None
    """Where it is registered, if it is."""
    registry: Registry
    extractor: str | None
    density: str | None
    files: Sequence[str | os.PathLike[str] | bytes]
    address: str | None
