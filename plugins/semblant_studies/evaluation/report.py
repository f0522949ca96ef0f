"""What `evaluate_study` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant.utils.arguments import PathLike
from semblant.utils.reports import Row, counted
from semblant_studies.comparison import Comparison
from semblant_studies.statistics import CONFIDENCE, interval
from semblant_studies.study import absence
from semblant_studies.typesetting import Score

_MEANINGS = {
    "accuracy": "accuracy is the share of the answers that a view gives too",
    "majority": "majority, that of the questions whose majority it sides with",
    "r": "r and spearman correlate its distances with the consensus",
    "with_subjects": "with_subjects is its mean r with each subject",
}


@dataclass(frozen=True)
class StudyEvaluation(Comparison):
    """Systems, best first, by their agreement with a study.

    A figure that the data are too few for is None, and its row's `absent` says why.
    """

    study: str
    items: int
    subjects: list[str]
    groups: int | None
    systems: list[Row]
    by_subject: list[dict[str, list[float | None]]]
    specs: list[list[Row]]
    seed: int
    left_out: Sequence[str] = ()

    @property
    def measure(self) -> str:
        """The column that ranks the systems, and that `low`, `high` and `p` are of."""
        return list(self.systems[0])[2]

    @property
    def ceiling(self) -> tuple[float | None, float | None]:
        """The bounds of the noise ceiling, or None if too few subjects judged the same."""
        return self.systems[0]["ceiling_low"], self.systems[0]["ceiling_high"]

    def rows(self) -> list[Row]:
        return self.systems

    def tables(self) -> list[list[Row]]:
        shown = [
            name
            for name in self.systems[0]
            if name not in ("people", "ceiling_low", "ceiling_high", "absent")
            and any(row[name] is not None and row[name] is not False for row in self.systems)
        ]
        return [[{name: row[name] for name in shown} for row in self.systems]]

    def notes(self) -> list[str]:
        [[best, *_]], (low, high) = self.tables(), self.ceiling
        counts = f"{counted(self.items, 'item')} and {counted(len(self.subjects), 'subject')}"
        notes = [
            f"{counts} of {self.study}.",
            "; ".join(text for name, text in _MEANINGS.items() if name in best) + ".",
        ]
        if self.groups:
            notes[0] += (
                f" Each view is clustered into {self.groups} groups, and compared with each subject."
            )
        over = "subjects" if self.groups else "items"
        if "low" in best:
            notes.append(
                f"Low and high are a {CONFIDENCE:.0%} interval of {self.measure}, over {over}."
            )
        if "p" in best:
            notes.append(
                f"p is a paired test against the first row with Holm's correction, over {over}."
            )
        if (people := self.systems[0].get("people")) is not None:
            notes.append(
                f"The agreement between people is {people:.4f}"
                + ("; the share is of that." if "share" in best else ".")
            )
        if low is not None and high is not None:
            meaning = "; of_ceiling is the share of the way from chance to the lower figure"
            notes.append(
                f"The noise ceiling of {self._capped} is {low:.4f} to {high:.4f}"
                f"{meaning * ('of_ceiling' in best)}."
            )
        notes += dict.fromkeys(reason for row in self.systems for reason in row["absent"])
        if any((row["of_ceiling"] or 0) > 1 for row in self.systems):
            notes.append(
                "Above 1, a view foretells a subject better than the other subjects do, as it may "
                "where few of them judged the same."
            )
        if any(row["trained"] for row in self.systems):
            notes.append(
                "A trained view was learned or tuned on this study or its images, which flatters it."
            )
        return [note for note in notes if note != "."] + absence(self.left_out)

    @property
    def _capped(self) -> str:
        """The column that the ceiling applies to."""
        return "with_subjects" if "with_subjects" in self.systems[0] else self.measure

    def _typeset(self) -> tuple[list[dict[str, str | Score]], list[str]]:
        return [
            {name: str(x) if isinstance(x, str | bool) else Score(x) for name, x in row.items()}
            for row in self.tables()[0]
        ], self.notes()

    def _record(self) -> Row:
        details = zip(self.systems, self.specs, self.by_subject, strict=True)
        record = {name: getattr(self, name) for name in ("seed", "study", "groups", "subjects")}
        return record | {"systems": [r | {"specs": s, "values": v} for r, s, v in details]}

    def plot(self, path: PathLike | None = None) -> Any:
        """A bar for each system, as a matplotlib figure, saved if `path` is given."""
        from semblant_studies import plots

        rows, measure = self.systems, self.measure
        if self._capped != measure and None not in self.ceiling:
            measure = "mean r with the subjects"
            rows = [
                row | {measure: row[self._capped]} | _over_subjects(own["r"], self.seed)
                for row, own in zip(rows, self.by_subject, strict=True)
            ]
        chance = 0.5 if measure == "accuracy" else 0.0
        return plots.bars(rows, measure, rows[0].get("people"), self.ceiling, chance, path)


def _over_subjects(values: list[float | None], seed: int) -> Row:
    low, high = interval(np.array(values, dtype=float), seed)
    return {"low": low, "high": high}
