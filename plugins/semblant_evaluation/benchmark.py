"""The queries of an experiment and their relevance judgements, the same for every system."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from semblant import CollectionSnapshot, Example, Labels, Ranked, Ranking
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Array
from semblant.utils.errors import InputError
from semblant.utils.names import on_disk
from semblant_evaluation import truth
from semblant_evaluation.truth import ExternalQuery, Key, Relevant
from semblant_folders import images_in

_DISTANCES_AT_ONCE = 2_000_000


class Benchmark:
    def __init__(
        self,
        snapshot: CollectionSnapshot,
        scope: Array | None,
        queries: PathLike | None,
        labels: Labels | None,
        qrels: PathLike | None,
    ) -> None:
        if labels is not None and qrels is not None:
            raise InputError("labels and qrels are two sources of truth; give one")
        self._snapshot = snapshot
        numbers, columns = snapshot.items.table.read(["id"])
        # In order of id, so that neither ties nor the sample depend on the order of indexing.
        numbers = numbers[np.argsort(columns["id"], kind="stable")]
        self.numbers = numbers if scope is None else numbers[np.isin(numbers, scope)]
        """Those of the items that are ranked."""
        self.places = np.full(numbers.max(initial=0) + 2, -1)
        """Each item number's place among those, or -1. The spare last entry serves number -1."""
        self.places[self.numbers] = np.arange(len(self.numbers))
        self.candidates = self.numbers.tolist() if queries is None else self._files(queries)
        """The possible queries, with or without anything to find."""
        self.external = [key for key in self.candidates if isinstance(key, ExternalQuery)]
        if qrels is None:
            self._truth = truth.by_class(snapshot, self.external, labels)
        else:
            self._truth = truth.by_qrels(snapshot, self.external, qrels)
        self._is_by_folder = qrels is None and labels is None

    @property
    def is_pooled(self) -> bool:
        """Whether it names irrelevant items. If not, all but the relevant ones are irrelevant."""
        return any(len(own.judged) > len(own.numbers) for own in self._truth.values())

    def queries(self, sample: int | None, seed: int) -> list[Key]:
        """Those that have something to find: all, or a random sample."""
        judged = [key for key in self.candidates if key in self._truth]
        order = np.random.default_rng(seed).permutation(len(judged))
        usable = (n for n in order if self._counts(judged[n], self._truth[judged[n]].numbers).any())
        if not (chosen := sorted(itertools.islice(usable, min(sample or len(order), len(order))))):
            raise InputError(
                "no query has a relevant image to find; put the images of each class, and any "
                "queries, in a subfolder of that name, or give --labels or --qrels"
            )
        if self._is_by_folder and len({id(own) for own in self._truth.values()}) == 1:
            raise InputError(
                "all the images are in one folder, so every ranking is perfect; "
                "put each class in a subfolder, or give --labels or --qrels"
            )
        return [judged[n] for n in chosen]

    def batches(
        self, keys: Sequence[Key], *, part: bool
    ) -> Iterator[tuple[Sequence[Key], list[Example]]]:
        snapshot = self._snapshot
        size = max(1, min(snapshot.batch_size, _DISTANCES_AT_ONCE // len(self.numbers)))
        for start in range(0, len(keys), size):
            batch = keys[start : start + size]
            items = snapshot.items.get([key for key in batch if isinstance(key, int)])
            stored = iter(snapshot.examples_of(items))
            examples = [
                next(stored)
                if isinstance(key, int)
                else Example(key.name, snapshot.reader, key.file)
                for key in batch
            ]
            yield batch, snapshot.as_parts(examples) if part else examples

    def relevant(self, key: Key) -> Relevant:
        """What a query should find: not itself, and nothing outside the scope."""
        found = self._truth[key]
        kept, judged = self._counts(key, found.numbers), self._counts(key, found.judged)
        return Relevant(found.numbers[kept], found.gains[kept], found.judged[judged], found.junk)

    def judged(
        self, key: Key, whole: Ranked, relevant: Relevant, depth: int | None, *, judged_only: bool
    ) -> tuple[Ranked, Ranking]:
        """The part of a ranking that counts, and its gains."""
        gains = np.full(len(self.places), np.nan)
        gains[relevant.judged], gains[relevant.numbers] = 0, relevant.gains
        gains[-1] = np.nan  # Nothing is known of a hit that is no item.
        is_junk = np.isin(whole.numbers, relevant.junk[relevant.junk >= 0])
        kept = self._counts(key, whole.numbers) & ~is_junk
        if judged_only:
            kept &= ~np.isnan(gains[whole.numbers])
        ranked = Ranked(*(column[kept][:depth] for column in whole))
        own, irrelevant = gains[ranked.numbers], len(relevant.judged) - len(relevant.numbers)
        ideal = np.sort(relevant.gains)[::-1]
        return ranked, Ranking(np.nan_to_num(own), ideal, np.isnan(own), irrelevant)

    def _files(self, path: PathLike) -> list[Key]:
        root, keys = Path(os.path.abspath(on_disk(path))), list[Key]()
        for file in map(Path, images_in(str(root), self._snapshot.reader.suffixes)):
            name = file.relative_to(root).as_posix() if root in file.parents else file.name
            number = self._snapshot.items.at_path(file)
            keys.append(ExternalQuery(name, file) if number is None else number)
        return keys

    def _counts(self, key: Key, numbers: Array) -> Array:
        """A mask of the items that count for a query."""
        kept = (self.places[numbers] >= 0) | (numbers < 0)
        return np.asarray(kept & (numbers != key) if isinstance(key, int) else kept)
