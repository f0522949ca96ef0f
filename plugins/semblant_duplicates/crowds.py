"""Many pictures that stored models cannot tell apart, such as bills on one form.

Their neighbours by those models are a matter of chance, so the files choose them.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from semblant.utils.arrays import Array
from semblant.utils.reports import Progress
from semblant_duplicates import candidates
from semblant_duplicates.candidates import Candidates, Pairs
from semblant_duplicates.files import Files
from semblant_duplicates.members import Member

_CROWDED = candidates.NEIGHBOURS // 2
_COMPARED = 2


def find(likely: Candidates, progress: Progress) -> list[list[bytes]]:
    """The crowds, after joining those that had no neighbour outside their own."""
    crowds = _crowds(likely.pairs)
    while crowds:
        likely.seek_past(crowds, progress)
        before, crowds = len(crowds), _crowds(likely.pairs)
        if len(crowds) >= before:
            break
    return crowds


def _crowds(pairs: Pairs) -> list[list[bytes]]:
    degrees = Counter(end for pair in pairs for end in pair)
    return candidates.connected(p for p in pairs if max(degrees[end] for end in p) > _CROWDED)


def thinned(pairs: Pairs, crowds: Sequence[Sequence[bytes]]) -> list[tuple[bytes, bytes]]:
    """All pairs outside crowds, and within them each content's closest."""
    crowded = {digest for crowd in crowds for digest in crowd}
    kept, counts = [], defaultdict[bytes, int](int)
    for pair in sorted(pairs, key=pairs.__getitem__):
        if not crowded.issuperset(pair) or min(counts[end] for end in pair) < 1:
            kept.append(pair)
        for end in pair:
            counts[end] += 1
    return kept


def sketches(crowd: Sequence[Member], files: Files, progress: Progress) -> dict[bytes, Array]:
    """By digest, for those that can be read. The reference has the crowd's commonest size."""
    sizes = Counter((member.item.width, member.item.height) for member in crowd)

    def rank(member: Member) -> tuple[int, int]:
        return sizes[member.item.width, member.item.height], member.item.width

    readable = (m for m in sorted(crowd, key=rank, reverse=True) if files.picture(m) is not None)
    reference, found = next(readable, None), {}
    for done, member in enumerate(crowd, start=1):
        if reference and (sketch := files.sketch(member, reference)) is not None:
            found[member.item.digest] = sketch
        progress("Sketching", done, len(crowd))
    return found


def closest(known: dict[bytes, Array], among: Collection[bytes]) -> list[tuple[bytes, bytes]]:
    """Each of a crowd with those whose sketches are closest to its own."""
    digests = [digest for digest in known if digest in among]
    if len(digests) < 2:
        return []
    points = np.array([known[digest] for digest in digests])
    pairs = []
    for row, others in enumerate(candidates.neighbours(points, np.arange(len(points)))):
        others = others[others != row]
        distances = np.linalg.norm(points[others] - points[row], axis=1)
        pairs += [(digests[row], digests[n]) for n in others[distances.argsort()[:_COMPARED]]]
    return pairs
