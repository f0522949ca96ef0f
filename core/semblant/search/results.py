"""From a batch's results to its hits, with the boxes, fields and explanations that were asked for."""

from collections.abc import Iterator, Sequence

from semblant.images.reader import Box
from semblant.scoring.examples import SearchQuery
from semblant.scoring.index import Index
from semblant.search.executor import SearchResult
from semblant.search.hits import Hit, Share
from semblant.search.options import SearchOptions
from semblant.search.pipeline import Pipeline
from semblant.storage.items import Item
from semblant.utils import arrays
from semblant.utils.arguments import texts_of


def hits_of(
    index: Index,
    pipeline: Pipeline,
    queries: Sequence[SearchQuery],
    results: Sequence[SearchResult],
    k: int,
    options: SearchOptions,
) -> Iterator[list[tuple[Hit, Item]]]:
    """For each query, those of its first `k` that come after the offset. Ties go by id."""
    snapshot, offset = index.snapshot, options.get("offset") or 0
    explains = options.get("explain") and pipeline.views
    results = [result.first(k, options.get("max_distance")) for result in results]
    numbers = arrays.union(*(result.numbers for result in results))
    views = [*(pipeline.views if explains else ()), *filter(None, [pipeline.locator])]
    known = {item.number: item for item in index.items(numbers, [view.view for view in views])}
    fields = [*map(snapshot.fields.require, texts_of(options.get("fields"), "fields"))]
    shown = snapshot.fields.get(numbers, fields) if fields else {}
    for query, result in zip(queries, results, strict=True):
        found = [known[number] for number in result.numbers.tolist()]
        rows = zip(result.places.tolist(), found, result.distances.tolist(), strict=True)
        best = sorted(rows, key=lambda row: (row[0], row[1].id))[offset:k]
        items = [item for _, item, _ in best]
        boxes = _boxes(index, pipeline, query, result, items)
        shares = _shares(index, pipeline, query, items) if explains and items else {}
        verdicts = {number: placed.verdict for number, placed in result.placements.items()}
        hits = (
            Hit(
                rank,
                item.id,
                snapshot.items.file(item),
                distance,
                boxes.get(item.number),
                None if result.contains is None else item.number in result.contains,
                shares.get(item.number),
                verdicts.get(item.number),
                snapshot.items.address(item),
                shown.get(item.number),
            )
            for rank, (_, item, distance) in enumerate(best, start=offset + 1)
        )
        yield list(zip(hits, items, strict=True))


def _boxes(
    index: Index, pipeline: Pipeline, query: SearchQuery, result: SearchResult, items: list[Item]
) -> dict[int, Box | None]:
    if not (result.boxes or pipeline.locator):
        return {}
    from semblant.search import boxes

    found = dict(result.boxes)
    if pipeline.locator:
        placements = result.placements.items()
        found |= {n: boxes.around(p.in_item) for n, p in placements if p.verdict == "source"}
        if others := [item for item in items if item.number not in found]:
            found |= boxes.locate(index.snapshot, index.registry, pipeline.locator, query, others)
    return {i.number: boxes.in_pixels(found[i.number], i) for i in items if i.number in found}


def _shares(
    index: Index, pipeline: Pipeline, query: SearchQuery, items: list[Item]
) -> dict[int, dict[str, Share]]:
    from semblant.search import explanation

    return explanation.of(index.metric(pipeline.views, pipeline.fusion), query, items)
