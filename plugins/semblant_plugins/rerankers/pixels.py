"""Deciding by their pixels whether placed candidates are sources of the query."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np

from semblant import (
    Array,
    Between,
    Candidates,
    InputError,
    Pixels,
    Placement,
    Reranked,
    Reranker,
    SpecError,
)
from semblant_plugins.keypoints.registration import Agreement, register
from semblant_plugins.keypoints.retakes import is_retake

# A small overlap agrees by chance more easily: up to this many windows, more of it has to.
_AMPLE_WINDOWS, _SHARE_IF_FEW = 60, 0.85
# A thumbnail shows so little that nearly all of it has to agree, and closely.
_THUMBNAIL = Agreement(share=0.8, windows=3.0, correlation=0.85, best=0.9)


@dataclass(frozen=True)
class PixelAgreement(Reranker):
    """Refines each placement, and calls an item a source if most of the overlap then correlates.

    Another photograph of the item's scene can do so too, and is only related.
    Sources are at distances below 1, and related items from 1 to 2.
    """

    depth: Annotated[int, Between(1, 10**6)] = 100
    # Captions, glare and fingers can hide the rest.
    share: Annotated[float, Between(0, 1)] = 0.55
    # Fewer agreeing windows than this are no evidence.
    windows: Annotated[float, Between(0, 50)] = 8.0
    # A candidate is only related if another in its place agrees more widely and closely by this.
    margin: Annotated[float, Between(0, 1)] = 0.02
    query_side: Annotated[int, Between(64, 8192)] = 1024
    # The view that stands in for a file which is not at hand.
    thumbnails: str = "layout/template"

    def rerank(self, candidates: Candidates) -> Reranked:
        placements, agreements = list(candidates.placements), {}
        if not (any(placements) and (query := candidates.example_picture(0, self.query_side))):
            return Reranked(candidates.distances)
        # Each call decodes a file, and one picture can have many cutouts. Only a pair is held.
        picture, retakes = functools.lru_cache(2)(candidates.picture), set()
        for n, placed in enumerate(placements):
            if placed and (judged := self._judged(candidates, n, picture(n), query, placed)):
                placements[n], agreements[n] = found, _ = judged
                item = picture(n)
                if item and found.verdict == "source" and is_retake(item, query, found):
                    retakes.add(n)
        sources = {n: p for n in agreements if (p := placements[n]) and p.verdict == "source"}
        covering = {n: {m for m in sources if _is_covered(sources[n], sources[m])} for n in sources}
        for n, rivals in covering.items():
            if n in retakes or any(self._is_better(agreements[m], agreements[n]) for m in rivals):
                placements[n] = replace(sources[n], verdict="related")
        distances = 2 + np.arange(len(placements)) / len(placements)
        for n, agreement in agreements.items():
            if (own := placements[n]) and own.verdict:
                closeness = (agreement.share + max(agreement.correlation, 0)) / 2
                # A cutout goes last, as it can agree more closely than the picture that it is of.
                larger = (m for m in covering.get(n, ()) if n not in covering[m])
                if any(self._is_cutout(picture, n, m, sources) for m in larger):
                    closeness /= 4
                distances[n] = (1 if own.verdict == "source" else 2) - closeness
        return Reranked(distances, placements=placements)

    def _is_better(self, rival: Agreement, own: Agreement) -> bool:
        """A captioned version agrees less widely, and a poor copy less closely. A retake does both."""
        return min(rival.share - own.share, rival.best - own.best) > self.margin

    def _is_cutout(
        self,
        picture: Callable[[int], Pixels | None],
        inner: int,
        outer: int,
        placed: Mapping[int, Placement],
    ) -> bool:
        """Whether the outer item shows the inner one, which may instead lie over it in the query."""
        piece, whole = picture(inner), picture(outer)
        if piece is None or whole is None:
            return False
        in_whole = np.linalg.solve(placed[outer].homography, placed[inner].homography)
        return register(piece.grey, whole.grey, Placement(in_whole))[1].share >= self.share

    def _judged(
        self,
        candidates: Candidates,
        index: int,
        picture: Pixels | None,
        query: Pixels,
        placed: Placement,
    ) -> tuple[Placement, Agreement] | None:
        """The refined placement and how far it agrees, or None if there are no pixels."""
        if picture:
            found, agreement = register(picture.grey, query.grey, placed)
            # Along a stripe every window says the same, so only those across it count.
            evidence = agreement.windows ** ((1 + _isotropy(picture.grey)) / 2)
            needed = np.interp(
                evidence, (self.windows, _AMPLE_WINDOWS), (_SHARE_IF_FEW, self.share)
            )
            is_enough = evidence >= self.windows
            if is_enough and agreement.share >= max(needed, self.share):
                return Placement(found, "source"), agreement
            return Placement(found, placed.verdict if is_enough else None), agreement
        if placed.verdict and (thumbnail := self._thumbnail(candidates, index)) is not None:
            _, agreement = register(thumbnail, query.grey, placed)
            if np.greater_equal(agreement, _THUMBNAIL).all():
                return replace(placed, verdict="source"), agreement
            return placed, agreement
        return None

    def _thumbnail(self, candidates: Candidates, index: int) -> Array | None:
        # The collection may have no such view, or several.
        with contextlib.suppress(InputError, SpecError):
            has_model, models = candidates.models(self.thumbnails)
            if has_model[index]:
                return np.asarray(models["grey"][np.count_nonzero(has_model[:index])])
        return None


def _isotropy(grey: Array) -> float:
    """1 for most pictures, and 0 for stripes."""
    slopes = np.reshape(np.gradient(grey), (2, -1))
    weakest, strongest = np.linalg.eigvalsh(slopes @ slopes.T)
    return float(min(1, 8 * weakest / (strongest + 1e-6)))


def _is_covered(placement: Placement, rival: Placement) -> bool:
    """Whether the rival takes up most of its place in the query."""
    ours, theirs = ((1000 * p.in_query).astype(np.float32) for p in (placement, rival))
    shared = cv2.intersectConvexConvex(ours, theirs)[0]
    return bool(shared > 0.8 * cv2.contourArea(ours))
