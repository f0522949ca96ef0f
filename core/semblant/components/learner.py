from typing import ClassVar

from semblant.components.component import Component


class Learner(Component):
    """Turns a study and a view into a new view, whose distances follow people's."""

    kind: ClassVar[str] = "learner"
