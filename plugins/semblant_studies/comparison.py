"""What the reports that compare systems share."""

import importlib.metadata
import json
from abc import abstractmethod
from typing import ClassVar

from semblant import Metric, in_full
from semblant.utils.arguments import PathLike
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row
from semblant_studies import statistics, typesetting
from semblant_studies.typesetting import Score

_PACKAGES = ("semblant", "numpy", "scipy", "pillow")


class Comparison(Report):
    """A report with a row for each system, which can be typeset and saved."""

    confidence: ClassVar[float] = statistics.CONFIDENCE

    @abstractmethod
    def _typeset(self) -> tuple[list[dict[str, str | Score]], list[str]]:
        """The rows of the table for a paper, and the notes below it."""

    @abstractmethod
    def _record(self) -> Row:
        """The seed, the settings, and every value that was measured."""

    def to_markdown(self) -> str:
        """The table for a paper."""
        return typesetting.markdown(*self._typeset())

    def to_latex(self) -> str:
        """As `to_markdown`, for the package booktabs."""
        return typesetting.latex(*self._typeset())

    def save(self, path: PathLike) -> None:
        """Write all that it takes to repeat and check the experiment, as JSON."""
        versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
        with writing(path) as file:
            file.write_text(json.dumps({"versions": versions, **self._record()}, indent=1))


def describe_metric(
    metric: Metric, *, is_default: bool, rerank: bool = False
) -> tuple[Row, list[Row]]:
    """Its `view` and `criterion` as a report names them, and each view's full settings."""
    views = [scorer.stored.name for scorer in metric.scorers]
    names = {
        "view": "default" if is_default and len(views) > 1 else " + ".join(views),
        "criterion": " + ".join(dict.fromkeys(scorer.spec for scorer in metric.scorers)),
    }
    return names, [
        {
            "view": scorer.stored.spec,
            "versions": [*scorer.stored.versions, scorer.criterion.version],
            "criterion": (
                scorer.spec if scorer.stored.sources else in_full(scorer.spec, scorer.criterion)
            ),
            "weight": weight,
            "rerank": rerank,
            "calibration": {"id": scorer.stored.calibration, "items": len(scorer.reference)},
        }
        for scorer, weight in zip(metric.scorers, metric.weights, strict=True)
    ]
