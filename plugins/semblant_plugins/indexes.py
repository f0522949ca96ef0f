"""The indexes that every write keeps: those of the usual searches, and of any that has lacked its own."""

import contextlib
import json
import logging
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from semblant import CollectionSnapshot, Pipeline, Scorer, SemblantError
from semblant.utils.errors import blame

FEWEST = 64
"""For fewer items, planning the searches would be much of a write, and no index is of use."""

Search: TypeAlias = tuple[str | None, Sequence[Scorer]]
"""The spec of its first stage, and the views that see every item."""

log = logging.getLogger("semblant.indexes")


def update(snapshot: CollectionSnapshot) -> None:
    for search in (*_usual(snapshot), *_wanted(snapshot)) if len(snapshot) >= FEWEST else ():
        try:
            _write(snapshot, search)
        except SemblantError as error:  # The write itself is committed all the same.
            log.warning("searches are not made ready: %s", error)


def want(snapshot: CollectionSnapshot, search: Search) -> None:
    if (note := _note(search)) not in map(_note, _usual(snapshot)):
        snapshot.workspace.files.note(note)


def _write(snapshot: CollectionSnapshot, search: Search) -> None:
    """The index of the first stage that would answer it, or else what a scan maps."""
    spec, scorers = search
    for stage in snapshot.stages_from(spec):
        with blame(stage):
            if stage.index(scorers):
                return
    for scorer in scorers:
        for block in scorer.files.blocks() if scorer.keeps_blocks else ():
            scorer.keep(block)


def _usual(snapshot: CollectionSnapshot) -> Iterator[Search]:
    """For a picture, for a part, for their sources, for words, and in each view that those leave out."""
    used = set()
    for part in (False, True):
        with contextlib.suppress(SemblantError):  # A search will say why it cannot be made.
            pipeline: Pipeline | None = snapshot.plan({"part": part}, warns=False)
            while pipeline:
                used |= {view.view for view in pipeline.views}
                yield _of(snapshot, pipeline)
                pipeline = pipeline.tracing
    for view in snapshot.usable_views():
        if view.name not in used or snapshot.view(view).reads_text:
            with contextlib.suppress(SemblantError):
                yield _of(snapshot, snapshot.plan({"views": [view.name]}, warns=False))


def _wanted(snapshot: CollectionSnapshot) -> Iterator[Search]:
    for note in snapshot.workspace.files.notes():
        # Its view or stage may have gone since, and a stranger's cache may hold anything.
        with contextlib.suppress(SemblantError, ValueError, TypeError, RecursionError):
            spec, views = json.loads(note)
            if views and snapshot.stages_from(spec := str(spec) if spec else None):
                yield spec, [snapshot.scorer(str(view), str(own)) for view, own in views]


def _of(snapshot: CollectionSnapshot, pipeline: Pipeline) -> Search:
    scorers = [snapshot.scorer(view.view, view.criterion) for view in pipeline.first_views]
    return pipeline.first_stage, scorers


def _note(search: Search) -> str:
    spec, scorers = search
    return json.dumps([spec, [[scorer.stored.name, scorer.spec] for scorer in scorers]])
