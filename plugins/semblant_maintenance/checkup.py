"""What `check` returns."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Literal

from semblant.utils.reports import Report, Row, counted


@dataclass(frozen=True)
class Fault:
    severity: Literal["damage", "warning"]
    """Damage is in the store itself. A warning is of a sound store that is behind or incomplete."""
    part: str
    problem: str
    remedy: str


@dataclass(frozen=True)
class Checkup(Report):
    images: int
    faults: list[Fault]

    @property
    def sound(self) -> bool:
        """Whether the store is free of damage. It may still have warnings."""
        return all(fault.severity != "damage" for fault in self.faults)

    def columns(self) -> list[str]:
        return [field.name for field in dataclasses.fields(Fault)]

    def rows(self) -> list[Row]:
        return [dataclasses.asdict(fault) for fault in self.faults]

    def to_json(self) -> Any:
        return {"sound": self.sound, "images": self.images, "faults": self.rows()}

    def notes(self) -> list[str]:
        return [f"The store is sound, with {counted(self.images, 'image')}."] if self.sound else []
