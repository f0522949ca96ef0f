"""Keeping judgements, verdicts, fields and supplied rows with their pictures as items come and go."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from semblant.plugins.registry import Registry
from semblant.storage import retained
from semblant.storage.items import Item
from semblant.storage.snapshot import Snapshot
from semblant.studies import persistence, verdicts
from semblant.views import filling


def remember(snapshot: Snapshot, items: Sequence[Item]) -> None:
    """Note the content of items that are about to be edited or removed, to know it again."""
    if items:
        persistence.remember(snapshot, items)
        verdicts.remember(snapshot, items)
        retained.retain(snapshot, items)


def remove(snapshot: Snapshot, items: Sequence[Item]) -> None:
    """Remove items. `relink(everywhere=True)` then finds any copies of them."""
    remember(snapshot, items)
    snapshot.remove_items(items)


def relink(snapshot: Snapshot, registry: Registry, *, everywhere: bool = False) -> None:
    """Give the new items, or all, what belongs to their content."""
    manifest = snapshot.manifest
    if everywhere or manifest.linked_up_to < manifest.next_number:
        persistence.attach(snapshot, everywhere=everywhere)
        verdicts.attach(snapshot, everywhere=everywhere)
        if restored := retained.restore(snapshot, everywhere=everywhere):
            filling.follow(snapshot, registry, np.unique(restored))
        manifest.linked_up_to = manifest.next_number


def is_at_stake(snapshot: Snapshot) -> bool:
    """Whether the collection holds anything that its files could not give again."""
    manifest = snapshot.manifest
    return bool(
        manifest.studies
        or manifest.fields
        or any(view.origin == "supplied" for view in manifest.views)
        or next(snapshot.kv.keys(verdicts.PREFIX), None)
    )


def owners(snapshot: Snapshot, digests: Collection[bytes]) -> dict[bytes, set[int]]:
    """For those of `digests` that are known, the items that have or had that content."""
    found: defaultdict[bytes, set[int]] = defaultdict(set)
    links = (*persistence.all_links(snapshot), *verdicts.all_links(snapshot))
    copies = snapshot.items.with_digests(digests).values()
    for digest, number in (
        *((item.digest, item.number) for items in copies for item in items),
        *((digest, link.number) for link in links for digest in link.digests),
        *retained.owners(snapshot),
    ):
        if digest in digests:
            found[digest].add(number)
    return dict(found)
