"""What the hooks on a collection's data are handed, and what they return."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from semblant.storage.items import Item


@dataclass(frozen=True)
class Fault:
    """A line of `check`."""

    severity: Literal["damage", "warning"]
    """Damage is in the store itself. A warning is of a sound store that is behind or incomplete."""
    part: str
    problem: str
    remedy: str


class ItemEvent(NamedTuple):
    kind: Literal["added", "edited", "moved", "removed"]
    item: Item
    """As it is now, or as it was when it was removed."""
    before: Item | None = None
    """For an edit or a move, the item as it was."""


def events(before: dict[int, Item | None], after: dict[int, Item]) -> list[ItemEvent]:
    """The differences between two states of some items, by their numbers."""
    found = []
    for number, old in sorted(before.items()):
        new = after.get(number)
        if old and new:
            if old.place != new.place:
                found.append(ItemEvent("moved", new, old))
            if old.digest != new.digest:
                found.append(ItemEvent("edited", new, old))
        elif item := old or new:
            found.append(ItemEvent("added" if new else "removed", item))
    return found
