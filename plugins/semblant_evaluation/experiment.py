"""Running every query through every system, and measuring the rankings."""

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from semblant.components.evaluator import Ranking, RankingEvaluator
from semblant.plugins import settings
from semblant.plugins.registry import Registry
from semblant.scoring import examples
from semblant.scoring.examples import Example
from semblant.scoring.metric import QUERY_BATCH
from semblant.scoring.top import Ranked
from semblant.search.snapshot import CollectionSnapshot
from semblant.sources.scan import images_in
from semblant.storage import folders
from semblant.storage.labels import Labels
from semblant.utils.arguments import check_whole
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError, SpecError, blame
from semblant.utils.files import whole_folder, writing
from semblant.utils.names import on_disk
from semblant.utils.reports import Progress
from semblant_evaluation import runs, truth
from semblant_evaluation.report import Evaluation, System
from semblant_evaluation.systems import Contender
from semblant_evaluation.truth import Key, Outsider, Relevant

DEFAULT_MEASURES = ("map", "p@1", "p@10", "r-precision")
_CURVE = "precision-recall(points=11)"
_DISTANCES_AT_ONCE = 2_000_000


class Experiment:
    """Queries and their truth, fixed so that every system meets the same ones."""

    def __init__(
        self,
        snapshot: CollectionSnapshot,
        *,
        labels: Labels | None,
        qrels: str | os.PathLike[str] | None,
        queries: str | os.PathLike[str] | None,
        scope: Array | None,
        sample: int | None,
        seed: int,
        depth: int | None,
        judged_only: bool,
    ) -> None:
        if labels is not None and qrels is not None:
            raise InputError("labels and qrels are two sources of truth; give one")
        check_whole(sample, "the sample")
        check_whole(seed, "the seed", 0)
        check_whole(depth, "the depth")
        self._snapshot, self._reader, self._seed = snapshot, snapshot.reader, seed
        self._depth, self._judged_only = depth, judged_only
        numbers, columns = snapshot.items.table.read(["id"])
        # In order of id, so that neither ties nor the sample depend on the order of indexing.
        numbers = numbers[np.argsort(columns["id"], kind="stable")]
        self._ranked = numbers if scope is None else numbers[np.isin(numbers, scope)]
        # Each item number's place among the ranked items, or -1. The spare last entry serves number -1.
        self.places = np.full(snapshot.manifest.next_number + 1, -1)
        self.places[self._ranked] = np.arange(len(self._ranked))

        keys: list[Key] = self._ranked.tolist() if queries is None else self._files(queries)
        outsiders = self._outsiders = [key for key in keys if isinstance(key, Outsider)]
        if qrels is None:
            self._truth = truth.by_class(snapshot, outsiders, labels)
        else:
            self._truth = truth.by_qrels(snapshot.items, outsiders, qrels)
        keys_judged = [key for key in keys if key in self._truth]
        if sample is not None:
            order = np.random.default_rng(seed).permutation(len(keys_judged))
            wanted = min(sample, len(order))
            drawn = (n for n in order if self._has_relevant(keys_judged[n]))
            self._keys = [keys_judged[n] for n in sorted(itertools.islice(drawn, wanted))]
        else:
            self._keys = [key for key in keys_judged if self._has_relevant(key)]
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

    def outside(self, path: str | os.PathLike[str]) -> list[Contender]:
        """The systems of a TREC run."""
        items = self._snapshot.items
        return runs.read(path, items, truth.query_names(items, self._outsiders), self._keys)

    def run(
        self,
        contenders: Sequence[Contender],
        measures: Sequence[str],
        progress: Progress,
        *,
        part: bool,
        save_runs: str | os.PathLike[str] | None,
    ) -> Evaluation:
        measures = list(dict.fromkeys(measures or DEFAULT_MEASURES))
        evaluators = {
            spec: _ranking_evaluator(spec, self._snapshot.registry) for spec in [*measures, _CURVE]
        }
        values = [{spec: list[float | Array]() for spec in evaluators} for _ in contenders]
        names: list[str] = []
        unjudged: list[bool] = []
        with self._writer(save_runs, contenders) as writer:
            for keys, batch in self._batches(part=part):
                truths = list(map(self._relevant, keys))
                for row, contender in enumerate(contenders):
                    found = contender.rank(keys, batch, len(self._ranked))
                    for key, example, relevant, whole in zip(
                        keys, batch, truths, found, strict=True
                    ):
                        ranked, ranking = self._judged(key, whole, relevant)
                        for spec, evaluator in evaluators.items():
                            values[row][spec].append(_measured(evaluator, ranking))
                        unjudged += (
                            [] if ranking.unjudged is None else ranking.unjudged[:10].tolist()
                        )
                        if writer:
                            writer.add(row, example.name, ranked, relevant)
                names += [example.name for example in batch]
                progress("Evaluating", len(names), len(self._keys))
        systems = [_system(c, found, measures) for c, found in zip(contenders, values, strict=True)]
        described = {
            "images": len(self._ranked),
            "depth": self._depth,
            "judged_only": self._judged_only,
            "decoding": dataclasses.asdict(self._reader.decoding),
            "measures": {spec: settings.in_full(spec, evaluators[spec]) for spec in measures},
            "lower_is_better": [spec for spec in measures if evaluators[spec].lower_is_better],
            "plugins": self._snapshot.registry.versions(),
        }
        # Judgements that name only the relevant items say that all others are not.
        is_pooled = any(len(t.judged) > len(t.numbers) for t in self._truth.values())
        share = sum(unjudged) / max(len(unjudged), 1) if is_pooled else 0
        return Evaluation(systems, names, self._seed, self._left_out, described, unjudged=share)

    def _batches(self, *, part: bool) -> Iterator[tuple[list[Key], list[Example]]]:
        size = max(1, min(QUERY_BATCH, _DISTANCES_AT_ONCE // len(self._ranked)))
        for start in range(0, len(self._keys), size):
            batch = self._examples(keys := self._keys[start : start + size])
            yield keys, self._snapshot.as_parts(batch) if part else batch

    @contextlib.contextmanager
    def _writer(
        self, folder: str | os.PathLike[str] | None, contenders: Sequence[Contender]
    ) -> Iterator[runs.Writer | None]:
        if folder is None:
            yield None
            return
        with whole_folder(Path(folder).absolute()) as draft, writing(folder):
            yield runs.Writer(draft, contenders, {i.number: i.id for i in self._snapshot.items})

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
        found = self._truth[key]
        kept, judged = self._counts(key, found.numbers), self._counts(key, found.judged)
        return Relevant(found.numbers[kept], found.gains[kept], found.judged[judged], found.junk)

    def _has_relevant(self, key: Key) -> bool:
        return bool(self._counts(key, self._truth[key].numbers).any())

    def _counts(self, key: Key, numbers: Array) -> Array:
        kept = (self.places[numbers] >= 0) | (numbers < 0)
        return np.asarray(kept & (numbers != key) if isinstance(key, int) else kept)

    def _examples(self, keys: Sequence[Key]) -> list[Example]:
        items = self._snapshot.items
        stored = iter(items.get([key for key in keys if isinstance(key, int)]))
        return [
            Example(key.name, self._reader, key.file)
            if isinstance(key, Outsider)
            else examples.of_item(next(stored), items, self._reader)
            for key in keys
        ]

    def _judged(self, key: Key, whole: Ranked, relevant: Relevant) -> tuple[Ranked, Ranking]:
        """The part of a ranking that counts, and its gains."""
        gains = np.full(len(self.places), np.nan)
        gains[relevant.judged], gains[relevant.numbers] = 0, relevant.gains
        gains[-1] = np.nan  # Nothing is known of a hit that is no item.
        kept = self._counts(key, whole.numbers) & ~np.isin(
            whole.numbers, relevant.junk[relevant.junk >= 0]
        )
        if self._judged_only:
            kept &= ~np.isnan(gains[whole.numbers])
        ranked = Ranked(*(column[kept][: self._depth] for column in whole))
        own, irrelevant = gains[ranked.numbers], len(relevant.judged) - len(relevant.numbers)
        ideal = np.sort(relevant.gains)[::-1]
        return ranked, Ranking(np.nan_to_num(own), ideal, np.isnan(own), irrelevant)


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
    contender: Contender, values: Mapping[str, list[float | Array]], measures: Sequence[str]
) -> System:
    measured = {spec: np.array(values[spec], dtype=float) for spec in measures}
    curve = np.array(values[_CURVE]).mean(axis=0)
    view, criterion = contender.names["view"], contender.names["criterion"]
    return System(
        view, criterion, contender.specs, measured, curve, contender.pipeline, contender.names
    )
