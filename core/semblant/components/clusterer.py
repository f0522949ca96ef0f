from typing import ClassVar

from semblant.components.component import Component


class Clusterer(Component):
    """Turns distances into a partition."""

    kind: ClassVar[str] = "clusterer"
