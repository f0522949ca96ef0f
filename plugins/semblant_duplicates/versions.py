"""`edited`: joining groups of copies that a trace finds to be versions of one picture."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence

import numpy as np

import semblant
from semblant.scoring.examples import Example, of_item
from semblant.search.snapshot import CollectionSnapshot
from semblant.utils.reports import Progress
from semblant_duplicates.grouping import Apart, Group, seniority
from semblant_duplicates.members import Member


def require_tracing(snapshot: CollectionSnapshot) -> None:
    """Refuse a collection that cannot trace, before any file is compared."""
    semblant.Tracer(snapshot)


def traced(
    snapshot: CollectionSnapshot,
    groups: Sequence[Sequence[Member]],
    doubtful: Container[Member],
    progress: Progress,
) -> Iterator[tuple[Member, Member]]:
    """Members with their sources. One copy stands for a group, so its others crowd nothing out."""
    asking, sought = _sides(groups)
    by_id = {member.item.id: member for member in sought}
    numbers = np.array(sorted(member.item.number for member in sought), dtype=int)
    tracer = semblant.Tracer(snapshot, numbers)
    for done, member in enumerate(asking, start=1):
        if member not in doubtful:
            matches = tracer.matches(_example(snapshot, member))
            yield from ((member, by_id[m.id]) for m in matches if m.verdict == "source")
        progress("Tracing", done, len(asking))


def _sides(groups: Sequence[Sequence[Member]]) -> tuple[list[Member], list[Member]]:
    """Those to trace, and those to seek. A trace works both ways, so of two sets the smaller asks."""
    ours, theirs = (
        [first for g in groups if (first := next((m for m in g if m.is_against == side), None))]
        for side in (False, True)
    )
    if not theirs:
        return ours, ours
    is_indexed = theirs[0].item.number >= 0
    return (ours, theirs) if is_indexed and len(ours) < len(theirs) else (theirs, ours)


def _example(snapshot: CollectionSnapshot, member: Member) -> Example:
    if member.item.number < 0:
        return snapshot.examples([member.path or ""])[0]
    return of_item(member.item, snapshot.items, snapshot.reader)


def joined(
    groups: Sequence[list[Member]], pairs: Sequence[tuple[Member, Member]], apart: Apart
) -> list[list[list[Member]]]:
    """The groups that pairs join. First is the one with the most links, or the oldest."""
    places = {member: place for place, group in enumerate(groups) for member in group}
    linked = (sorted((places[first], places[second])) for first, second in pairs)
    links = sorted({(low, high) for low, high in linked if low != high})
    homes = {place: Group(group, apart) for place, group in enumerate(groups)}
    for ends in links:
        small, large = sorted((homes[end] for end in ends), key=lambda group: len(group.members))
        if small is not large and large.admits(small.members):
            large.extend(small.members)
            homes.update({places[member]: large for member in small.members})
    degrees = Counter(end for ends in links for end in ends)
    found: dict[Group, list[list[Member]]] = {}
    for place in sorted(homes, key=lambda n: (-degrees[n], seniority(groups[n][0]))):
        found.setdefault(homes[place], []).append(groups[place])
    return [*found.values()]
