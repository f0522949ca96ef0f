"""A learned view as a file that another collection can import: NumPy's .npz, with no pickles."""

import dataclasses
import json
import logging
import os
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant import Collection, CollectionSnapshot, StoredView
from semblant.utils.arguments import PathLike
from semblant.utils.arrays import Arrays
from semblant.utils.errors import InputError
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row
from semblant_studies.learning import training
from semblant_studies.learning.provenance import REVISION

FORMAT = 1
_FIELDS = ("key", "name", "spec", "versions", "origin", "sources", "study")

log = logging.getLogger("semblant.studies")


@dataclass(frozen=True)
class ImportedView(Report):
    view: str
    images: int
    """How many items have it already. The rest get it when they have its sources."""
    lacking: int

    def rows(self) -> list[Row]:
        return [dict(vars(self))]

    def to_json(self) -> Any:
        return self.rows()[0]

    def notes(self) -> list[str]:
        return ["Run `semblant index` to give it to the rest."] if self.lacking else []


def export_view(collection: Collection, name: str, path: PathLike) -> None:
    """Write a learned view to a file. It holds no image and no judgement."""
    with collection.snapshot() as snapshot:
        stored, manifest = snapshot.stored_view(name), snapshot.manifest
        if stored.origin != "learned":
            raise InputError(
                f"{stored.name} was not learned, so it has nothing to export; name a learned view"
            )
        needed = {stored.key}
        for view in reversed(manifest.views):
            if view.key in needed:
                needed.update(view.sources)
        views = [view for view in manifest.views if view.key in needed]
        states = {
            f"{view.key}/{part}": array
            for view in filter(snapshot.has_state, views)
            for part, array in snapshot.state(view).items()
            if part != REVISION  # It means nothing beside another collection's studies.
        }
    header = {
        "format": FORMAT,
        "decoding": dataclasses.asdict(manifest.decoding),
        "views": [{field: getattr(view, field) for field in _FIELDS} for view in views],
    }
    with writing(path) as target, target.open("wb") as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **states)


def import_view(
    collection: Collection, path: PathLike, name: str | None = None, *, replace: bool = False
) -> ImportedView:
    """Add a learned view from a file. Any views that it needs are filled by the next `index`."""
    decoding, views, states = _read(path)
    title = name or views[-1].name

    def change(snapshot: CollectionSnapshot) -> ImportedView:
        if decoding != json.loads(json.dumps(dataclasses.asdict(snapshot.manifest.decoding))):
            log.warning(
                "the view was learned on images read with %s, and may do less well here", decoding
            )
        keys: dict[int, int] = {}
        for view in views:
            start = f"{view.key}/"
            state = {n.removeprefix(start): a for n, a in states.items() if n.startswith(start)}
            if view.origin == "learned":
                hidden, sources = view is not views[-1], [keys[key] for key in view.sources]
                own = f"{title}-{view.name}" if hidden else title
                new = dataclasses.replace(view, name=own, sources=sources, hidden=hidden)
                held = training.install(snapshot, new, state, replace=replace)
            else:
                held = _source(snapshot, view, state)
            keys[view.key] = held.key
        return ImportedView(title, held.count, len(snapshot) - held.count)

    return collection.write(change)


def _source(snapshot: CollectionSnapshot, view: StoredView, trained: Arrays) -> StoredView:
    """The collection's own view of the same features, or else a new one that serves only as a source."""
    for held in snapshot.manifest.views:
        same = (held.origin, held.spec, held.versions) == (view.origin, view.spec, view.versions)
        same = same and (not trained or snapshot.has_state(held, trained))
        if same and (view.origin == "extracted" or held.name == view.name):
            return held
    if view.origin == "supplied":
        raise InputError(
            f"the view was learned from your own vectors, {view.name}; add those first"
        )
    return snapshot.add_view(dataclasses.replace(view, hidden=True), trained)


def _read(path: PathLike) -> tuple[Any, list[StoredView], Arrays]:
    try:
        with open(path, "rb") as file, np.load(file, allow_pickle=False) as archive:
            states = dict(archive)
        header = json.loads(str(states.pop("header")))
        if header["format"] > FORMAT:
            raise InputError(f"{os.fspath(path)} has format {header['format']}; upgrade Semblant")
        views = [StoredView(**{name: view[name] for name in _FIELDS}) for view in header["views"]]
        if views[-1].origin != "learned":
            raise ValueError("it ends in no learned view")
        return header["decoding"], views, states
    except OSError as error:
        raise InputError(
            f"cannot read {os.fspath(path)} ({error.strerror}); check the path"
        ) from error
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{os.fspath(path)} is no exported view; make one with `semblant views export`"
        ) from error
