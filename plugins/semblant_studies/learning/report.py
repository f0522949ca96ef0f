"""What `learn` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.reports import Report, Row, counted
from semblant_studies.study import absence


@dataclass(frozen=True, eq=False)
class LearnReport(Report):
    view: str
    learner: str
    sources: list[str]
    study: str
    items: int
    subjects: int
    figures: list[Row]
    """Before and after, on what was trained on and on what was held out."""
    helped: bool | None
    """Whether held-out judgements are followed better than before.

    None if none were held out, or the gain may be chance.
    """
    maps: Mapping[str, Array] = field(repr=False)
    distances: Mapping[str, Array] = field(repr=False)
    """For each judged pair: people's distance, and the machine's before and after."""
    left_out: Sequence[str] = ()

    def rows(self) -> list[Row]:
        return self.figures

    def to_json(self) -> Any:
        return {
            name: value for name, value in vars(self).items() if name not in ("maps", "distances")
        }

    def notes(self) -> list[str]:
        return [
            f"Learned {self.view} from {counted(self.items, 'image')} and "
            f"{counted(self.subjects, 'subject')}; use it with --view {self.view}, and see "
            f"what it has learned with `semblant views explain {self.view}`.",
            "r and spearman are correlations with people's distances. "
            + (
                "Held-out rows are means over folds."
                if self.figures[1:]
                else "Nothing was held out, so these figures flatter the view."
            ),
            *absence(self.left_out),
        ]

    def plot(self, path: PathLike | None = None) -> Any:
        """The learner's maps if it has any, else its distances against people's, as a figure."""
        from semblant_studies import plots

        return plots.maps(self.maps, path) if self.maps else plots.fits(self.distances, path)
