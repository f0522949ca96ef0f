"""Doubts: suspected label errors, found by cross-validation."""

from dataclasses import dataclass

import numpy as np

from semblant import Collection, Item, Labels
from semblant.utils.arguments import Specs
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, quiet
from semblant_analysis.classification import calibration
from semblant_analysis.classification.models import ClassModels
from semblant_analysis.views import ListedWithViews

_SURE = 2 / 3


@dataclass(frozen=True)
class Doubt:
    id: str
    path: str | None
    label: str
    posterior: float
    """Of its label, with the item itself left out."""
    suggestion: str


class Doubts(ListedWithViews[Doubt]):
    """The items whose label is twice as likely wrong as right, the most doubtful first."""

    def columns(self) -> list[str]:
        return [*Doubt.__annotations__, "views"]

    def notes(self) -> list[str]:
        return ([] if self else ["No label is in doubt."]) + super().notes()

    def _title(self, entry: Doubt) -> str:
        return f"{entry.label}: {entry.suggestion}?"


def doubts(
    collection: Collection,
    *,
    labels: Labels | None = None,
    views: Specs = (),
    progress: Progress = quiet,
) -> Doubts:
    """The items whose one label is twice as likely wrong as right, the most doubtful first."""
    with collection.snapshot() as snapshot:
        models = ClassModels(snapshot, labels, views, snapshot.registry.defaults.prior_criterion)
        if (fitted := calibration.of(models)) is None:
            raise InputError("too few images are labelled to doubt any; give each class several")
        items, sizes = snapshot.items, np.array([len(own) for own in models.members])
        total = len({number for numbers in models.members if numbers[1:] for number in numbers})
        found: dict[Item, Doubt] = {}
        done = 0
        for batch in models.held_out():
            posteriors = fitted.posteriors(batch.divergences, sizes)
            # A hard picture is commoner than a wrong label, so it is not enough to be misclassified.
            chances = fitted.chance_wrong(batch.divergences, sizes, batch.labelled)
            # A posterior says which one class a picture is of, so it cannot judge a picture of several.
            is_single = batch.labelled.sum(axis=1) == 1
            for n in np.flatnonzero(is_single & (chances > _SURE)).tolist():
                item, row = batch.items[n], posteriors[n]
                own, best = batch.labelled[n].argmax(), row.argmax()
                if row[best] > row[own]:
                    label, suggestion = models.names[own], models.names[best]
                    found[item] = Doubt(
                        item.id, items.address(item), label, float(row[own]), suggestion
                    )
            progress("Checking labels", done := done + len(posteriors), total)
        order = sorted(found, key=lambda item: (found[item].posterior, item.id))
        report = Doubts([found[item] for item in order], order, snapshot)
    report.views = models.views
    return report
