"""The pipelines that an experiment compares: each view with each criterion, fusion and re-ranker."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from semblant.scoring.examples import Example, SearchQuery
from semblant.scoring.index import Index, Selector
from semblant.scoring.metric import Metric
from semblant.scoring.top import Ranked
from semblant.search.executor import Executor
from semblant.search.options import SearchOptions
from semblant.search.pipeline import Pipeline, without_settings
from semblant.search.snapshot import CollectionSnapshot
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, SpecError
from semblant.utils.reports import Row
from semblant_evaluation.truth import Key

Rank: TypeAlias = Callable[[Sequence[Key], Sequence[Example], int], list[Ranked]]
"""From queries, as keys and as examples, and a depth, to their rankings. -1 is no item."""


@dataclass(frozen=True)
class Contender:
    """One row of an experiment, before it is measured."""

    names: Row
    """Its view and criterion, and its fusion and re-ranker where those are compared."""
    rank: Rank
    specs: list[Row]
    pipeline: Pipeline | None = None


def contenders(
    snapshot: CollectionSnapshot,
    views: Sequence[Sequence[str]],
    compared: Mapping[str, Sequence[Any]],
    options: SearchOptions,
    scope: Array | None,
    places: Array,
) -> tuple[list[Contender], list[str]]:
    """One for each combination of the `compared` options, and why any others cannot work.

    `places` gives each item number's place among those that it ties with.
    """
    index = snapshot.index(prior=snapshot.prior(options))
    axes = {"views": views, **{name: values for name, values in compared.items() if values}}
    cells = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    found, metrics, failures = [], [], []
    for cell in cells:
        try:
            pipeline = snapshot.plan({**options, **cell})  # type: ignore[typeddict-item]
        except SpecError as error:
            failures.append((cell, error))
            continue
        metrics.append(metric := index.metric(pipeline.views, pipeline.fusion))
        specs = [spec | {"rerank": bool(pipeline.rerankers)} for spec in metric.specs]
        rank = _ranking_by(index, pipeline, scope, places)
        found.append(Contender(_names(metric, pipeline, cell), rank, specs, pipeline))
    working = [cell for cell in cells if all(cell is not failed for failed, _ in failures)]
    for cell, reason in failures:
        # An option that works in no row is a mistake, and not a gap in the table.
        unused = (n for n, value in cell.items() if all(value != row[n] for row in working))
        if not working or any(name != "views" for name in unused):
            raise reason
    if options.get("priors") is not None and not any(
        scorer.criterion.prior_weight for metric in metrics for scorer in metric.scorers
    ):
        better = snapshot.registry.defaults.prior_criterion
        raise InputError(f"none of these criteria takes priors; add the criterion {better}")
    return found, list(dict.fromkeys(str(reason).partition(";")[0] for _, reason in failures))


def _names(metric: Metric, pipeline: Pipeline, cell: dict[str, Any]) -> Row:
    is_default = not cell["views"] and len(metric.scorers) > 1
    names = {"view": "default" if is_default else metric.view_name}
    names["criterion"] = metric.criterion_name
    if "fusion" in cell:
        names["fusion"] = cell["fusion"] or without_settings(pipeline.fusion or "")
    if "rerankers" in cell:
        names["reranker"] = cell["rerankers"] or without_settings(" + ".join(pipeline.rerankers))
    return names


def _ranking_by(index: Index, pipeline: Pipeline, selector: Selector, places: Array) -> Rank:
    executor = Executor(index, pipeline)

    def rank(keys: Sequence[Key], examples: Sequence[Example], depth: int) -> list[Ranked]:
        queries = [SearchQuery([example]) for example in examples]
        found = [result.first(depth) for result in executor.run(queries, depth, selector)]
        orders = (np.lexsort((places[result.numbers], result.places)) for result in found)
        return [Ranked(r.numbers[o], r.distances[o]) for r, o in zip(found, orders, strict=True)]

    return rank
