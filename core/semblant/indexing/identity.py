"""Keeping judgements, verdicts, fields and supplied rows with their pictures as items come and go."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from semblant.indexing import handover
from semblant.plugins.registry import Registry
from semblant.storage import histories
from semblant.storage.histories import History
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.links import Link
from semblant.storage.retained import Retained
from semblant.storage.snapshot import StoreSnapshot
from semblant.views import filling
from semblant_duplicates import verdicts
from semblant_studies import persistence


def edit(snapshot: StoreSnapshot, items: Sequence[Item], doubtful: Collection[int]) -> None:
    """Note the content of items that are about to be edited, to know it again.

    The `doubtful` ones may be getting another picture, so what was said of this one is kept apart.
    """
    if not (items and has_user_data(snapshot)):
        return
    retained = Retained(snapshot)
    noted = _noted(snapshot, retained, items)
    for history in noted.values():
        history.is_doubtful |= history.number in doubtful
        retained.save(history)
    for table in retained.tables:
        for number, row in table.live(noted).items():
            if table.is_view or noted[number].is_doubtful:
                table.retain(noted[number], noted[number].digests[-1], row)


def remove(snapshot: StoreSnapshot, items: Sequence[Item]) -> None:
    """Remove items, whose rows then wait. `relink(everywhere=True)` finds any copies of them."""
    if items and has_user_data(snapshot):
        _retain(snapshot, items)
    snapshot.remove_items(items)


def relink(snapshot: StoreSnapshot, registry: Registry, *, everywhere: bool = False) -> None:
    """Give the new items, or all, what belongs to their content."""
    manifest = snapshot.manifest
    if everywhere or manifest.linked_up_to < manifest.next_number:
        changed = handover.hand_over(snapshot, everywhere=everywhere)
        persistence.attach(snapshot, everywhere=everywhere)
        verdicts.attach(snapshot, everywhere=everywhere)
        if changed:
            filling.follow(snapshot, registry, np.array(changed))
        manifest.linked_up_to = manifest.next_number


def has_user_data(snapshot: StoreSnapshot) -> bool:
    """Whether the collection holds anything that its files could not give again."""
    manifest = snapshot.manifest
    return bool(
        manifest.studies
        or manifest.fields
        or any(view.origin == "supplied" for view in manifest.views)
        or next(snapshot.kv.keys(verdicts.PREFIX), None)
    )


def owners(snapshot: StoreSnapshot, digests: Collection[bytes]) -> dict[bytes, set[int]]:
    """For those of `digests` that are known, the items that have or had that content."""
    found: defaultdict[bytes, set[int]] = defaultdict(set)
    known: list[Link | History] = [*_links(snapshot), *Retained(snapshot).histories.values()]
    copies = snapshot.items.with_digests(digests).values()
    for digest, number in (
        *((item.digest, item.number) for items in copies for item in items),
        *((digest, each.number) for each in known for digest in each.digests),
    ):
        if digest in digests:
            found[digest].add(number)
    return dict(found)


def _retain(snapshot: StoreSnapshot, items: Sequence[Item]) -> None:
    retained = Retained(snapshot)
    # What an heir only stands in for is not its own.
    claimed = {(name, d) for h in retained.absent() for name in h.judged_as for d in h.digests}
    noted = _noted(snapshot, retained, items)
    for table in retained.tables:
        for number in () if table.is_view else noted:
            table.drop(number)
        for number, row in table.live(noted).items():
            table.retain(noted[number], noted[number].digests[-1], row)
    for link in _links(snapshot):
        if (history := noted.get(link.number)) and (link.name, history.digests[-1]) not in claimed:
            history.judged_as = sorted({*history.judged_as, link.name})
    # A twin that has nothing is remembered too, so that it is not taken for one that has.
    wanted = {
        digest
        for history in (retained.histories | noted).values()
        if history.judged_as or retained.has_rows(history.number)
        for digest in history.digests
    }
    for history in noted.values():
        if wanted.isdisjoint(history.digests):
            histories.delete(snapshot, history.number)
        else:
            retained.save(history)


def _noted(
    snapshot: StoreSnapshot, retained: Retained, items: Sequence[Item]
) -> dict[int, History]:
    """Bring studies and verdicts up to date with the items, and give the files' histories."""
    persistence.remember(snapshot, items)
    verdicts.remember(snapshot, items)
    files = [item for item in items if item.folder != NO_FOLDER]
    noted, marks = {}, snapshot.items.marks(files)
    for item in files:
        own = marks[item.number]
        history = retained.histories.get(item.number) or History(item.number, item.id, [])
        noted[item.number] = replace(
            history, id=item.id, path=own.path, modified=own.modified, inode=own.inode, judged_as=[]
        )
        noted[item.number].add(item.digest)
    return noted


def _links(snapshot: StoreSnapshot) -> list[Link]:
    return [*persistence.all_links(snapshot), *verdicts.all_links(snapshot)]
