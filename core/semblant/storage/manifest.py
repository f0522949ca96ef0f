"""The one JSON record that says what a store holds."""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from semblant.components.store import Snapshot, Transaction
from semblant.images.reader import Decoding
from semblant.storage.folders import Folder
from semblant.utils.errors import StoreError
from semblant.utils.values import Kind

FORMAT = 3
KEY = "manifest"

T = TypeVar("T")


@dataclass
class StoredView:
    """A view's record. Everything about it can be read even if its plugin is gone."""

    key: int
    name: str
    spec: str
    versions: list[int]
    origin: Literal["extracted", "supplied", "learned"] = "extracted"
    layout: dict[str, str] | None = None
    count: int = 0
    changed: int = 0
    """How many models have come, gone or been replaced since it was calibrated."""
    calibration: str | None = None
    """A tag that is new for each calibration."""
    sources: list[int] = field(default_factory=list)
    """For a learned view, the keys of the views that it is derived from."""
    study: str | None = None
    """The study that it was learned from, or else that tuned its weight."""
    hidden: bool = False
    """Kept, and kept filled, only because a learned view is derived from it."""
    scales: dict[str, float] = field(default_factory=dict)
    """By criterion, the usual distance under this calibration, where that has been measured."""
    weight: float | None = None
    """Its weight among fused views, if `tune` has set one."""


@dataclass
class StoredData:
    """A namespace of plugins' item data."""

    key: int
    namespace: str
    holds_links: bool = False
    """Links outlast `remove`, as they belong to data about other pictures too."""


@dataclass
class StoredField:
    """One of the users' own."""

    key: int
    name: str
    kind: Kind


@dataclass
class StoredAnnotator:
    """Its fields can be read even if its plugin is gone."""

    key: str
    """The name of the table of its stamps."""
    name: str
    spec: str = ""
    version: int = 0
    fields: dict[str, Kind] = field(default_factory=dict)
    is_behind: bool = False
    """Whether there may be files that it has not seen."""


_RECORDS = {
    "annotators": StoredAnnotator,
    "folders": Folder,
    "views": StoredView,
    "data": StoredData,
    "fields": StoredField,
}


@dataclass
class Manifest:
    format: int = FORMAT
    span: int = 4096
    """How many item numbers a block covers."""
    count: int = 0
    next_number: int = 0
    next_key: int = 0
    linked_up_to: int = 0
    """The items below this number have been given the retained rows that belong to their content."""
    has_new_names: bool = False
    """Whether an item has been renamed since links that await a name last looked for it."""
    decoding: Decoding = field(default_factory=Decoding)
    excludes: list[str] = field(default_factory=list)
    """As they were written."""
    globs: dict[str, list[str]] = field(default_factory=dict)
    """What each exclusion meant when it was given. One that is not here is a glob itself."""
    folders: list[Folder] = field(default_factory=list)
    views: list[StoredView] = field(default_factory=list)
    fields: list[StoredField] = field(default_factory=list)
    annotators: list[StoredAnnotator] = field(default_factory=list)
    data: list[StoredData] = field(default_factory=list)
    previews: bool = True
    switches: list[str] = field(default_factory=list)
    """The names of plugins' options of `index` that are on."""
    unknown: dict[int | str, dict[str, Any]] = field(default_factory=dict)
    """The fields that a later version wrote, by the key or name of their record. They are kept."""

    @classmethod
    def load(cls, kv: Snapshot) -> "Manifest":
        value = kv.get(KEY)
        if value is None:
            if next(kv.keys(""), None) is not None:
                raise StoreError("this database is not a Semblant store; name another with --store")
            return cls()
        try:
            fields = json.loads(bytes(value))
            if fields["format"] > FORMAT:
                raise StoreError(
                    f"the store has format {fields['format']}, and this version of Semblant reads "
                    f"up to format {FORMAT}; upgrade Semblant"
                )
            return cls._of(fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StoreError(
                f"the store's manifest is damaged ({error!r}); restore the store from a backup"
            ) from error

    @classmethod
    def _of(cls, fields: dict[str, Any]) -> "Manifest":
        unknown: dict[int | str, dict[str, Any]] = {}

        def record(kind: type[T], name: int | str, given: dict[str, Any]) -> T:
            known = kind.__annotations__.keys() - {"unknown"}
            if not known.issuperset(given):
                unknown[name] = {key: given.pop(key) for key in given.keys() - known}
            return kind(**given)

        if fields["format"] < FORMAT:
            from semblant.storage.migrations import upgrade_manifest

            upgrade_manifest(fields)
        value_range = fields["decoding"]["range"]
        fields["decoding"]["range"] = value_range and tuple(value_range)
        fields["decoding"] = record(Decoding, "decoding", fields["decoding"])
        for part, kind in _RECORDS.items():
            fields[part] = [record(kind, given["key"], given) for given in fields.get(part, ())]
        manifest = record(cls, KEY, fields)
        manifest.unknown = unknown
        return manifest

    def save(self, transaction: Transaction) -> None:
        def record(own: object, name: int | str) -> dict[str, Any]:
            known = {key: value for key, value in vars(own).items() if key != "unknown"}
            return known | self.unknown.get(name, {})

        fields = record(self, KEY)
        fields["format"] = max(self.format, 2)  # `load` has converted all that format 1 has.
        fields["decoding"] = record(self.decoding, "decoding")
        for part in _RECORDS:
            fields[part] = [record(own, own.key) for own in fields[part]]
        transaction.put(KEY, json.dumps(fields).encode())

    @property
    def cache_watermark(self) -> int:
        """The search cache covers the numbers below this, so that one more item remakes no file."""
        step = max(self.span // 64, 1) if self.next_number > self.span else 1
        return self.next_number - self.next_number % step

    @property
    def records(self) -> list[Any]:
        """Those that have a key from `new_key`."""
        return [*self.folders, *self.views, *self.fields, *self.data]

    @property
    def visible_views(self) -> list[StoredView]:
        return [view for view in self.views if not view.hidden]

    @property
    def views_from_pixels(self) -> list[StoredView]:
        """The extracted views, and those learned from them."""
        keys: set[int] = set()
        for view in self.views:
            if view.origin == "extracted" or not keys.isdisjoint(view.sources):
                keys.add(view.key)
        return [view for view in self.views if view.key in keys]

    def view(self, key: int) -> StoredView:
        return next(view for view in self.views if view.key == key)

    def new_key(self) -> int:
        """A key for a folder, a view, a field or a namespace. None is ever used twice."""
        self.next_key += 1
        return self.next_key - 1
