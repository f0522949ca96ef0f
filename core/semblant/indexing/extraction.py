"""Feature extraction: from images to their statistics, fields and previews. Workers run this."""

import contextlib
import copy
import itertools
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypeAlias

from semblant.components.annotator import Annotator, Picture
from semblant.components.component import Component
from semblant.components.extractor import Samples
from semblant.components.pixels import Pixels
from semblant.images import depth, previews
from semblant.images.reader import ImageLike, Reader
from semblant.storage import codec
from semblant.storage.sources import Member
from semblant.storage.table import NUMBER
from semblant.utils import values
from semblant.utils.arrays import Arrays
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import SemblantError, blame
from semblant.views.view import View

_BATCH = 8


@dataclass(frozen=True)
class ExtractionJob:
    """An image, with the keys of the views and the names of the annotators that it needs."""

    image: ImageLike
    views: Sequence[int]
    annotators: Sequence[str] = ()
    companions: Mapping[str, str | Member] = field(default_factory=dict)
    preview_side: int = previews.SIDE


@dataclass
class ExtractedFeatures:
    """A job's result. A view or annotator that fails adds a problem, and the others go on."""

    digest: bytes = b""
    """Empty if the image could not be read."""
    size: tuple[int, int] = (0, 0)
    length: int = 0
    """Its count of bytes, if it was given as bytes."""
    statistics: dict[int, Arrays] = field(default_factory=dict)
    fields: dict[str, dict[str, values.Stored]] = field(default_factory=dict)
    """By annotator and then by name."""
    preview: bytes | None = None
    problems: list[str] = field(default_factory=list)
    out_of_range: bool = False

    @classmethod
    def crashed(cls) -> "ExtractedFeatures":
        cause = "the process that read it crashed or was killed"
        return cls(problems=[f"{cause}; convert it, or leave it out with --exclude"])

    @contextlib.contextmanager
    def noting_problems(self) -> Iterator[None]:
        try:
            yield
        except SemblantError as error:
            self.problems.append(str(error))
        except OSError as error:
            self.problems.append(f"{error.strerror}; check the path and its permissions")
        except MemoryError:
            self.problems.append("out of memory; use a smaller --max-side, or fewer --jobs")


@dataclass(frozen=True)
class FeatureExtraction:
    """Decodes each image once, and runs each extractor once however many views share it."""

    reader: Reader
    views: Mapping[int, View]
    annotators: Mapping[str, Annotator] = field(default_factory=dict)

    def __call__(self, jobs: Sequence[ExtractionJob]) -> list[ExtractedFeatures]:
        results = [ExtractedFeatures() for _ in jobs]
        images: dict[int, Pixels] = {}
        for index, (job, result) in enumerate(zip(jobs, results, strict=True)):
            with result.noting_problems():
                images[index] = self._decode_and_annotate(job, result)
        for extractor in dict.fromkeys(view.extractor for view in self.views.values()):
            sharing = {key: view for key, view in self.views.items() if view.extractor == extractor}
            wanted = {i: images[i] for i in images if not sharing.keys().isdisjoint(jobs[i].views)}
            for index, samples in _extract(next(iter(sharing.values())), wanted, results):
                for key in sharing.keys() & jobs[index].views:
                    # A density that changes its samples must not change another's.
                    own = copy.deepcopy(samples) if len(sharing) > 1 else samples
                    with results[index].noting_problems():
                        results[index].statistics[key] = _fit(sharing[key], own)
        return results

    def each(self, jobs: Iterable[ExtractionJob]) -> Generator[ExtractedFeatures, None, None]:
        """Each job's result, worked out in this process."""
        yield from itertools.chain.from_iterable(map(self, self.batches(jobs)))

    def passes(self) -> tuple[Self, Self]:
        """Its quick part and its slow part. If every view is slow, they are all in the first."""
        first = {key: view for key, view in self.views.items() if not view.is_slow} or self.views
        rest = {key: view for key, view in self.views.items() if key not in first}
        quick = {name: each for name, each in self.annotators.items() if not each.is_slow}
        slow = {name: each for name, each in self.annotators.items() if each.is_slow}
        return type(self)(self.reader, first, quick), type(self)(self.reader, rest, slow)

    def batches(self, jobs: Iterable[ExtractionJob]) -> Iterator[list[ExtractionJob]]:
        """As many at a time as one call should hold in memory."""
        size, remaining = _BATCH if self.reader.decoding.max_side else 1, iter(jobs)
        return iter(lambda: list(itertools.islice(remaining, size)), [])

    @property
    def components(self) -> list[Component]:
        """Those whose classes a worker must have."""
        parts = [part for view in self.views.values() for part in view.components]
        return [*self.reader.decoders, *self.annotators.values(), *parts]

    def _decode_and_annotate(self, job: ExtractionJob, result: ExtractedFeatures) -> Pixels:
        image = job.image.read() if isinstance(job.image, Member) else job.image
        # The digest comes first, so that an edit in between is seen by the next run.
        digest, read = None, None
        if isinstance(image, str | os.PathLike):
            digest, read = digest_of_file(image), Path(image).read_bytes
        elif isinstance(image, bytes | bytearray):
            digest, read, result.length = digest_of(image), lambda: bytes(image), len(image)

        def pixels_at(max_side: int | None) -> Pixels:
            decoding = replace(self.reader.decoding, max_side=max_side)
            return replace(self.reader, decoding=decoding).read(image)

        companions = {
            name: file.read if isinstance(file, Member) else Path(file).read_bytes
            for name, file in job.companions.items()
        }
        with self.reader.opened(image) as (pixels, opened):
            picture = Picture(pixels, pixels_at, opened, read, companions, result.problems.append)
            for name in job.annotators:
                with result.noting_problems():
                    result.fields[name] = _annotate(self.annotators[name], picture)
        result.size, result.preview = pixels.full_size, previews.encoded(pixels, job.preview_side)
        result.out_of_range = depth.is_out_of_range(pixels)
        result.digest = digest or digest_of(pixels.source.tobytes())
        return pixels


ExtractAll: TypeAlias = Callable[
    [FeatureExtraction, Iterable[ExtractionJob]], Generator[ExtractedFeatures, None, None]
]
"""Gives each job's result, in order."""


def _annotate(annotator: Annotator, picture: Picture) -> dict[str, values.Stored]:
    stored = {}
    with blame(annotator):
        for name, value in annotator.annotate(picture).items():
            if name not in annotator.fields:
                raise ValueError(f"it gave {name!r}, which is not among its fields")
            try:
                if not values.is_missing(value):
                    stored[name] = values.stored(value, annotator.fields[name], name)
            except ValueError as error:
                raise ValueError(f"its {name} is {value!r:.60}: {error}") from None
    return stored


def _extract(
    view: View, images: dict[int, Pixels], results: list[ExtractedFeatures]
) -> list[tuple[int, Samples]]:
    if len(images) > 1:
        # If the batch fails, each image is tried alone to find the one at fault.
        with contextlib.suppress(SemblantError, MemoryError):
            return list(zip(images, view.extract(list(images.values())), strict=True))
    extracted = []
    for index, image in images.items():
        with results[index].noting_problems():
            extracted.append((index, view.extract([image])[0]))
    return extracted


def _fit(view: View, samples: Samples) -> Arrays:
    statistics = view.fit(samples)
    with blame(view.density):
        if NUMBER in statistics:
            raise ValueError(f"it returned an array called {NUMBER}, which is the store's own name")
        codec.check_storable(statistics)
    return statistics
