from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class Component:
    """A frozen dataclass of settings. Whatever it fits is kept apart, as named arrays.

    Raise `version` when the same settings come to give other results, so that stored models are
    not mixed with new ones.
    """

    kind: ClassVar[str]
    version: ClassVar[int] = 1
