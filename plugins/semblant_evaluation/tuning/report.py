"""What `tune` returns."""

from dataclasses import dataclass
from typing import Any

from semblant.utils.reports import Report, Row, counted


@dataclass(frozen=True)
class Tuning(Report):
    defaults: dict[str, float]
    weights: dict[str, float]
    """Those that are in force now, by view."""
    measure: str | None = None
    queries: int = 0
    before: float | None = None
    after: float | None = None
    """On queries of classes that the weights were not learned from."""

    def rows(self) -> list[Row]:
        return [
            {"view": name, "default": default, "weight": self.weights[name]}
            for name, default in self.defaults.items()
        ]

    def to_json(self) -> Any:
        return dict(vars(self))

    def notes(self) -> list[str]:
        kept = (
            "The default weights stand."
            if self.weights == self.defaults
            else "Searches now use these weights."
        )
        if self.before is None or self.after is None:
            return [kept]
        if self.weights == self.defaults and self.after > self.before:
            kept = "That gain may be chance, so the default weights stand."
        return [
            f"On {counted(self.queries, 'held-out query', 'held-out queries')}, {self.measure} went from "
            f"{self.before:.4f} to {self.after:.4f} ({self.after - self.before:+.4f}). {kept}"
        ]
