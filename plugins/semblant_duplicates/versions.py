"""`edited`: joining groups of copies that a trace finds to be versions of one picture."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence

import numpy as np

import semblant
from semblant.utils.reports import Progress
from semblant_duplicates.grouping import Apart, Group, merged, seniority
from semblant_duplicates.members import Member
from semblant_duplicates.threads import Task, stepped

# Each thread needs a snapshot of its own, and traces this many in it.
_BATCH = 4
# A trace holds Python's lock for about this share of its time.
_SHARE = 1 / 4
# With this many, mirror images included, a picture is not tried in a trace's slower ways too.
_ENOUGH_KEYPOINTS = 4000


def traced(
    collection: semblant.Collection,
    groups: Sequence[Sequence[Member]],
    doubtful: Container[Member],
    progress: Progress,
) -> list[tuple[Member, Member]]:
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
    numbers = np.array(sorted(member.item.number for member in sought), dtype=int)
    queries = [member for member in queries if member not in doubtful]
    pairs: list[tuple[Member, Member]] = []

    def trace(batch: Sequence[Member]) -> Iterator[None]:
        with collection.snapshot() as snapshot:
            tracer = semblant.Tracer(snapshot, numbers, recipe="versions")
            for member in batch:
                found = _sources(member, tracer, snapshot)
                pairs.extend((member, by_id[name]) for name in found if name in by_id)
        yield

    batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
    for done, _ in enumerate(stepped(Task(trace(batch), _SHARE) for batch in batches), start=1):
        progress("Tracing", min(done * _BATCH, len(queries)), len(queries))
    return pairs


def _sources(
    member: Member, tracer: "semblant.Tracer", snapshot: semblant.CollectionSnapshot
) -> list[str]:
    item, file = member.item, member.path or ""
    [example] = snapshot.examples([file]) if item.number < 0 else snapshot.examples_of([item])
    [keypoints] = snapshot.scorer(tracer.view).samples([example])
    matches = tracer.matches(example, retry=len(keypoints.values) < _ENOUGH_KEYPOINTS)
    return [match.id for match in matches if match.verdict == "source"]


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
