"""`edited`: joining groups of copies that a trace finds to be versions of one picture."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from semblant.base.reports import Progress
from semblant.index import examples
from semblant.index.protocol import selecting
from semblant.search.searcher import Searcher
from semblant.search.tracing import Tracer
from semblant.tasks.duplicates.grouping import Apart, Group, seniority
from semblant.tasks.duplicates.members import Member


class Versions:
    """Made before any other work, so that a store that cannot trace is refused at once."""

    def __init__(self, searcher: Searcher, members: Sequence[Member]) -> None:
        self._searcher = searcher
        self._by_id = {member.item.id: member for member in members if member.item.number >= 0}
        sides = {member.is_against for member in members}
        self._tracers = {}
        for side in sides:
            sought = [m for m in self._by_id.values() if len(sides) == 1 or m.is_against != side]
            if sought:
                numbers = np.sort([member.item.number for member in sought])
                self._tracers[side] = Tracer(searcher, functools.partial(selecting, numbers))

    def pairs(
        self,
        groups: Sequence[Sequence[Member]],
        is_sound: Callable[[Member], bool],
        progress: Progress,
    ) -> Iterator[tuple[Member, Member]]:
        """Members with their sources. One member of a group asks for all on its side."""
        for done, group in enumerate(groups, start=1):
            for side, tracer in self._tracers.items():
                if asking := next((m for m in group if m.is_against == side and is_sound(m)), None):
                    yield from ((asking, source) for source in self._sources(asking, tracer))
            progress("Tracing", done, len(groups))

    def _sources(self, member: Member, tracer: Tracer) -> list[Member]:
        searcher = self._searcher
        if member.item.number < 0:
            [example] = searcher.examples([member.path or ""])
        else:
            example = examples.of_item(member.item, searcher.snapshot.items, searcher.reader)
        return [self._by_id[m.id] for m in tracer.matches(example) if m.verdict == "source"]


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
