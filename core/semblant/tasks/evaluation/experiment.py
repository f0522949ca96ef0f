"""Running every query through every system, and measuring the rankings."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from semblant.base.arguments import check_whole
from semblant.base.arrays import Array
from semblant.base.errors import InputError, SpecError, blame
from semblant.base.names import on_disk
from semblant.base.reports import Progress
from semblant.components.evaluator import Ranking, RankingEvaluator
from semblant.index import examples
from semblant.index.examples import Example, SearchQuery
from semblant.index.metric import QUERY_BATCH, Metric
from semblant.plugins import settings
from semblant.plugins.registry import Registry
from semblant.search.searcher import Searcher
from semblant.search.stages import Batch
from semblant.sources.scan import images_in
from semblant.storage import folders
from semblant.storage.labels import Labels
from semblant.tasks.evaluation import truth
from semblant.tasks.evaluation.report import Evaluation, System
from semblant.tasks.evaluation.truth import Key, Outsider, Relevant

DEFAULT_MEASURES = ("map", "p@1", "p@10", "r-precision")
_CURVE = "precision-recall(points=11)"
_DISTANCES_AT_ONCE = 2_000_000


class Experiment:
    """Queries and their truth, fixed so that every system meets the same ones."""

    def __init__(
        self,
        searcher: Searcher,
        *,
        labels: Labels | None,
        qrels: str | os.PathLike[str] | None,
        queries: str | os.PathLike[str] | None,
        scope: Array | None,
        sample: int | None,
        seed: int,
    ) -> None:
        if labels is not None and qrels is not None:
            raise InputError("labels and qrels are two sources of truth; give one")
        check_whole(sample, "the sample")
        check_whole(seed, "the seed", 0)
        snapshot, self._searcher = searcher.snapshot, searcher
        self._snapshot, self._reader, self._scope, self._seed = (
            snapshot,
            searcher.reader,
            scope,
            seed,
        )
        numbers, columns = snapshot.items.table.read(["id"])
        # In order of id, so that neither ties nor the sample depend on the order of indexing.
        numbers = numbers[np.argsort(columns["id"], kind="stable")]
        self._ranked = numbers if scope is None else numbers[np.isin(numbers, scope)]
        # The place of each number among the ranked items. -1 marks none, and its own place too.
        self._places = np.full(snapshot.manifest.next_number + 1, -1)
        self._places[self._ranked] = np.arange(len(self._ranked))

        keys: list[Key] = self._ranked.tolist() if queries is None else self._files(queries)
        outsiders = [key for key in keys if isinstance(key, Outsider)]
        if qrels is None:
            self._truth = truth.by_class(snapshot.items, outsiders, labels)
        else:
            self._truth = truth.by_qrels(snapshot.items, outsiders, qrels)
        keys_judged = [key for key in keys if key in self._truth]
        if sample is not None:
            order = np.random.default_rng(seed).permutation(len(keys_judged))
            wanted = min(sample, len(order))
            drawn = (n for n in order if len(self._relevant(keys_judged[n]).numbers))
            self._keys = [keys_judged[n] for n in sorted(itertools.islice(drawn, wanted))]
        else:
            self._keys = [key for key in keys_judged if len(self._relevant(key).numbers)]
        self._left_out = 0 if sample else len(keys) - len(self._keys)
        if not self._keys:
            raise InputError(
                "no query has a relevant image to find; put the images of each class, and any "
                "queries, in a subfolder of that name, or give --labels or --qrels"
            )
        if qrels is None and labels is None and len({id(r) for r in self._truth.values()}) == 1:
            raise InputError(
                "all the images are in one folder, so every ranking is perfect; "
                "put each class in a subfolder, or give --labels or --qrels"
            )

    def run(
        self,
        metrics: Sequence[Metric],
        measures: Sequence[str],
        progress: Progress,
    ) -> Evaluation:
        measures = list(dict.fromkeys(measures or DEFAULT_MEASURES))
        evaluators = {
            spec: _ranking_evaluator(spec, self._searcher.registry) for spec in [*measures, _CURVE]
        }
        values = [{spec: list[float | Array]() for spec in evaluators} for _ in metrics]
        names: list[str] = []
        size = max(1, min(QUERY_BATCH, _DISTANCES_AT_ONCE // len(self._ranked)))
        for start in range(0, len(self._keys), size):
            keys = self._keys[start : start + size]
            batch = self._examples(keys)
            if metrics[0].part:
                batch = self._searcher.as_parts(batch)
            for metric, found in zip(metrics, values, strict=True):
                for ranking in self._rankings(metric, keys, batch):
                    for spec, evaluator in evaluators.items():
                        found[spec].append(_measured(evaluator, ranking))
            names += [example.name for example in batch]
            progress("Evaluating", len(names), len(self._keys))
        systems = [_system(r, found, measures) for r, found in zip(metrics, values, strict=True)]
        described = {
            "images": len(self._ranked),
            "decoding": dataclasses.asdict(self._reader.decoding),
            "measures": {spec: settings.in_full(spec, evaluators[spec]) for spec in measures},
        }
        return Evaluation(systems, names, self._seed, self._left_out, described)

    def _files(self, path: str | os.PathLike[str]) -> list[Key]:
        root = os.path.abspath(on_disk(path))
        return [
            Outsider(folders.below(file, root) or os.path.basename(file), Path(file))
            if (number := self._snapshot.items.at_path(file)) is None
            else number
            for file in images_in(root, self._reader.suffixes)
        ]

    def _relevant(self, key: Key) -> Relevant:
        """What a query should find: not itself, and nothing outside the scope."""
        numbers, gains = self._truth[key].numbers, self._truth[key].gains
        kept = (self._places[numbers] >= 0) | (numbers < 0)
        if isinstance(key, int):
            kept &= numbers != key
        return Relevant(numbers[kept], gains[kept])

    def _examples(self, keys: Sequence[Key]) -> list[Example]:
        items = self._snapshot.items
        stored = iter(items.get([key for key in keys if isinstance(key, int)]))
        return [
            Example(key.name, self._reader, key.file)
            if isinstance(key, Outsider)
            else examples.of_item(next(stored), items, self._reader)
            for key in keys
        ]

    def _rankings(
        self, metric: Metric, keys: Sequence[Key], batch: Sequence[Example]
    ) -> Iterator[Ranking]:
        found = Batch(metric, [SearchQuery([example]) for example in batch], include_query=False)
        for key, ranked in zip(keys, found.rank(len(self._ranked), self._scope), strict=True):
            relevant, places = self._relevant(key), self._places[ranked.numbers]
            gains = np.zeros(len(self._ranked) + 1)
            gains[self._places[relevant.numbers]] = relevant.gains
            order = places[np.lexsort((places, ranked.distances))]
            yield Ranking(gains[order], np.sort(relevant.gains)[::-1])


def _ranking_evaluator(spec: str, registry: Registry) -> RankingEvaluator:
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
    metric: Metric, values: Mapping[str, list[float | Array]], measures: Sequence[str]
) -> System:
    measured = {spec: np.array(values[spec], dtype=float) for spec in measures}
    curve = np.array(values[_CURVE]).mean(axis=0)
    return System(metric.view_name, metric.criterion_name, metric.specs, measured, curve)
