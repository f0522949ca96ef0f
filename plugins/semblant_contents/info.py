"""What a collection holds."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any

from semblant import Collection, CollectionSnapshot, StoredView
from semblant.utils.errors import MissingMemberError, SpecError, blame
from semblant.utils.paths import is_url
from semblant.utils.reports import Report, Row, counted

_USES = {"wholes": "default", "parts": "parts", "sources": "sources", "words": "text"}


@dataclass(frozen=True)
class Info(Report):
    store: str | None
    format: int
    images: int
    views: list[Row]
    folders: list[Row]
    excludes: list[str]
    max_side: int | None
    range: tuple[float, float] | None
    of_plugins: dict[str, list[Row]]
    """Plugins' tables by name. Each is an attribute too."""

    def __getattr__(self, name: str) -> list[Row]:
        tables: dict[str, list[Row]] = vars(self).get("of_plugins", {})
        if name not in tables:
            raise MissingMemberError(
                f"no plugin adds {name} to info; install or enable one that does"
            )
        return tables[name]

    def to_json(self) -> Any:
        own = dataclasses.asdict(self)
        tables = own.pop("of_plugins")
        return own | {name: rows for name, rows in tables.items() if name not in own}

    def rows(self) -> list[Row]:
        return self.views

    def tables(self) -> list[list[Row]]:
        views = [
            {"view": view["name"], "images": view["images"], "coverage": f"{view['coverage']:.0%}"}
            | {"origin": view["origin"], "used for": [use for use in _USES if view[_USES[use]]]}
            for view in self.views
        ]
        return [views, self.folders, *self.of_plugins.values()]

    def notes(self) -> list[str]:
        size = f"up to {self.max_side} pixels a side" if self.max_side else "full size"
        levels = (
            f", with deep grey from {self.range[0]:g} to {self.range[1]:g}" if self.range else ""
        )
        return [
            f"{counted(self.images, 'image')} in {self.store or 'memory'} (format {self.format}), "
            f"read at {size}{levels}.",
            *([f"Excluded: {', '.join(self.excludes)}"] if self.excludes else []),
            *(view["problem"] for view in self.views if view["problem"]),
        ]


def info(collection: Collection) -> Info:
    with collection.snapshot() as snapshot:
        return _describe(snapshot)


def _describe(snapshot: CollectionSnapshot) -> Info:
    manifest, tables = snapshot.manifest, dict[str, list[Row]]()
    for owner, described in snapshot.registry.implementations("describe_collection"):
        with blame(f"describe_collection of {owner}"):
            tables |= {name: list(rows) for name, rows in described(snapshot=snapshot).items()}
    return Info(
        str(snapshot.store) if snapshot.store else None,
        manifest.format,
        manifest.count,
        [
            {"name": view.name, "spec": view.spec, "origin": view.origin, "images": view.count}
            | {
                "coverage": view.count / max(manifest.count, 1),
                "problem": _problem(snapshot, view),
            }
            | _abilities(snapshot, view)
            for view in manifest.visible_views
        ],
        [
            {"folder": root, "present": None if is_url(root) else os.path.exists(root)}
            for root in snapshot.items.roots.values()
        ],
        manifest.excludes,
        manifest.decoding.max_side,
        manifest.decoding.range,
        tables,
    )


def _problem(snapshot: CollectionSnapshot, stored: StoredView) -> str | None:
    try:
        snapshot.view(stored)
    except SpecError as error:
        return str(error)
    return None


def _abilities(snapshot: CollectionSnapshot, stored: StoredView) -> Row:
    """`default` and `parts` say which searches use it unasked."""
    if _problem(snapshot, stored):
        return {"criteria": [], **dict.fromkeys(_USES.values(), False), "weight": None}
    view, is_learned = snapshot.view(stored), stored.origin == "learned"
    wholes, parts = (
        bool(stored.count and not is_learned) and stored in snapshot.views((), part=part)
        for part in (False, True)
    )
    criteria = view.criteria(snapshot.registry)
    return {
        "criteria": [view.default_criterion(part=False)] * is_learned + criteria,
        "text": view.reads_text,
        "default": wholes,
        "parts": parts,
        "sources": view.density.finds_sources,
        "weight": stored.weight or view.weight(part=False),
    }
