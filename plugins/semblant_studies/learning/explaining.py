"""What a learned view has learned: the importance of its sources, and its main axes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

from semblant import Collection, ImageLike, LearnedView, Reader
from semblant.utils import arrays
from semblant.utils.arguments import PathLike, check_whole
from semblant.utils.arrays import Array, Arrays
from semblant.utils.errors import InputError
from semblant.utils.reports import Report, Row, counted
from semblant_drawing import Band, Heading, Tile, draw_sheet
from semblant_studies.learning import provenance
from semblant_studies.spaces import Space

_SAMPLE = 1000
_FEWEST = 3


@dataclass(frozen=True, eq=False)
class Explanation(Report):
    view: str
    items: int
    """How many it was measured on."""
    judged: bool
    """Whether those are pictures that it was learned from. If none is here, they are any."""
    shares: dict[str, float]
    """For each view that it was learned from, largest first. They add up to 1."""
    axes: list[Row]
    """Each `axis` with its `share` of the spread, and the ids at its `low` and `high` ends."""
    _pictures: dict[str, ImageLike | None] = field(repr=False)
    _reader: Reader = field(repr=False)

    def rows(self) -> list[Row]:
        return [{"view": view, "share": share} for view, share in self.shares.items()]

    def to_json(self) -> Any:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def tables(self) -> list[list[Row]]:
        ends = [
            {"axis": axis["axis"], "share": axis["share"], "end": end, "items": axis[end]}
            for axis in self.axes
            for end in ("low", "high")
        ]
        return [self.rows(), ends]

    def notes(self) -> list[str]:
        which = " that it was learned from" * self.judged
        return [
            f"On {counted(self.items, 'image')}{which}. A view's share is of how far the distances move "
            "when its features are shuffled; an axis's is of the spread between the images."
        ]

    def sheet(self, path: PathLike | None = None) -> Image.Image:
        """The pictures at each end of each axis, the farthest first, saved if `path` is given."""
        bands = []
        for end in self.tables()[1]:
            title, share = f"Axis {end['axis']}, {end['end']}", f"{end['share']:.0%} of the spread"
            tiles = [Tile(self._pictures[item], "", item) for item in end["items"]]
            bands.append(Band([Heading(title, "", share)], tiles))
        return draw_sheet(bands, len(self.axes[0]["low"]), self._reader, path)


def explain_view(
    collection: Collection, name: str, *, axes: int = 3, k: int = 6, seed: int = 0
) -> Explanation:
    """A learned view's shares of its sources, and the `k` items at each end of its main `axes`."""
    check_whole(axes, "the number of axes")
    check_whole(k, "k")
    check_whole(seed, "the seed", 0)
    random = np.random.default_rng(seed)
    with collection.snapshot() as snapshot:
        stored = snapshot.stored_view(name)
        view = snapshot.view(stored)
        if not isinstance(view, LearnedView):
            raise InputError(
                f"{stored.name} was not learned; name a view that `semblant learn` made"
            )
        held = snapshot.statistics(stored).read(())[0]
        # Pictures unlike any that people judged would lie far out, and make axes of their own.
        judged = np.intersect1d(held, provenance.taught(snapshot, stored))
        is_judged = len(judged) >= _FEWEST
        numbers = np.sort(random.permutation(judged if is_judged else held)[:_SAMPLE])
        sources = [snapshot.manifest.view(key) for key in stored.sources]
        blocks = [snapshot.statistics(source).get(numbers)[1] for source in sources]
        if len(numbers) < _FEWEST or not (distances := _distances(view, blocks)).any():
            raise InputError(f"{stored.name} tells too few images apart to explain it; index more")

        # Permutation importance (Breiman, 2001), which suits any learner.
        order, moves = random.permutation(len(numbers)), []
        for n, block in enumerate(blocks):
            shuffled = [*blocks[:n], arrays.take(block, order), *blocks[n + 1 :]]
            moves.append(np.abs(_distances(view, shuffled) - distances).mean())
        shares = {
            sources[n].name: float(moves[n] / (sum(moves) or 1)) for n in np.argsort(moves)[::-1]
        }

        items = snapshot.items.get(numbers)
        k, found = min(k, len(items) // 2), []
        pictures: dict[str, ImageLike | None] = {}
        for axis, (share, places) in enumerate(_classical_scaling(distances)[:axes], start=1):
            ranked = [items[n] for n in np.argsort(places, kind="stable")]
            low, high = ranked[:k], ranked[::-1][:k]
            pictures |= {item.id: snapshot.items.thumbnail(item) for item in (*low, *high)}
            ends = {"low": [item.id for item in low], "high": [item.id for item in high]}
            found.append({"axis": axis, "share": share} | ends)
        return Explanation(
            stored.name, len(items), is_judged, shares, found, pictures, snapshot.reader
        )


def _distances(view: LearnedView, blocks: list[Arrays]) -> Array:
    points = view.derive(blocks)["point"].astype(float)
    return Space.symmetric(np.array(view.distances(points, points), dtype=float))


def _classical_scaling(distances: Array) -> list[tuple[float, Array]]:
    """Each axis's share of the spread and the items' places, largest first.

    It takes the distances, because a learner's points need not lie as far apart as those say.
    """
    products = -(distances**2) / 2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(products)
    spreads = spreads.clip(0) / spreads.clip(0).sum()
    # An axis has no sign of its own, and builds of LAPACK choose differently.
    axes *= np.sign((axes**3).sum(axis=0))
    return [(float(s), a) for s, a in zip(spreads[::-1], axes.T[::-1], strict=True) if s > 1e-6]
