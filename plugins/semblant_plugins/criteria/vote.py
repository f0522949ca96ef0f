"""The likelihood of a query's keypoints under each item's kernel density, through an inverted file.

It is Hamming embedding with weak geometric consistency (Jégou, Douze and Schmid, 2008).
"""

import itertools
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from semblant import Array, Arrays, Between, Criterion, Queries
from semblant_plugins.densities import kernel
from semblant_plugins.densities.kernel import TURN, WORD_BITS
from semblant_plugins.keypoints.samples import Points

_ANGLE_BINS, _SCALE_BINS = 12, 10
_MOST_LEVELS = 8
# A signature's first 12 bits are its word's last. In their place, an entry has its point's pose.
_SHARED, _POSE = 12, 0xFFF
# The background's density in the kernel's units: for each entry of the sample, and for none.
_BACKGROUND, _FLOOR = 15, 30


class Probes(NamedTuple):
    """One query: the words whose lists it reads, and for each of them the point that asks."""

    words: Array
    askers: Array
    points: Points
    signatures: Array
    background: Array


@dataclass(frozen=True)
class KernelVote(Criterion):
    """1 / (1 + L), where L is the log-likelihood ratio to the background, at the item's best pose."""

    # A point also reads the words that differ from its own in its least certain bits, this many.
    flips: Annotated[int, Between(0, 8)] = 3
    # The kernel falls to 0 at this Hamming distance, of 64 bits.
    radius: Annotated[int, Between(1, 32)] = 19
    # How many entries of the background sample a query's lists may hold. The longest say least.
    budget: Annotated[int, Between(1, 10**9)] = 12_000

    version = 2
    lowest = 0.0
    is_index = True

    def prepare(self, models: Arrays, calibration: Arrays) -> Arrays:
        """The inverted file: all the block's points by word, and where each word's list starts."""
        codes, poses = models["codes"], models["poses"].values
        words = kernel.words_of(codes.values)
        order = _sorted(words)[1]
        rows = np.arange(len(codes), dtype=np.min_scalar_type(len(codes))).repeat(codes.lengths)
        lengths = np.bincount(words, minlength=2**WORD_BITS)
        entries = kernel.signatures_of(codes.values) >> _SHARED << _SHARED
        entries |= (poses[:, 0].astype(np.uint16) * TURN + poses[:, 1]) & _POSE
        return {
            "starts": np.r_[0, lengths.cumsum()].astype(np.int32),
            "entries": entries[order],
            "rows": rows[order],
            "count": np.array([len(codes)]),
        }

    def encode(self, queries: Queries) -> list[Probes]:
        known = queries.calibration["words"]
        return [self._probes(Points.of(queries.samples(n)), known) for n in range(len(queries))]

    def score(self, queries: list[Probes], block: Arrays) -> Array:
        return np.array([1 / (1 + self._votes(probes, block)) for probes in queries])

    def _probes(self, points: Points, known: Array) -> Probes:
        codes = kernel.codes_of(points.descriptors)
        unsure = np.abs(points.descriptors[:, :WORD_BITS]).argsort(axis=1)[:, : self.flips]
        subsets = np.array([*itertools.product((0, 1), repeat=self.flips)], dtype=int)
        words = (kernel.words_of(codes)[:, None] ^ ((1 << unsure) @ subsets.T)).ravel()
        order = np.argsort(words, stable=True)
        words, askers = words[order].astype(known.dtype), order // len(subsets)
        lengths = known.searchsorted(words, "right") - known.searchsorted(words)
        too_long = (
            np.arange(lengths.max(initial=0) + 1) * np.bincount(lengths, minlength=1)
        ).cumsum()
        read = lengths <= max(1, np.count_nonzero(too_long <= self.budget) - 1)
        background = _FLOOR + _BACKGROUND * np.bincount(askers, lengths, len(codes))
        signatures = kernel.signatures_of(codes)[askers[read]]
        return Probes(words[read].astype(int), askers[read], points, signatures, background)

    def _votes(self, probes: Probes, block: Arrays) -> Array:
        askers, entries, distances = self._matches(probes, block)
        rows, [count] = block["rows"].take(entries).astype(int), block["count"]
        votes = np.log1p((self.radius - distances) ** 2 / probes.background[askers])
        # Repeated patterns match many times over, and say no more for that.
        votes /= np.sqrt(_repeats(entries) * _repeats(askers * count + rows))
        poses = _poses(probes.points, askers, (block["entries"].take(entries) & _POSE).astype(int))
        return _at_best_pose(votes, rows, poses, count)

    def _matches(self, probes: Probes, block: Arrays) -> tuple[Array, Array, Array]:
        """For each pair within the radius: the query's point, the file's entry, and their distance."""
        firsts = block["starts"].take(probes.words)
        lengths = block["starts"][1:].take(probes.words) - firsts
        ends = lengths.cumsum()
        probed = np.arange(len(ends)).repeat(lengths)
        entries = (firsts - ends + lengths).take(probed)
        entries += np.arange(len(entries))
        differing = block["entries"].take(entries)
        differing ^= probes.signatures.take(probed)
        differing >>= _SHARED
        distances = np.bitwise_count(differing)
        near = np.flatnonzero(distances < self.radius)
        flips = (probes.signatures & _POSE).astype(int) ^ (probes.words >> (WORD_BITS - _SHARED))
        distances[near] += np.bitwise_count(flips.take(probed.take(near)))
        near = near[distances[near] < self.radius]
        askers = probes.askers.take(probed.take(near))
        return askers, entries[near], distances[near].astype(int)


def _sorted(keys: Array) -> tuple[Array, Array]:
    """Keys in order, and their places. Sorting the two as one is far quicker than argsort."""
    bits = len(keys).bit_length()
    both = np.sort(keys.astype(np.int64, copy=False) << bits | np.arange(len(keys)))
    return both >> bits, both & ((1 << bits) - 1)


def _run_starts(keys: Array) -> Array:
    return np.flatnonzero(np.diff(keys, prepend=-1))


def _repeats(keys: Array) -> Array:
    keys, places = _sorted(keys)
    lengths, found = np.diff(_run_starts(keys), append=len(keys)), np.empty(len(keys), dtype=int)
    found[places] = lengths.repeat(lengths)
    return found


def _poses(points: Points, askers: Array, stored: Array) -> tuple[Array, Array, Array]:
    """Each match's bins of mirroring, rotation and scale."""
    mirrored = points.mirrored[askers]
    turns = points.angles[askers] / (2 * np.pi) * (1 - 2 * mirrored) - stored % TURN / TURN
    scales = (points.levels[askers] - stored // TURN + _MOST_LEVELS) // 2
    angles = np.floor(turns * _ANGLE_BINS).astype(int) % _ANGLE_BINS
    return mirrored, angles, scales.clip(0, _SCALE_BINS - 1)


def _at_best_pose(votes: Array, rows: Array, poses: tuple[Array, ...], count: int) -> Array:
    """Each item's largest sum over two adjacent rotations and two adjacent scales."""
    mirrored, angles, scales = poses
    windows = [
        ((rows * 2 + mirrored) * _ANGLE_BINS + (angles + a) % _ANGLE_BINS) * (_SCALE_BINS + 1)
        + (scales + s)
        for a, s in itertools.product((0, 1), repeat=2)
    ]
    keys, places = _sorted(np.concatenate(windows))
    best, starts = np.zeros(count), _run_starts(keys)
    sums = np.add.reduceat(np.tile(votes, len(windows)).take(places), starts)
    np.maximum.at(best, keys[starts] // (2 * _ANGLE_BINS * (_SCALE_BINS + 1)), sums)
    return best
