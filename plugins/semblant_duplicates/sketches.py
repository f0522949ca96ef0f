"""Likely pairs within an ambiguous cluster, such as bills on one form.

Their neighbours by stored models are a matter of chance, so sketches of the files choose them.
"""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from semblant import Array
from semblant.utils.reports import Progress
from semblant_duplicates.candidates import Candidates, Pair, neighbours
from semblant_duplicates.files import Files, share_of
from semblant_duplicates.members import Member
from semblant_duplicates.threads import Task, stepped

_COMPARED = 2


def thinned(candidates: Candidates, among: set[bytes]) -> Iterator[Pair]:
    """All pairs outside the clusters, and within them each picture's closest."""
    clustered, paired = {d for cluster in candidates.clusters for d in cluster}, set[bytes]()
    for pair in filter(
        among.issuperset, sorted(candidates.pairs, key=candidates.pairs.__getitem__)
    ):
        if not (clustered.issuperset(pair) and paired.issuperset(pair)):
            yield pair
        paired.update(pair)


def of_cluster(cluster: Sequence[Member], files: Files, progress: Progress) -> dict[bytes, Array]:
    """By digest, for those that can be read. The reference has the cluster's commonest size."""
    sizes = Counter((m.item.width, m.item.height) for m in cluster)
    ranked = sorted(cluster, key=lambda m: (-sizes[m.item.width, m.item.height], -m.item.width))
    files, found = files.for_thread(), {}
    if (reference := next((m for m in ranked if files.prepared(m) is not None), None)) is None:
        return {}

    def sketch(member: Member) -> Iterator[None]:
        found[member] = files.for_thread().sketch(member, reference)
        yield

    for done, _ in enumerate(stepped(Task(sketch(m), share_of([m])) for m in cluster), start=1):
        progress("Sketching", done, len(cluster))
    return {m.item.digest: own for m in cluster if (own := found[m]) is not None}


def closest(sketches: Mapping[bytes, Array], among: Container[bytes]) -> Iterator[Pair]:
    """Each picture with those whose sketches are closest to its own."""
    if len(digests := [digest for digest in sketches if digest in among]) < 2:
        return
    points = np.array([sketches[digest] for digest in digests])
    for row, others in enumerate(neighbours(points, np.arange(len(points)))):
        others = others[others != row]
        distances = np.linalg.norm(points[others] - points[row], axis=1)
        yield from ((digests[row], digests[n]) for n in others[distances.argsort()[:_COMPARED]])
