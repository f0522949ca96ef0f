"""From images to their statistics in several views. This is what worker processes run."""

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from semblant.arrays import Arrays
from semblant.components.extractor import Samples
from semblant.errors import SemblantError
from semblant.images.pixels import Pixels
from semblant.images.reader import ImageLike, Reader
from semblant.storage.catalog import digest_of, digest_of_file
from semblant.views import View


@dataclass(frozen=True)
class Job:
    image: ImageLike
    views: tuple[int, ...]
    """The keys of the views that are wanted for it."""


@dataclass
class Description:
    """What came of a job. A view that fails leaves a problem, and does not stop the others."""

    digest: bytes = b""
    size: tuple[int, int] = (0, 0)
    statistics: dict[int, Arrays] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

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
                pixels = self.reader.read(job.image)
                description.digest, description.size = _digest(job.image, pixels), pixels.full_size
                images[index] = pixels
        for extractor in dict.fromkeys(view.extractor for view in self.views.values()):
            sharing = {key: view for key, view in self.views.items() if view.extractor == extractor}
            wanted = {i: images[i] for i in images if not sharing.keys().isdisjoint(jobs[i].views)}
            for index, samples in _extract(next(iter(sharing.values())), wanted, descriptions):
                for key in sharing.keys() & jobs[index].views:
                    with descriptions[index].noting_problems():
                        descriptions[index].statistics[key] = sharing[key].fit(samples.values)
        return descriptions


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


def _digest(image: ImageLike, pixels: Pixels) -> bytes:
    if isinstance(image, str | os.PathLike):
        return digest_of_file(image)
    return digest_of(image if isinstance(image, bytes | bytearray) else pixels.source.tobytes())
