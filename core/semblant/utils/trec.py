"""The lines of TREC's run and qrels files."""

import urllib.parse
from collections.abc import Iterable, Iterator

import numpy as np


def encoded(name: str) -> str:
    """With percent-encoding, as a space would end it."""
    return urllib.parse.quote(name, errors="surrogateescape")


def cells(line: str) -> list[str]:
    return [urllib.parse.unquote(cell, errors="surrogateescape") for cell in line.split()]


def run_lines(query: str, hits: Iterable[tuple[str, float]], tag: str) -> Iterator[str]:
    """From ids and distances, best first. The score is minus the distance.

    trec_eval sorts by the score alone, in float32. So a hit that is ahead of closer ones takes the
    score of the closest, and one that ties is lowered a step.
    """
    ceiling, single, start = np.float32(np.inf), np.finfo(np.float32), f"{encoded(query)} Q0"
    hits = list(hits)
    closest = np.minimum.accumulate([distance for _, distance in reversed(hits)])[::-1].tolist()
    for rank, ((item, _), distance) in enumerate(zip(hits, closest, strict=True), start=1):
        score = -distance if np.float32(-distance) <= ceiling else float(ceiling)
        held = np.float32(score)
        ceiling = held - max(abs(held) * single.eps, single.smallest_normal)
        yield f"{start} {encoded(item)} {rank} {score!r} {tag}\n"
