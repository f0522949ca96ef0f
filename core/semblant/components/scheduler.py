from typing import ClassVar

from semblant.components.component import Component


class Scheduler(Component):
    """Runs functions on the workers of a cluster."""

    kind: ClassVar[str] = "scheduler"
