"""The one JSON record that says what a store holds."""

import dataclasses
import json
from dataclasses import dataclass, field
from typing import Literal

from semblant.components.store import Snapshot, Transaction
from semblant.errors import StoreError
from semblant.images.reader import Decoding
from semblant.storage.folders import Folder

FORMAT = 1
KEY = "manifest"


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
    hidden: bool = False
    """Kept, and kept filled, only because a learned view is derived from it."""
    scales: dict[str, float] = field(default_factory=dict)
    """By criterion, the usual distance under this calibration, where that has been measured."""
    weight: float | None = None
    """Its weight among fused views, if `tune` has set one."""


@dataclass
class StoredStudy:
    key: int
    name: str
    kind: Literal["sorts", "similarities", "dissimilarities", "triplets"]
    looked_up_to: int = 0
    """Its items without an image have been looked for among the numbers below this."""


@dataclass
class Manifest:
    format: int = FORMAT
    span: int = 4096
    """How many item numbers a block covers."""
    count: int = 0
    next_number: int = 0
    next_key: int = 0
    decoding: Decoding = field(default_factory=Decoding)
    excludes: list[str] = field(default_factory=list)
    folders: list[Folder] = field(default_factory=list)
    views: list[StoredView] = field(default_factory=list)
    studies: list[StoredStudy] = field(default_factory=list)

    @classmethod
    def load(cls, snapshot: Snapshot) -> "Manifest":
        value = snapshot.get(KEY)
        if value is None:
            if next(snapshot.keys(""), None) is not None:
                raise StoreError("this database is not a Semblant store; name another with --store")
            return cls()
        try:
            fields = json.loads(bytes(value))
            if fields["format"] > FORMAT:
                raise StoreError(
                    f"the store has format {fields['format']}, and this version of Semblant reads "
                    f"up to format {FORMAT}; upgrade Semblant"
                )
            value_range = fields["decoding"]["range"]
            fields["decoding"]["range"] = value_range and tuple(value_range)
            fields["decoding"] = Decoding(**fields["decoding"])
            fields["folders"] = [Folder(**folder) for folder in fields["folders"]]
            fields["views"] = [StoredView(**view) for view in fields["views"]]
            fields["studies"] = [StoredStudy(**study) for study in fields["studies"]]
            return cls(**fields)
        except (ValueError, TypeError, KeyError) as error:
            raise StoreError(
                f"the store's manifest is damaged ({error!r}); restore the store from a backup"
            ) from error

    def save(self, transaction: Transaction) -> None:
        transaction.put(KEY, json.dumps(dataclasses.asdict(self)).encode())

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
        """A key for a folder, a view or a study. None is ever used twice."""
        self.next_key += 1
        return self.next_key - 1
