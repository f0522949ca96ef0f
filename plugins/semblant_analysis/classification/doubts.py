"""Doubts: suspected label errors, found by cross-validation."""

from dataclasses import dataclass

import numpy as np

from semblant import Collection, Item, Labels
from semblant.utils.arguments import Specs, texts_of
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet
from semblant_analysis.classification import calibration
from semblant_analysis.classification.models import ClassModels
from semblant_drawing import Listed


@dataclass(frozen=True)
class Doubt:
    id: str
    path: str | None
    label: str
    posterior: float
    """Of its label, with the item itself left out."""
    suggestion: str


class Doubts(Listed[Doubt]):
    """The items that another class suits better than their own, the most doubtful first."""

    def columns(self) -> list[str]:
        return [*Doubt.__annotations__]

    def notes(self) -> list[str]:
        return [] if self else ["No label is in doubt."]

    def _title(self, entry: Doubt) -> str:
        return f"{entry.suggestion}?"


def doubts(
    collection: Collection,
    *,
    labels: Labels | None = None,
    views: Specs = (),
    progress: Progress = quiet,
) -> Doubts:
    """The items that another class suits better than their own, the most doubtful first."""
    with collection.snapshot() as snapshot:
        metric = snapshot.metric(
            texts_of(views, "views"), snapshot.registry.defaults.prior_criterion
        )
        models = ClassModels(snapshot, metric.scorers, labels)
        if (fitted := calibration.of(models)) is None:
            raise InputError("too few images are labelled to doubt any; give each class several")
        items, sizes = snapshot.items, np.array([len(own) for own in models.members])
        total = len({number for numbers in models.members if numbers[1:] for number in numbers})
        found: dict[Item, Doubt] = {}
        done = 0
        for batch in models.held_out():
            posteriors = fitted.posteriors(batch.divergences, sizes)
            for item, labelled, row in zip(batch.items, batch.labelled, posteriors, strict=True):
                own, best = np.where(labelled, row, -1).argmax(), row.argmax()
                if row[best] > row[own]:
                    label, suggestion = models.names[own], models.names[best]
                    found[item] = Doubt(
                        item.id, items.address(item), label, float(row[own]), suggestion
                    )
            progress("Checking labels", done := done + len(posteriors), total)
        order = sorted(found, key=lambda item: (found[item].posterior, item.id))
        return Doubts([found[item] for item in order], order, snapshot)
