"""What ties a judgement to its picture: the item's number and, when that fails, its content."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from semblant.storage import histories, twins
from semblant.storage.histories import History
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.twins import Marks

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
    snapshot: StoreSnapshot, groups: Sequence[Sequence[Link]], *, everywhere: bool
) -> list[list[Link]]:
    """Each group of links, with those whose picture has turned up now tied to it.

    A picture that has left is looked for among the new items, or else `everywhere`. A new item also
    takes its judgements back from a copy that stood in for it, and from an edit of it.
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

    known = histories.load(snapshot).values()
    successors = _successors(snapshot, known)
    # These have left, and no file may stand in for them, as its fields say that it is another.
    apart = {(name, d) for h in known if h.heir is None for name in h.judged_as for d in h.digests}

    def assigned(group: Sequence[Link]) -> list[Link]:
        """No item gets two links of a group, so that each twin keeps its own."""
        taken, moved = {link.number for link in group}, {}

        def tie(link: Link, item: Item) -> None:
            taken.add(item.number)
            digests = link.digests[: link.digests.index(item.digest) + 1]
            moved[link] = Link(link.name, item.number, digests)

        waiting = defaultdict(list)
        for link in group:
            lowest = first_new if link.number in present else 0
            own = next(filter(None, (successors.get((link.name, d)) for d in link.digests)), None)
            if own and own.number >= lowest and own.number not in taken:
                tie(link, own)
            elif digest := next((d for d in sought(link) if d in copies), None):
                waiting[digest, lowest, not lowest and (link.name, digest) in apart].append(link)
        for (digest, lowest, is_apart), alike in waiting.items():
            free = [i for i in copies[digest] if i.number >= lowest and i.number not in taken]
            free = [item for item in free if item.folder == NO_FOLDER or not is_apart]
            names = {link: Marks(link.name) for link in alike}
            for link, item in twins.paired(names, {item: Marks(item.id) for item in free}).items():
                tie(link, item)
        return [moved.get(link, link) for link in group]

    return [*map(assigned, groups)]


def label(snapshot: StoreSnapshot, name: str) -> str:
    """What to call a picture that is not there, so that it is not taken for an item that is."""
    return name if snapshot.items.with_id(name) is None else name + NO_IMAGE


def _successors(
    snapshot: StoreSnapshot, known: Collection[History]
) -> dict[tuple[str, bytes], Item]:
    """By a link's name and digest: the file that has just returned, or else the copy that stands in."""
    numbers = [(h, h.heir) for h in known if h.heir is not None]
    numbers += [(h, h.number) for h in known if h.number >= snapshot.manifest.linked_up_to]
    items = {item.number: item for item in snapshot.items.get([n for _, n in numbers])}
    return {
        (name, items[n].digest): items[n] for h, n in numbers if n in items for name in h.judged_as
    }
