"""`Collection.evaluate`: running every query through every system, and measuring the rankings."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from semblant import (
    Collection,
    Labels,
    Named,
    Priors,
    Ranking,
    RankingEvaluator,
    Registry,
    SearchOptions,
    in_full,
)
from semblant.utils.arguments import PathLike, Specs, check_whole, listed, texts_of
from semblant.utils.arrays import Array
from semblant.utils.errors import SpecError, blame
from semblant.utils.reports import Progress, quiet
from semblant_evaluation import systems, trec_runs
from semblant_evaluation.benchmark import Benchmark
from semblant_evaluation.report import Evaluation, System
from semblant_evaluation.systems import Ranker

DEFAULT_MEASURES = ("map", "p@1", "p@10", "r-precision")
_CURVE = "precision-recall(points=11)"


def evaluate(
    collection: Collection,
    *,
    views: Specs = (),
    criteria: Specs = (),
    measures: Specs = (),
    fused: bool = False,
    fusion: Specs = (),
    rerankers: Specs = (),
    weights: Mapping[str, float] | None = None,
    runs: PathLike | Iterable[PathLike] = (),
    save_runs: PathLike | None = None,
    depth: int | None = None,
    judged_only: bool = False,
    part: bool = False,
    rerank: bool | None = None,
    exact: bool = False,
    labels: Labels | None = None,
    qrels: PathLike | None = None,
    queries: PathLike | None = None,
    priors: Priors | None = None,
    within: Named | None = None,
    where: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> Evaluation:
    """Measure each view, or all `fused`, with each criterion, fusion and re-ranker.

    The truth is `labels`, `qrels` or else the folders. The queries are the items, or the
    images in the folder `queries`, or a `sample` of either. `runs` are outside systems' TREC
    runs, and `save_runs` is a new folder for all the rows' own.
    """
    check_whole(sample, "the sample")
    check_whole(seed, "the seed", 0)
    check_whole(depth, "the depth")
    specs = list(dict.fromkeys(texts_of(measures, "measures") or DEFAULT_MEASURES))
    evaluators = {spec: _evaluator(spec, collection.registry) for spec in [*specs, _CURVE]}
    compared = {"criterion": texts_of(criteria, "criteria"), "fusion": texts_of(fusion, "fusions")}
    compared["rerankers"] = texts_of(rerankers, "re-rankers")
    options: SearchOptions = {"part": part, "rerank": rerank, "exact": exact}
    options |= {"weights": weights, "priors": priors, "labels": labels}
    with collection.snapshot() as snapshot:
        chosen = texts_of(views, "views")
        if chosen and not (fused or compared["fusion"] or weights):
            compared = {"views": [[view.name] for view in snapshot.views(chosen)], **compared}
        scope = snapshot.scope(within, where)
        benchmark = Benchmark(snapshot, scope, queries, labels, qrels)
        keys = benchmark.queries(sample, seed)
        axes = {"views": [chosen], **compared}
        rankers, passed_over = systems.rankers(snapshot, axes, options, scope, benchmark)
        for path in listed(runs):
            rankers += trec_runs.read(path, snapshot, benchmark.external, keys)

        values = [{spec: list[float | Array]() for spec in evaluators} for _ in rankers]
        names, unjudged = list[str](), list[bool]()
        with trec_runs.writer(save_runs, rankers, snapshot) as writer:
            for batch, examples in benchmark.batches(keys, part=part):
                truths = [benchmark.relevant(key) for key in batch]
                for row, ranker in enumerate(rankers):
                    for n, whole in enumerate(ranker.rank(batch, examples)):
                        ranked, ranking = benchmark.judged(
                            batch[n], whole, truths[n], depth, judged_only=judged_only
                        )
                        for spec, evaluator in evaluators.items():
                            values[row][spec].append(_measured(evaluator, ranking))
                        if ranking.unjudged is not None:
                            unjudged += ranking.unjudged[:10].tolist()
                        if writer:
                            writer.add(row, examples[n].name, ranked, truths[n])
                names += [example.name for example in examples]
                progress("Evaluating", len(names), len(keys))
        settings = {
            "images": len(benchmark.numbers),
            "depth": depth,
            "judged_only": judged_only,
            "decoding": dataclasses.asdict(snapshot.reader.decoding),
            "measures": {spec: in_full(spec, evaluators[spec]) for spec in specs},
            "lower_is_better": [spec for spec in specs if evaluators[spec].lower_is_better],
            "plugins": snapshot.registry.versions(),
        }
    found = [_system(ranker, own, specs) for ranker, own in zip(rankers, values, strict=True)]
    left_out = 0 if sample else len(benchmark.candidates) - len(keys)
    share = sum(unjudged) / max(len(unjudged), 1) if benchmark.is_pooled else 0
    return Evaluation(found, names, seed, left_out, settings, passed_over, share)


def _evaluator(spec: str, registry: Registry) -> RankingEvaluator:
    evaluator = registry.evaluators.build(spec)
    if not isinstance(evaluator, RankingEvaluator):
        raise SpecError(f"{spec} measures partitions, not rankings; use it with --study")
    return evaluator


def _measured(evaluator: RankingEvaluator, ranking: Ranking) -> float | Array:
    with blame(evaluator):
        value = evaluator.measure(ranking)
        if not np.isfinite(value).all():
            raise ValueError("it returned NaN or infinity")
        return value


def _system(
    ranker: Ranker, values: Mapping[str, list[float | Array]], measures: Sequence[str]
) -> System:
    measured = {spec: np.array(values[spec], dtype=float) for spec in measures}
    curve = np.array(values[_CURVE]).mean(axis=0)
    view, criterion = ranker.names["view"], ranker.names["criterion"]
    return System(view, criterion, ranker.specs, measured, curve, ranker.pipeline, ranker.names)
