"""From likely pairs to groups. Each member is confirmed against the best, never through a chain."""

import itertools
import os
from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import TypeAlias

from semblant.utils.reports import Progress
from semblant_duplicates import sketches
from semblant_duplicates.candidates import Candidates, Pair, connected
from semblant_duplicates.files import Files, share_of
from semblant_duplicates.members import Member
from semblant_duplicates.threads import Task, stepped

Apart: TypeAlias = dict[int, set[int]]
"""Cannot-link constraints: for an item's number, those that must stay out of its group."""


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


def merged(
    groups: Iterable[Group], pairs: Iterable[tuple[Member, Member]], fixed: Container[Group] = ()
) -> dict[Member, Group]:
    """Each member's group, once the pairs have joined what they may. No two `fixed` ones are joined."""
    homes = {member: group for group in groups for member in group.members}
    for pair in pairs:
        ends = (homes[member] for member in pair[::-1])
        small, large = sorted(ends, key=lambda group: (group in fixed, len(group.members)))
        if small is not large and small not in fixed and large.admits(small.members):
            large.extend(small.members)
            homes.update(dict.fromkeys(small.members, large))
    return homes


def seniority(member: Member) -> tuple[bool, int, int, str]:
    """Who comes first if the pictures are as good: a real file, then the oldest, then a short name."""
    is_link = member.path is not None and os.path.islink(member.path)
    return is_link, member.item.modified, len(member.item.id), member.item.id


def _by_size(member: Member) -> tuple[int, tuple[bool, int, int, str]]:
    return -member.item.width * member.item.height, seniority(member)


class Grouping:
    def __init__(self, files: Files, apart: Apart, progress: Progress) -> None:
        self._files, self._apart, self._progress = files, apart, progress
        self._edges: defaultdict[bytes, dict[bytes, None]] = defaultdict(dict)
        self._has_new_edges = False

    def confirmed(self, members: Sequence[Member], candidates: Candidates) -> list[Group]:
        """Of those whose files can be compared, with the best first. One with no copy is a group too."""
        files = self._files
        members = [member for member in members if not files.problem(member)]
        contents = {member.item.digest: member for member in members}
        clusters = ([contents[d] for d in c if d in contents] for c in candidates.clusters)
        sketched = [sketches.of_cluster(cluster, files, self._progress) for cluster in clusters]
        self._link(sketches.thinned(candidates, {*contents}))
        self._link(pair for known in sketched for pair in sketches.closest(known, contents))
        while True:
            self._has_new_edges = False
            groups = self._formed(members)
            if not self._has_new_edges:
                # Without its own copies, the best of a group has other neighbours.
                firsts = {group.members[0].item.digest for group in groups}
                self._link(pair for known in sketched for pair in sketches.closest(known, firsts))
            if not self._has_new_edges:
                # Exact copies are confirmed by their bytes, even if they cannot be decoded.
                return [g for g in groups if g.members[1:] or not files.doubt(g.members[0])]

    def with_unconfirmed(
        self, groups: Sequence[Group], doubtful: Iterable[Member], pairs: Iterable[Pair]
    ) -> list[list[Member]]:
        """Add those whose files could not be compared, by digest and then by `pairs`, in order."""
        everyone = [*groups, *(Group([m], self._apart) for m in sorted(doubtful, key=_by_size))]
        firsts: dict[bytes, Member] = {}
        twins = [(firsts.setdefault(m.item.digest, m), m) for g in everyone for m in g.members]
        likely = ((firsts[a], firsts[b]) for a, b in pairs if a in firsts and b in firsts)
        found = defaultdict(list)
        for member, group in merged(everyone, [*twins, *likely], fixed={*groups}).items():
            found[group].append(member)
        return [*found.values()]

    def _link(self, pairs: Iterable[Pair]) -> None:
        """Add pairs that are worth comparing."""
        for a, b in pairs:
            if a != b and b not in self._edges[a]:
                self._edges[a][b] = self._edges[b][a] = None
                self._has_new_edges = True

    def _formed(self, members: Sequence[Member]) -> list[Group]:
        edges = ((a, b) for a, others in self._edges.items() for b in others)
        sets = connected(sorted(members, key=_by_size), edges)
        found: list[dict[Group, None]] = [{} for _ in sets]
        pairs = zip(sets, found, strict=True)
        tasks = (Task(self._form(own, groups), share_of(own)) for own, groups in pairs)
        for done, _ in enumerate(stepped(tasks), start=1):
            self._progress("Confirming", min(done, len(members)), len(members))
        return [*itertools.chain(*found)]

    def _form(self, members: Sequence[Member], groups: dict[Group, None]) -> Iterator[None]:
        """Put one component into `groups`, a member a step. No other thread touches its edges."""
        waiting, files = deque(members), self._files.for_thread()
        homes: defaultdict[bytes, dict[Group, None]] = defaultdict(dict)
        displaced = set[Member]()
        while waiting:
            member = waiting.popleft()
            digest = member.item.digest
            near = (group for d in (digest, *self._edges[digest]) for group in homes[d])
            matched = self._matched(files, member, [g for g in dict.fromkeys(near) if g in groups])
            if home := next((group for group, is_better in matched.items() if is_better), None):
                home.extend([member])
            else:
                groups[home := Group([member], self._apart)] = None
                # Preferences may form a cycle, so one that has lost displaces no other.
                for beaten in () if member in displaced else matched:
                    del groups[beaten]
                    displaced.add(beaten.members[0])
                    waiting.extendleft(reversed(beaten.members))
                    self._link((digest, other.item.digest) for other in beaten.members)
            homes[digest][home] = None
            yield

    def _matched(self, files: Files, member: Member, near: Sequence[Group]) -> dict[Group, bool]:
        """The groups whose best is a copy of a member, closest first, and whether it is better."""
        found = {g: files.compare(g.members[0], member) for g in near if g.admits([member])}
        matched = sorted(((g, f) for g, f in found.items() if f), key=lambda pair: pair[1].error)
        # They may be copies of each other too, or a thumbnail may just fit them all.
        self._link(itertools.pairwise(group.members[0].item.digest for group, _ in matched))
        return {
            group: likeness.preference > 0
            or (likeness.preference == 0 and seniority(group.members[0]) < seniority(member))
            for group, likeness in matched
        }
