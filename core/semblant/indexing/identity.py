"""Keeping fields, supplied rows and plugins' data with their pictures as items come and go."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from semblant.indexing.handover import hand_over
from semblant.storage import links
from semblant.storage.items import Item
from semblant.storage.retained import History, Retained, UserTable
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays
from semblant.views import filling


def edit(snapshot: StoreSnapshot, items: Sequence[Item], doubtful: Collection[int]) -> None:
    """Note the content of items that are about to be edited, to recognize their originals.

    The `doubtful` ones may be getting another picture, so their fields are retained too.
    """
    if not (items and has_user_data(snapshot)):
        return
    retained = Retained(snapshot)
    histories = _histories(snapshot, retained, items)
    for history in histories.values():
        history.is_doubtful |= history.number in doubtful
        retained.save(history)
    for table, item, row in _rows(retained, items):
        if table.kind != "field" or histories[item.number].is_doubtful:
            table.retain(item.number, item.digest, row)


def remove(snapshot: StoreSnapshot, items: Sequence[Item]) -> None:
    """Remove items, whose rows then wait. `relink(everywhere=True)` finds any copies of them."""
    if items and has_user_data(snapshot):
        _retain(snapshot, items)
    snapshot.remove_items(items)


def relink(snapshot: StoreSnapshot, *, everywhere: bool = False) -> None:
    """Give the new items, or all, what belongs to their content or awaits their names."""
    manifest = snapshot.manifest
    if everywhere or manifest.linked_up_to < manifest.next_number or manifest.has_new_names:
        if changed := hand_over(snapshot, everywhere=everywhere):
            filling.follow(snapshot, np.array(changed))
        links.find_awaited(snapshot, everywhere=manifest.has_new_names)
        manifest.linked_up_to, manifest.has_new_names = manifest.next_number, False


def has_user_data(snapshot: StoreSnapshot) -> bool:
    """Whether the collection holds anything that its files could not give again."""
    manifest = snapshot.migrated.manifest
    supplied = any(view.origin == "supplied" for view in manifest.views)
    return bool(manifest.data or manifest.fields or supplied)


def owners(snapshot: StoreSnapshot, digests: Collection[bytes]) -> dict[bytes, set[int]]:
    """For those of `digests` that are known, the items that have or had that content."""
    now, before = snapshot.items.with_digests(digests), Retained(snapshot).by_digest()
    found = {d: {each.number for each in (*now.get(d, ()), *before.get(d, ()))} for d in digests}
    return {digest: numbers for digest, numbers in found.items() if numbers}


def _retain(snapshot: StoreSnapshot, items: Sequence[Item]) -> None:
    retained = Retained(snapshot)
    histories = _histories(snapshot, retained, items)
    for number in histories:
        for table in retained.tables_of(number):
            if table.kind == "field":
                table.drop(number)
    for table, item, row in _rows(retained, items):
        table.retain(item.number, item.digest, row)
    # A twin that has nothing is remembered too, so that it is not taken for one that has.
    known = (retained.histories | histories).values()
    wanted = {digest for h in known if retained.tables_of(h.number) for digest in h.digests}
    for history in histories.values():
        if wanted.isdisjoint(history.digests):
            retained.forget(history)
        else:
            retained.save(history)


def _histories(
    snapshot: StoreSnapshot, retained: Retained, items: Sequence[Item]
) -> dict[int, History]:
    """The items' histories, brought up to their present names and contents."""
    found, marks = {}, snapshot.items.marks(items)
    for item in items:
        own = marks[item.number]
        history = retained.histories.get(item.number) or History(item.number, item.id, [])
        found[item.number] = replace(
            history, id=item.id, path=own.path, modified=own.modified, inode=own.inode
        )
        found[item.number].add(item.digest)
    return found


def _rows(retained: Retained, items: Sequence[Item]) -> Iterator[tuple[UserTable, Item, Arrays]]:
    for table in retained.tables:
        own = {item.number: item for item in items if table.follows(item)}
        yield from ((table, own[number], row) for number, row in table.live(own).items())
