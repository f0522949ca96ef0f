"""`edited`: joining groups of copies that a trace finds to be versions of one picture."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np

import semblant
from semblant.utils.reports import Progress
from semblant_duplicates.grouping import Apart, Group, merged, seniority
from semblant_duplicates.members import Member


def traced(
    snapshot: semblant.CollectionSnapshot,
    groups: Sequence[Sequence[Member]],
    doubtful: Container[Member],
    progress: Progress,
) -> Iterator[tuple[Member, Member]]:
    """Members with their sources. One copy stands for each group, so that the rest take no hits."""
    sought, queries = (
        [first for g in groups if (first := next((m for m in g if m.is_against == side), None))]
        for side in (False, True)
    )
    if not queries:
        queries = sought
    elif queries[0].item.number >= 0 and len(sought) < len(queries):
        sought, queries = queries, sought  # A trace works both ways, so the smaller set asks.
    by_id = {member.item.id: member for member in sought}
    tracer = semblant.Tracer(snapshot, np.array(sorted(m.item.number for m in sought), dtype=int))
    for done, member in enumerate(queries, start=1):
        if member not in doubtful:
            item, file = member.item, member.path or ""
            [example] = (
                snapshot.examples([file]) if item.number < 0 else snapshot.examples_of([item])
            )
            yield from (
                (member, by_id[m.id]) for m in tracer.matches(example) if m.verdict == "source"
            )
        progress("Tracing", done, len(queries))


def joined(
    groups: Sequence[list[Member]], pairs: Sequence[tuple[Member, Member]], apart: Apart
) -> list[list[list[Member]]]:
    """The groups that pairs join. First is the one that matches most others, or the oldest."""
    places = {member: place for place, group in enumerate(groups) for member in group}
    ends = (sorted((places[first], places[second])) for first, second in pairs)
    edges = [(groups[a][0], groups[b][0]) for a, b in sorted({(a, b) for a, b in ends if a != b})]
    homes = merged((Group(group, apart) for group in groups), edges)
    degrees, found = Counter(end for edge in edges for end in edge), defaultdict(list)
    for group in sorted(groups, key=lambda group: (-degrees[group[0]], seniority(group[0]))):
        found[homes[group[0]]].append(group)
    return [*found.values()]
