"""The lines of TREC's run and qrels files."""

import urllib.parse
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from semblant import Hits, InputError, Rankings
from semblant.utils.errors import some


def to_trec(found: Hits | Rankings) -> str:
    """A TREC run, with percent-encoded ids and a score of minus the distance."""
    rankings = [found] if isinstance(found, Hits) else found
    counts = Counter(hits.query for hits in rankings)
    if repeated := [query for query, count in counts.items() if count > 1]:
        raise InputError(
            f"a TREC run cannot tell apart several queries called {some(repeated)}; "
            "give each once, or write a run for each"
        )
    return "".join(
        line
        for hits in rankings
        for line in trec_lines(hits.query, ((hit.id, hit.distance) for hit in hits), "semblant")
    )


def trec_name(name: str) -> str:
    """With percent-encoding, as a space would end it."""
    return urllib.parse.quote(name, errors="surrogateescape")


def trec_cells(line: str) -> list[str]:
    return [urllib.parse.unquote(cell, errors="surrogateescape") for cell in line.split()]


def trec_lines(query: str, hits: Iterable[tuple[str, float]], tag: str) -> Iterator[str]:
    """From ids and distances, best first. The score is minus the distance.

    trec_eval sorts by the score alone, in float32. So a hit that is ahead of closer ones takes the
    score of the closest, and one that ties is lowered a step.
    """
    ceiling, single, start = np.float32(np.inf), np.finfo(np.float32), f"{trec_name(query)} Q0"
    hits = list(hits)
    closest = np.minimum.accumulate([distance for _, distance in reversed(hits)])[::-1].tolist()
    for rank, ((item, _), distance) in enumerate(zip(hits, closest, strict=True), start=1):
        score = -distance if np.float32(-distance) <= ceiling else float(ceiling)
        held = np.float32(score)
        ceiling = held - max(abs(held) * single.eps, single.smallest_normal)
        yield f"{start} {trec_name(item)} {rank} {score!r} {tag}\n"
