"""What ties a judgement to its picture: the item's number and, when that fails, its content."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from semblant.storage.items import Item
from semblant.storage.snapshot import Snapshot

NO_IMAGE = " (no image)"


@dataclass(frozen=True)
class Link:
    name: str
    number: int
    """The item that is the picture, or that was until it left."""
    digests: tuple[bytes, ...]
    """Each content that the picture has had since it was judged, oldest first."""

    def seen_as(self, item: Item | None) -> "Link":
        if item is None or item.digest in self.digests:
            return self
        return replace(self, digests=(*self.digests, item.digest))


def followed(
    snapshot: Snapshot, groups: Sequence[Sequence[Link]], *, everywhere: bool
) -> list[list[Link]]:
    """Each group of links, with those whose picture has turned up now tied to it.

    A picture that has left is looked for among the new items, or else `everywhere`. A new item also
    takes its judgements back from a file that took its name and so passed for an edit of it.
    """
    links = [link for group in groups for link in group]
    present = {item.number: item for item in snapshot.items.get([link.number for link in links])}
    first_new = snapshot.manifest.linked_up_to

    def sought(link: Link) -> tuple[bytes, ...]:
        if (item := present.get(link.number)) is None:
            return link.digests
        digests = link.seen_as(item).digests
        return digests[: digests.index(item.digest)]

    wanted = {digest for link in links for digest in sought(link)}
    copies = snapshot.items.with_digests(wanted, first=0 if everywhere else first_new)

    def candidates(link: Link) -> list[Item]:
        lowest = first_new if link.number in present else 0
        found = ([i for i in copies.get(d, ()) if i.number >= lowest] for d in sought(link))
        return next(filter(None, found), [])

    return [_assigned(group, {link: candidates(link) for link in group}) for group in groups]


def likeness(name: str, item: Item) -> int:
    """How many names at the end of their paths agree. It only chooses among exact copies."""
    ours, theirs = (posixpath.splitext(path)[0].split("/")[::-1] for path in (name, item.id))
    return len(posixpath.commonprefix([ours, theirs]))


def label(snapshot: Snapshot, name: str) -> str:
    """What to call a picture that is not there, so that it is not taken for an item that is."""
    return name if snapshot.items.with_id(name) is None else name + NO_IMAGE


def _assigned(group: Sequence[Link], candidates: Mapping[Link, list[Item]]) -> list[Link]:
    """Give each link its own copy of its picture while there are enough, matching names first."""
    taken, moved = {link.number for link in group}, {}
    waiting = [link for link in group if candidates[link]]
    waiting.sort(key=lambda link: -max(likeness(link.name, item) for item in candidates[link]))
    for link in waiting:
        item = max(candidates[link], key=lambda i: (i.number not in taken, likeness(link.name, i)))
        taken.add(item.number)
        digests = link.digests[: link.digests.index(item.digest) + 1]
        moved[link] = Link(link.name, item.number, digests)
    return [moved.get(link, link) for link in group]
