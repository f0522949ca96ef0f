"""Links: how data about several pictures, such as a study or a pair, refers to each of them."""

import logging
import secrets
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semblant.storage.item_data import ItemData
from semblant.storage.items import Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.errors import some
from semblant.utils.names import Names

AWAITED = "semblant/awaited"

log = logging.getLogger(__name__)


class Target(NamedTuple):
    item: Item
    digest: bytes
    """The content that the picture had when the link was made."""
    has_left: bool


class Links:
    """A link is a short text. A picture holds its links as item data, so they follow it."""

    def __init__(self, snapshot: StoreSnapshot, namespace: str) -> None:
        self._snapshot, self._namespace = snapshot, namespace
        self._data = ItemData(snapshot, namespace, holds_links=True)
        self.awaited: dict[str, str] = snapshot.records(AWAITED).get(namespace, {}).get("names", {})
        """The name that each link from `to_names` waits for, until it has a target."""

    @cached_property
    def targets(self) -> dict[str, Target]:
        """Where each link leads."""
        held = [(item, own, False) for item, own in self._data.items()]
        held += [(item, own, True) for item, own in self._data.waiting().items()]
        # An original that turns up beside its edit gets the links that it had, and the edit may
        # still list them before its later ones. So the shortest list with a link is its target.
        held.sort(key=lambda each: (-len(each[1]), not each[2]))
        return {
            link: Target(item, bytes.fromhex(digest), has_left)
            for item, own, has_left in held
            for link, digest in own.items()
        }

    def to(self, items: Sequence[Item]) -> list[str]:
        """A link to each item. It is the same for as long as the picture's content is."""
        known = {(to.item.number, to.digest): link for link, to in self.targets.items()}
        new = {_new_link(): i for i in dict.fromkeys(items) if (i.number, i.digest) not in known}
        known |= {(item.number, item.digest): link for link, item in new.items()}
        self._attach(new)
        return [known[item.number, item.digest] for item in items]

    def to_names(self, names: Sequence[str]) -> list[str]:
        """Links to pictures that are yet to come: each to the first item that alone has its name."""
        new = {_new_link(): name for name in names}
        self._await(self.awaited | new)
        return list(new)

    def keep(self, links: Collection[str]) -> None:
        """Forget the pictures and names that none of `links` leads to."""
        links = set(links)
        self._await({link: name for link, name in self.awaited.items() if link in links})
        used = {to.item for link, to in self.targets.items() if link in links}
        if used:
            for item in {to.item for to in self.targets.values()} - used:
                del self._data[item]
        else:
            self._data.clear()
        del self.targets

    def _attach(self, new: dict[str, Item]) -> None:
        held = dict(self._data.items()) if new else {}
        for link, item in new.items():
            held.setdefault(item, {})[link] = item.digest.hex()
            self.targets[link] = Target(item, item.digest, has_left=False)
        self._data.update({item: held[item] for item in new.values()})

    def _await(self, names: dict[str, str]) -> None:
        records, self.awaited = self._snapshot.records(AWAITED), names
        if names:
            records[self._namespace] = {
                "names": names,
                "first": self._snapshot.manifest.next_number,
            }
        else:
            records.pop(self._namespace, None)


def find_awaited(snapshot: StoreSnapshot, *, everywhere: bool) -> None:
    """Attach the links that wait for a name to the items that have come since, or to any."""
    for namespace, record in snapshot.records(AWAITED).items():
        first = 0 if everywhere else record["first"]
        items = snapshot.items.get(np.arange(first, snapshot.manifest.next_number))
        names = Names((item, item.id, snapshot.items.address(item)) for item in items)
        links = Links(snapshot, namespace)
        found = {link: list(names.matches(name)) for link, name in links.awaited.items()}
        if ambiguous := [links.awaited[link] for link in found if len(found[link]) > 1]:
            log.warning(
                "in %s, %s match several images, and so have none; import it again with their folders",
                *(namespace, some(ambiguous)),
            )
        links._attach({link: found[link][0] for link in found if len(found[link]) == 1})
        links._await({link: links.awaited[link] for link in found if len(found[link]) != 1})


def _new_link() -> str:
    return secrets.token_hex(8)
