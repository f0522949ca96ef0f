"""The pipelines that an experiment compares: each view with each criterion, fusion and re-ranker."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from semblant import CollectionSnapshot, Example, Pipeline, Ranked, SearchOptions, SearchQuery
from semblant.utils import arrays
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, SpecError
from semblant.utils.reports import Row, without_settings
from semblant_evaluation.benchmark import Benchmark
from semblant_evaluation.truth import Key
from semblant_studies import describe_metric


@dataclass(frozen=True)
class Ranker:
    """One row of an experiment, before it is measured."""

    names: Row
    """Its view and criterion, and its fusion and re-ranker where those are compared."""
    rank: Callable[[Sequence[Key], Sequence[Example]], list[Ranked]]
    """From queries, as keys and as examples, to their rankings. -1 is no item."""
    specs: list[Row]
    pipeline: Pipeline | None = None


def rankers(
    snapshot: CollectionSnapshot,
    compared: Mapping[str, Sequence[Any]],
    options: SearchOptions,
    scope: Array | None,
    benchmark: Benchmark,
) -> tuple[list[Ranker], list[str]]:
    """One for each combination of the `compared` options, and why any others cannot work."""
    prior, depth = snapshot.prior(options), len(benchmark.numbers)

    def ranker(cell: Row, pipeline: Pipeline) -> Ranker:
        def rank(keys: Sequence[Key], examples: Sequence[Example]) -> list[Ranked]:
            queries = [SearchQuery([example]) for example in examples]
            found = [
                r.first(depth) for r in snapshot.run(pipeline, queries, depth, scope, prior=prior)
            ]
            orders = (arrays.ranking(r.places, benchmark.places[r.numbers]) for r in found)
            return [
                Ranked(r.numbers[o], r.distances[o]) for r, o in zip(found, orders, strict=True)
            ]

        names, specs = describe_metric(
            snapshot.metric_of(pipeline),
            is_default=not cell["views"],
            rerank=bool(pipeline.rerankers),
        )
        if "fusion" in cell:
            names["fusion"] = cell["fusion"] or without_settings(pipeline.fusion or "")
        if "rerankers" in cell:
            names["reranker"] = cell["rerankers"] or without_settings(
                " + ".join(pipeline.rerankers)
            )
        return Ranker(names, rank, specs, pipeline)

    axes = {name: values for name, values in compared.items() if values}
    working, failures = [], []
    for values in itertools.product(*axes.values()):
        cell = dict(zip(axes, values, strict=True))
        try:
            working.append((cell, snapshot.plan({**options, **cell})))  # type: ignore[typeddict-item]
        except SpecError as error:
            failures.append((cell, error))
    for cell, reason in failures:
        # An option that works in no row is a mistake, and not a gap in the table.
        unused = (n for n, value in cell.items() if all(value != row[n] for row, _ in working))
        if not working or any(name != "views" for name in unused):
            raise reason
    scorers = (s for _, pipeline in working for s in snapshot.metric_of(pipeline).scorers)
    if prior is not None and not any(scorer.criterion.prior_weight for scorer in scorers):
        better = snapshot.registry.defaults.prior_criterion
        raise InputError(f"none of these criteria takes priors; add the criterion {better}")
    reasons = dict.fromkeys(str(reason).partition(";")[0] for _, reason in failures)
    return list(itertools.starmap(ranker, working)), list(reasons)
