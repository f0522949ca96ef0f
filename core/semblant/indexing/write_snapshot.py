"""What `Collection.write` hands over."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from semblant.indexing import annotation, identity
from semblant.search.snapshot import CollectionSnapshot
from semblant.storage.fields import writing
from semblant.storage.items import Item
from semblant.storage.manifest import StoredView
from semblant.storage.retained import Departed, Retained
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils import arrays
from semblant.utils.arrays import Arrays
from semblant.utils.digests import digest_of
from semblant.utils.errors import InputError
from semblant.utils.names import checked_id
from semblant.views import calibration, filling
from semblant.views.view import View


class WriteSnapshot(CollectionSnapshot):
    """It sees its own changes."""

    def set_fields(self, fields: Mapping[str, Mapping[str, Any]]) -> None:
        """By id and then by name. None takes a value away."""
        writing.checked(self, fields)
        writing.put(self, fields, self.items.require_ids([*fields]))

    def supply(self, view: View, ids: Sequence[str], block: Arrays) -> None:
        """Give each id its row of statistics in a `View.supplied`. An unknown id becomes an item."""
        annotation.record(self)  # So that filters know their fields.
        stored, numbers, new = _stored_view(self, view, block), [], []
        for item_id in map(checked_id, ids):
            if (number := self.items.with_callers_id(item_id)) is None:
                number = self.items.new_number()
                new.append(Item(number, item_id, digest_of(item_id)))
                self.items.enter(new[-1])
            numbers.append(number)
        if len(set(numbers)) < len(numbers):
            raise InputError("two ids are one file's name in two Unicode forms; give it once")
        self.items.put(new)
        self.put_statistics(stored, np.array(numbers), block)
        filling.follow(self, np.array(numbers))
        identity.relink(self)
        calibration.renew(self)

    def remove(self, items: Sequence[Item]) -> None:
        """Take items out as if their files had left: their fields and data wait, or go to a copy."""
        identity.remove(self, items)
        identity.relink(self, everywhere=True)
        calibration.renew(self)

    def purge(self, numbers: Collection[int], *, item_data: bool = True) -> list[Departed]:
        """Delete the fields and item data of pictures that have left, and give what they had."""
        return Retained(self).purge(numbers, item_data=item_data)

    def remove_annotators(self, names: Sequence[str]) -> None:
        """With all the fields that they gave."""
        annotation.remove(self, names)


def _stored_view(snapshot: StoreSnapshot, view: View, block: Arrays) -> StoredView:
    manifest = snapshot.manifest
    stored = next((held for held in manifest.views if held.name == view.name), None)
    if stored is None:
        stored = StoredView(manifest.new_key(), view.name, view.spec, view.versions, "supplied")
        manifest.views.append(stored)
        if view.trained is not None:
            snapshot.put_state(stored, view.trained)
    elif (stored.origin, stored.spec, stored.layout) != (
        "supplied",
        view.spec,
        arrays.layout(block),
    ):
        raise InputError(
            f"the view {view.name} holds {stored.spec} as {stored.layout}, not {view.spec} as "
            f"{arrays.layout(block)}; give features like the others, or use another name"
        )
    elif view.trained is not None and not snapshot.has_state(stored, view.trained):
        raise InputError(
            f"another program has trained {view.name} meanwhile; add the samples again"
        )
    stored.hidden = False
    return stored
