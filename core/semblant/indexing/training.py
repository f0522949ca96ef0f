"""Training the densities that need it, on a sample of the images that are about to be indexed."""

import contextlib
import dataclasses
import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from semblant.indexing.describe import Describer, Job
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.arrays import Array
from semblant.utils.errors import ImageError
from semblant.utils.reports import Progress, counted
from semblant.views import selection
from semblant.views.view import View

K = TypeVar("K")

_IMAGES = 256
_FEW = 20

log = logging.getLogger(__name__)


def prepared(
    workspace: Workspace, describer: Describer, work: Iterable[tuple[K, Job]], progress: Progress
) -> tuple[Describer, Iterable[tuple[K, Job]]]:
    """The describer with every view trained, and all of the work. A stream gives its first images."""
    if not (waiting := {key: view for key, view in describer.views.items() if view.needs_training}):
        return describer, work
    if isinstance(work, Sequence):
        sample = [work[n] for n in np.random.default_rng(0).permutation(len(work))[:_IMAGES]]
    else:
        sample = list(itertools.islice(rest := iter(work), _IMAGES))
        work = itertools.chain(sample, rest)
    if not (jobs := [job for _, job in sample]):
        return describer, work
    trained = {
        key: view.train(_samples(describer, view, jobs, progress), len(jobs))
        for key, view in waiting.items()
    }
    for view in trained.values() if len(jobs) < _FEW else ():
        log.warning(
            "%s is trained for good on only %s; once there are more, remove it and add it again",
            *(view.name, counted(len(jobs), "image")),
        )

    def keep(snapshot: StoreSnapshot) -> dict[int, View]:
        """Another writer may have trained a view meanwhile, and then its training stands."""
        held = [stored for stored in snapshot.manifest.views if stored.key in trained]
        for stored in held:
            if (state := trained[stored.key].trained) is not None and not snapshot.has_state(
                stored
            ):
                snapshot.put_state(stored, state)
        return {s.key: selection.build(snapshot, s, workspace.registry) for s in held}

    return dataclasses.replace(describer, views={**describer.views, **workspace.write(keep)}), work


def _samples(
    describer: Describer, view: View, jobs: Sequence[Job], progress: Progress
) -> Iterator[Array]:
    for done, job in enumerate(jobs, start=1):
        with contextlib.suppress(ImageError):  # It is reported when it is indexed.
            yield view.extract([describer.reader.read(job.image)])[0].values
        progress("Training", done, len(jobs))
