"""Likely pairs by vectors, for the items that have no model for the comparer to screen."""

from collections.abc import Iterator, Sequence, Set

import numpy as np

from semblant import Array, CollectionSnapshot, Scorer
from semblant_duplicates.candidates import Pair, neighbours
from semblant_duplicates.members import Member

# Squared distances, as shares of the usual one: of a likely copy, and of a pair worth a look.
_LIKELY, _PLAUSIBLE = 0.02, 0.2
# The chance that any two of the vectors are as near as a likely copy by accident.
_BY_ACCIDENT = 0.01
_COMPARED = 2


class NearVectors:
    def __init__(
        self, snapshot: CollectionSnapshot, members: Sequence[Member], screened: Set[bytes]
    ) -> None:
        self.views: list[str] = []
        """Those in which any vectors were compared."""
        self.covered: set[bytes] = set()
        """The contents that were compared with all the others."""
        self.pairs: dict[Pair, float] = {}
        """Those whose files are worth comparing, with their distances."""
        self.likely: list[Pair] = []
        """Those of them that are reported even if there are no files to compare."""
        items = {m.item.number: m for m in members if m.item.number >= 0}
        if all(member.item.digest in screened for member in items.values()):
            return
        sides = {member.is_against for member in members}
        for stored in snapshot.usable_views():
            if snapshot.view(stored).family != "point" or stored.origin == "learned":
                continue
            scorer = snapshot.scorer(stored, "euclidean")
            numbers = scorer.table.get(np.array(sorted(items)), ())[0].tolist()
            held = [items[number] for number in numbers]
            contents = {member.item.digest: member.item.number for member in held}
            is_new = not screened >= contents.keys()
            if is_new and held[1:] and sides == {member.is_against for member in held}:
                self._compare(scorer, contents, screened)
                self.views.append(stored.name)
                self.covered.update(contents if len(held) == len(members) else ())

    def _compare(self, scorer: Scorer, contents: dict[bytes, int], screened: Set[bytes]) -> None:
        digests = sorted(contents, key=contents.__getitem__)
        points = scorer.embedded(scorer.table.get(np.array(sorted(contents.values())))[1])
        points /= np.sqrt(scorer.typical)
        # In few dimensions, unrelated vectors come close by accident.
        count, dimensions = points.shape
        likely = min(_LIKELY, (_BY_ACCIDENT / count**2) ** (2 / dimensions))
        asking = np.flatnonzero([digest not in screened for digest in digests])
        for row, other, distance in _closest(points, asking, likely):
            first, second = sorted((digests[row], digests[other]))
            self.pairs[first, second] = distance
            self.likely += [(first, second)] * (distance < likely)


def _closest(points: Array, asking: Array, likely: float) -> Iterator[tuple[int, int, float]]:
    """For each row that asks, its likely copies and its few most plausible ones."""
    for row, others in zip(
        asking, neighbours(points, asking) if points[1:].size else (), strict=False
    ):
        others = others[others != row]
        distances = np.square(points[others] - points[row]).sum(axis=1)
        for place, n in enumerate(distances.argsort()):
            if distances[n] < (_PLAUSIBLE if place < _COMPARED else likely):
                yield row, others[n], float(distances[n])
