"""From likely pairs to groups. Each member is confirmed against the best, never through a chain."""

import itertools
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from semblant.utils.reports import Progress
from semblant_duplicates import candidates
from semblant_duplicates.candidates import Pairs
from semblant_duplicates.files import Files
from semblant_duplicates.members import Member

Apart: TypeAlias = dict[int, set[int]]
"""For an item's number, those that a verdict keeps out of its group."""


class Group:
    def __init__(self, members: Iterable[Member], apart: Apart) -> None:
        self.members: list[Member] = []
        self._apart, self._barred = apart, set[int]()
        self.extend(members)

    def extend(self, members: Iterable[Member]) -> None:
        for member in members:
            self.members.append(member)
            self._barred |= self._apart.get(member.item.number, set())

    def admits(self, members: Iterable[Member]) -> bool:
        return self._barred.isdisjoint(member.item.number for member in members)


def seniority(member: Member) -> tuple[bool, int, int, str]:
    """Who comes first if the pictures are as good: a real file, then the oldest, then a short name."""
    is_link = member.path is not None and os.path.islink(member.path)
    return is_link, member.item.modified, len(member.item.id), member.item.id


def by_size(member: Member) -> tuple[int, tuple[bool, int, int, str]]:
    return -member.item.width * member.item.height, seniority(member)


class Grouping:
    """Groups of the members whose files are at hand. Each comparison is made only once."""

    def __init__(self, members: Sequence[Member], files: Files, apart: Apart) -> None:
        self._members, self._files, self._apart = members, files, apart
        self._links: defaultdict[bytes, dict[bytes, None]] = defaultdict(dict)
        self._is_stale = False

    def link(self, pairs: Iterable[tuple[bytes, bytes]]) -> bool:
        """Add pairs that are worth comparing, and say whether any is new."""
        new = [(a, b) for a, b in pairs if a != b and b not in self._links[a]]
        for a, b in new:
            self._links[a][b] = self._links[b][a] = None
        return bool(new)

    def groups(self, progress: Progress) -> list[Group]:
        """With the best first. One that has no copy makes a group by itself."""
        joined = candidates.connected((a, b) for a, links in self._links.items() for b in links)
        places = {digest: n for n, digests in enumerate(joined) for digest in digests}
        # One set of likely copies after another, so that their files stay in the cache.
        order = sorted(self._members, key=lambda m: (places.get(m.item.digest, -1), by_size(m)))
        self._is_stale = True
        while self._is_stale:
            self._is_stale = False
            groups = self._formed(order, progress)
        return groups

    def _formed(self, order: Sequence[Member], progress: Progress) -> list[Group]:
        groups: dict[Group, None] = {}
        homes: defaultdict[bytes, dict[Group, None]] = defaultdict(dict)
        waiting, displaced = deque(order), set[Member]()
        while waiting:
            member = waiting.popleft()
            digest = member.item.digest
            near = (group for d in (digest, *self._links[digest]) for group in homes[d])
            matched = self._matched(member, [g for g in dict.fromkeys(near) if g in groups])
            if better := [group for group, is_better in matched.items() if is_better]:
                home = better[0]
                home.extend([member])
            else:
                groups[home := Group([member], self._apart)] = None
                # Preferences may go round in a circle, so one that has lost displaces no other.
                for beaten in () if member in displaced else matched:
                    del groups[beaten]
                    displaced.add(beaten.members[0])
                    waiting.extendleft(reversed(beaten.members))
                    self.link((digest, other.item.digest) for other in beaten.members)
            homes[digest][home] = None
            progress("Confirming", max(len(order) - len(waiting), 0), len(order))
        return [*groups]

    def _matched(self, member: Member, near: Sequence[Group]) -> dict[Group, bool]:
        """The groups whose best is a copy of a member, closest first, and whether it is better."""
        found = {g: self._files.compare(g.members[0], member) for g in near if g.admits([member])}
        matched = sorted(((g, f) for g, f in found.items() if f), key=lambda pair: pair[1].error)
        firsts = (group.members[0].item.digest for group, _ in matched)
        # They may be copies of each other too, or a thumbnail may just fit them all.
        self._is_stale |= self.link(itertools.pairwise(firsts))
        return {
            group: likeness.preference > 0
            or (likeness.preference == 0 and seniority(group.members[0]) < seniority(member))
            for group, likeness in matched
        }


def with_unconfirmed(
    groups: Sequence[Group], doubtful: Sequence[Member], pairs: Pairs, apart: Apart
) -> list[list[Member]]:
    """Add those whose files could not be compared, by their closest pairs. They join no two groups."""
    confirmed = set(groups)
    homes = {member: group for group in groups for member in group.members}
    homes |= {member: Group([member], apart) for member in sorted(doubtful, key=by_size)}
    firsts: dict[bytes, Member] = {}
    twins = [(firsts.setdefault(member.item.digest, member), member) for member in homes]
    likely = (pair for pair in sorted(pairs, key=pairs.__getitem__) if firsts.keys() >= {*pair})
    for first, second in [*twins, *((firsts[a], firsts[b]) for a, b in likely)]:
        small, large = sorted(
            (homes[second], homes[first]),
            key=lambda group: (group in confirmed, len(group.members)),
        )
        if small is not large and small not in confirmed and large.admits(small.members):
            large.extend(small.members)
            homes.update(dict.fromkeys(small.members, large))
    ranks = {member: rank for rank, member in enumerate(homes)}
    return [sorted(group.members, key=ranks.__getitem__) for group in dict.fromkeys(homes.values())]
