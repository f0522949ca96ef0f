"""From images to their statistics in several views. This is what worker processes run."""

import contextlib
import copy
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from semblant.components.extractor import Samples
from semblant.components.pixels import Pixels
from semblant.images import depth, metadata, previews
from semblant.images.reader import ImageLike, Reader
from semblant.storage import codec
from semblant.storage.sources import Member
from semblant.storage.table import NUMBER
from semblant.utils.arrays import Arrays
from semblant.utils.digests import digest_of, digest_of_file
from semblant.utils.errors import ImageError, SemblantError, blame
from semblant.views.view import View


@dataclass(frozen=True)
class Job:
    image: ImageLike
    views: tuple[int, ...]
    """The keys of the views that are wanted for it. With none, only its fields and preview are."""
    sidecars: tuple[ImageLike, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    """What is known of it without reading it."""


@dataclass
class Description:
    """What came of a job. A view that fails leaves a problem, and does not stop the others."""

    digest: bytes = b""
    size: tuple[int, int] = (0, 0)
    length: int = 0
    """Its count of bytes, if it was given as bytes."""
    statistics: dict[int, Arrays] = field(default_factory=dict)
    fields: dict[str, Any] = field(default_factory=dict)
    preview: bytes | None = None
    is_modelled: bool = True
    """False if no view was wanted."""
    problems: list[str] = field(default_factory=list)
    out_of_range: bool = False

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
class Describer:
    """Decodes each image once, and runs each extractor once however many views share it."""

    reader: Reader
    views: Mapping[int, View]

    def __call__(self, jobs: Sequence[Job]) -> list[Description]:
        descriptions = [Description() for _ in jobs]
        images: dict[int, Pixels] = {}
        for index, (job, description) in enumerate(zip(jobs, descriptions, strict=True)):
            with description.noting_problems():
                images[index] = self._read(job, description)
        for extractor in dict.fromkeys(view.extractor for view in self.views.values()):
            sharing = {key: view for key, view in self.views.items() if view.extractor == extractor}
            wanted = {i: images[i] for i in images if not sharing.keys().isdisjoint(jobs[i].views)}
            for index, samples in _extract(next(iter(sharing.values())), wanted, descriptions):
                for key in sharing.keys() & jobs[index].views:
                    # A density that changes its samples must not change another's.
                    own = copy.deepcopy(samples) if len(sharing) > 1 else samples
                    with descriptions[index].noting_problems():
                        descriptions[index].statistics[key] = _fit(sharing[key], own)
        return descriptions

    def _read(self, job: Job, description: Description) -> Pixels:
        image, fields = _fetched(job.image), description.fields
        # The digest comes first, so that an edit in between is seen by the next run.
        digest = _digest(image)
        pixels = self.reader.read(image, None, lambda file: fields.update(metadata.of_image(file)))
        if isinstance(image, Image.Image):
            fields |= metadata.of_image(image)
        description.digest = digest or digest_of(pixels.source.tobytes())
        description.size, description.is_modelled = pixels.full_size, bool(job.views)
        description.length = len(image) if isinstance(image, bytes | bytearray) else 0
        description.out_of_range = depth.is_out_of_range(pixels)
        description.preview = previews.encoded(pixels)
        fields |= job.fields
        for sidecar in job.sidecars:
            with description.noting_problems():
                fields |= _of_sidecar(sidecar)
        return pixels


def _fetched(image: ImageLike) -> ImageLike:
    return image.read() if isinstance(image, Member) else image


def _of_sidecar(sidecar: ImageLike) -> dict[str, Any]:
    try:
        packet = sidecar.read() if isinstance(sidecar, Member) else Path(str(sidecar)).read_bytes()
        return metadata.of_xmp(packet)
    except (OSError, ValueError, ImageError) as error:
        raise ImageError(
            f"it is indexed without its XMP sidecar, which cannot be read ({error}); "
            "write that again, or delete it"
        ) from error


def _extract(
    view: View, images: dict[int, Pixels], descriptions: list[Description]
) -> list[tuple[int, Samples]]:
    if len(images) > 1:
        # If the batch fails, each image is tried alone to find out whose fault that was.
        with contextlib.suppress(SemblantError, MemoryError):
            return list(zip(images, view.extract(list(images.values())), strict=True))
    extracted = []
    for index, image in images.items():
        with descriptions[index].noting_problems():
            extracted.append((index, view.extract([image])[0]))
    return extracted


def _fit(view: View, samples: Samples) -> Arrays:
    statistics = view.fit(samples)
    with blame(view.density):
        if NUMBER in statistics:
            raise ValueError(f"it returned an array called {NUMBER}, which is the store's own name")
        codec.check_storable(statistics)
    return statistics


def _digest(image: ImageLike) -> bytes | None:
    if isinstance(image, str | os.PathLike):
        return digest_of_file(image)
    return digest_of(image) if isinstance(image, bytes | bytearray) else None
