"""The searches whose indexes every write keeps: the usual ones, and any that has lacked its own."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from semblant.scoring.scorer import Scorer
from semblant.search.pipeline import Pipeline
from semblant.storage import codec
from semblant.utils.errors import SemblantError

if TYPE_CHECKING:
    from semblant.search.snapshot import CollectionSnapshot

Search: TypeAlias = tuple[str | None, list[Scorer]]
"""The spec of its first stage, and the views that see every item."""


def searches(snapshot: CollectionSnapshot) -> Iterator[Search]:
    yield from _usual(snapshot)
    for note in snapshot.workspace.files.notes():
        # Its view may have gone since, and a stranger's cache may hold anything.
        with contextlib.suppress(SemblantError, ValueError, TypeError):
            spec, views = codec.from_json(note)
            if views:
                yield spec and str(spec), [snapshot.scorer(str(v), str(c)) for v, c in views]


def keep(snapshot: CollectionSnapshot, search: Search) -> None:
    if (note := _note(search)) not in map(_note, _usual(snapshot)):
        snapshot.workspace.files.note(note)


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


def _of(snapshot: CollectionSnapshot, pipeline: Pipeline) -> Search:
    scorers = [snapshot.scorer(view.view, view.criterion) for view in pipeline.first_views]
    return pipeline.first_stage, scorers


def _note(search: Search) -> str:
    spec, scorers = search
    return codec.to_json([spec, [[scorer.stored.name, scorer.spec] for scorer in scorers]])
