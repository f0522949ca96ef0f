"""Running every query through every system, and measuring the rankings."""

import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from semblant import settings
from semblant.arguments import check_whole
from semblant.arrays import Array
from semblant.components.evaluator import Ranking, RankingEvaluator
from semblant.errors import InputError, SpecError, blame
from semblant.evaluation import truth
from semblant.evaluation.report import Evaluation, System
from semblant.evaluation.truth import Key, Outsider, Relevant
from semblant.indexing.scan import images_in
from semblant.labels import Labels
from semblant.ranking import examples
from semblant.ranking.examples import Example, Inquiry
from semblant.ranking.ranker import QUERY_BATCH, Ranker
from semblant.ranking.reading import Reading
from semblant.ranking.stages import Batch
from semblant.registry import Registry
from semblant.reports import Progress
from semblant.storage import folders

DEFAULT_MEASURES = ("map", "p@1", "p@10", "r-precision")
_CURVE = "precision-recall(points=11)"
_DISTANCES_AT_ONCE = 2_000_000


class Experiment:
    """Queries and their truth, fixed so that every system meets the same ones."""

    def __init__(
        self,
        reading: Reading,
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
        contents, self._reading = reading.contents, reading
        self._contents, self._reader, self._scope, self._seed = (
            contents,
            reading.reader,
            scope,
            seed,
        )
        numbers, columns = contents.items.table.read(["id"])
        # In order of id, so that neither ties nor the sample depend on the order of indexing.
        numbers = numbers[np.argsort(columns["id"], kind="stable")]
        self._ranked = numbers if scope is None else numbers[np.isin(numbers, scope)]
        # The place of each number among the ranked items. -1 marks none, and its own place too.
        self._places = np.full(contents.manifest.next_number + 1, -1)
        self._places[self._ranked] = np.arange(len(self._ranked))

        keys: list[Key] = self._ranked.tolist() if queries is None else self._files(queries)
        outsiders = [key for key in keys if isinstance(key, Outsider)]
        if qrels is None:
            self._truth = truth.by_class(contents.items, outsiders, labels)
        else:
            self._truth = truth.by_qrels(contents.items, outsiders, qrels)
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
        rankers: Sequence[Ranker],
        measures: Sequence[str],
        progress: Progress,
    ) -> Evaluation:
        measures = list(dict.fromkeys(measures or DEFAULT_MEASURES))
        evaluators = {
            spec: _ranking_evaluator(spec, self._reading.registry) for spec in [*measures, _CURVE]
        }
        values = [{spec: list[float | Array]() for spec in evaluators} for _ in rankers]
        names: list[str] = []
        size = max(1, min(QUERY_BATCH, _DISTANCES_AT_ONCE // len(self._ranked)))
        for start in range(0, len(self._keys), size):
            keys = self._keys[start : start + size]
            batch = self._examples(keys)
            if rankers[0].part:
                batch = self._reading.as_parts(batch)
            for ranker, found in zip(rankers, values, strict=True):
                for ranking in self._rankings(ranker, keys, batch):
                    for spec, evaluator in evaluators.items():
                        found[spec].append(_measured(evaluator, ranking))
            names += [example.name for example in batch]
            progress("Evaluating", len(names), len(self._keys))
        systems = [_system(r, found, measures) for r, found in zip(rankers, values, strict=True)]
        described = {
            "images": len(self._ranked),
            "decoding": dataclasses.asdict(self._reader.decoding),
            "measures": {spec: settings.in_full(spec, evaluators[spec]) for spec in measures},
        }
        return Evaluation(systems, names, self._seed, self._left_out, described)

    def _files(self, path: str | os.PathLike[str]) -> list[Key]:
        root = os.path.abspath(folders.on_disk(path))
        return [
            Outsider(folders.below(file, root) or os.path.basename(file), Path(file))
            if (number := self._contents.items.at_path(file)) is None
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
        items = self._contents.items
        stored = iter(items.get([key for key in keys if isinstance(key, int)]))
        return [
            Example(key.name, self._reader, key.file)
            if isinstance(key, Outsider)
            else examples.of_item(next(stored), items, self._reader)
            for key in keys
        ]

    def _rankings(
        self, ranker: Ranker, keys: Sequence[Key], batch: Sequence[Example]
    ) -> Iterator[Ranking]:
        found = Batch(ranker, [Inquiry([example]) for example in batch], include_query=False)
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
    ranker: Ranker, values: Mapping[str, list[float | Array]], measures: Sequence[str]
) -> System:
    measured = {spec: np.array(values[spec], dtype=float) for spec in measures}
    curve = np.array(values[_CURVE]).mean(axis=0)
    return System(ranker.view_name, ranker.criterion_name, ranker.specs, measured, curve)
