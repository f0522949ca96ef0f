"""A learned view as a file that another collection can import: NumPy's .npz, with no pickles."""

import dataclasses
import json
import logging
import os
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from semblant.plugins.registry import Registry
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays
from semblant.utils.errors import InputError
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row
from semblant.views import selection
from semblant.views.learned import joined, section
from semblant_studies.learning import training
from semblant_studies.persistence import REVISION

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


def export(snapshot: StoreSnapshot, stored: StoredView, path: str | os.PathLike[str]) -> None:
    if stored.origin != "learned":
        raise InputError(
            f"{stored.name} was not learned, so it has nothing to export; name a learned view"
        )
    needed = {stored.key}
    for view in reversed(snapshot.manifest.views):
        if view.key in needed:
            needed.update(view.sources)
    views = [view for view in snapshot.manifest.views if view.key in needed]
    header = {
        "format": FORMAT,
        "decoding": dataclasses.asdict(snapshot.manifest.decoding),
        "views": [{name: getattr(view, name) for name in _FIELDS} for view in views],
    }
    states = joined(
        {str(view.key): snapshot.state(view) for view in views if snapshot.has_state(view)}
    )
    # A revision means nothing beside another collection's studies.
    states = {name: part for name, part in states.items() if name.split("/")[1:] != [REVISION]}
    with writing(path) as target, target.open("wb") as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **states)


def import_(
    snapshot: StoreSnapshot,
    path: str | os.PathLike[str],
    name: str | None,
    registry: Registry,
    *,
    replace: bool,
) -> ImportedView:
    manifest = snapshot.manifest
    decoding, views, states = _read(path)
    if decoding != json.loads(json.dumps(dataclasses.asdict(manifest.decoding))):
        log.warning(
            "the view was learned on images read with %s, and may do less well here", decoding
        )
    keys: dict[int, int] = {}
    name = name or views[-1].name
    for view in views:
        if view.origin == "learned":
            last = view is views[-1]
            own = name if last else f"{name}-{view.name}"
            new = dataclasses.replace(
                view, name=own, sources=[keys[k] for k in view.sources], hidden=not last
            )
            held = training.install(
                snapshot, new, section(states, str(view.key)), registry, replace=replace
            )
        else:
            held = _source(snapshot, view, section(states, str(view.key)), registry)
        keys[view.key] = held.key
    return ImportedView(name, held.count, manifest.count - held.count)


def _source(
    snapshot: StoreSnapshot, view: StoredView, trained: Arrays, registry: Registry
) -> StoredView:
    """The collection's own view of the same features, or else a new one that serves only as a source."""
    manifest = snapshot.manifest
    for held in manifest.views:
        same = (held.origin, held.spec, held.versions) == (view.origin, view.spec, view.versions)
        same = same and (not trained or snapshot.has_state(held, trained))
        if same and (view.origin == "extracted" or held.name == view.name):
            return held
    if view.origin == "supplied":
        raise InputError(
            f"the view was learned from your own vectors, {view.name}; add those first"
        )
    manifest.views.append(dataclasses.replace(view, key=manifest.new_key(), hidden=True))
    if trained:
        snapshot.put_state(manifest.views[-1], trained)
    selection.build(snapshot, manifest.views[-1], registry)
    return manifest.views[-1]


def _read(path: str | os.PathLike[str]) -> tuple[Any, list[StoredView], Arrays]:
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
