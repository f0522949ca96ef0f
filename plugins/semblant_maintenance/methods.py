"""What it adds to a collection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semblant import Collection

if TYPE_CHECKING:
    from semblant_maintenance.upkeep import Upkeep


def upkeep(collection: Collection) -> Upkeep:
    from semblant_maintenance.upkeep import Upkeep

    return Upkeep(collection._workspace)
