"""Keeping judgements, verdicts and supplied rows with their pictures as items come and go."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from semblant.duplicates import verdicts
from semblant.learning import filling
from semblant.registry import Registry
from semblant.storage import retained
from semblant.storage.catalog import Item
from semblant.storage.contents import Contents
from semblant.studies import keeping


def remember(contents: Contents, items: Sequence[Item]) -> None:
    """Note the content of items that are about to be edited or removed, to know it again."""
    if items:
        keeping.remember(contents, items)
        verdicts.remember(contents, items)
        retained.retain(contents, items)


def remove(contents: Contents, items: Sequence[Item]) -> None:
    """Remove items. `relink(everywhere=True)` then finds any copies of them."""
    remember(contents, items)
    contents.remove_items(items)


def relink(contents: Contents, registry: Registry, *, everywhere: bool = False) -> None:
    """Give the new items, or all, what belongs to their content."""
    manifest = contents.manifest
    if everywhere or manifest.linked_up_to < manifest.next_number:
        keeping.attach(contents, everywhere=everywhere)
        verdicts.attach(contents, everywhere=everywhere)
        if restored := retained.restore(contents, everywhere=everywhere):
            filling.follow(contents, registry, np.unique(restored))
        manifest.linked_up_to = manifest.next_number


def is_at_stake(contents: Contents) -> bool:
    """Whether the collection holds anything that its files could not give again."""
    manifest = contents.manifest
    return bool(
        manifest.studies
        or any(view.origin == "supplied" for view in manifest.views)
        or next(contents.snapshot.keys(verdicts.PREFIX), None)
    )


def owners(contents: Contents, digests: Collection[bytes]) -> dict[bytes, set[int]]:
    """For those of `digests` that are known, the items that have or had that content."""
    found: defaultdict[bytes, set[int]] = defaultdict(set)
    links = (*keeping.all_links(contents), *verdicts.all_links(contents))
    copies = contents.items.with_digests(digests).values()
    for digest, number in (
        *((item.digest, item.number) for items in copies for item in items),
        *((digest, link.number) for link in links for digest in link.digests),
        *retained.owners(contents),
    ):
        if digest in digests:
            found[digest].add(number)
    return dict(found)
