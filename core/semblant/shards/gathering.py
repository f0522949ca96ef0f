"""Gather, then search: each shard gives a shortlist, and the ordinary search runs on the best.

An item's distance by the quick views depends only on it, the query and the head. So the best of
all are among the shards' best, and all later stages look at those alone.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from semblant import selection
from semblant.arrays import Array
from semblant.ranking import search
from semblant.ranking.examples import Example, Inquiry
from semblant.ranking.hits import Rankings
from semblant.ranking.modeller import Modeller
from semblant.ranking.ranker import Ranker
from semblant.ranking.reading import Reading
from semblant.ranking.search import SearchOptions
from semblant.ranking.stages import Batch
from semblant.ranking.top import Ranked
from semblant.reports import quiet
from semblant.shards.excerpt import Excerpt
from semblant.shards.holders import Holders, run_on_all
from semblant.shards.naming import Scope
from semblant.shards.rows import Rows
from semblant.views import LAYOUT_VIEW


@dataclass(frozen=True)
class Question:
    """All that a shard needs to give its shortlists."""

    inquiries: Sequence[Inquiry]
    items: Rows
    """The examples that are items."""
    options: SearchOptions
    scope: Scope
    images: int

    def __call__(self, shard: Reading) -> list[Ranked]:
        shard.contents.manifest.count = self.images
        ranker = search.ranker_for(shard, self.inquiries, self.options)
        # Only the examples are looked up in the excerpt. The search cache is of the shard as it is.
        excerpt = Excerpt(shard, self.images)
        excerpt.include([self.items])
        for scorer in ranker.scorers:
            scorer.modeller = Modeller(excerpt.contents, scorer.stored, shard.registry)
        include_query = self.options.get("include_query", False)
        batch = Batch(ranker, self.inquiries, include_query=include_query)
        return batch.shortlists(self.options.get("k", search.DEFAULT_K), self.scope(shard))


def answer(holders: Holders, head: Reading, question: Question) -> Rankings:
    inquiries, options = question.inquiries, question.options
    scratch = Excerpt(head, question.images)
    scratch.include([question.items])
    ranker = search.ranker_for(scratch, inquiries, options)
    sent = dataclasses.replace(question, inquiries=_without_pixels(ranker, inquiries))
    shortlists = run_on_all(holders, sent)

    depth = ranker.depth(options.get("k", search.DEFAULT_K))
    best = [_merged(of_query).first(depth).numbers for of_query in zip(*shortlists, strict=True)]
    scratch.chosen = lacking = np.unique(np.concatenate(best))
    views, fetches = _views(scratch, ranker, options), {}
    for index, of_shard in enumerate(shortlists):
        offered = np.isin(lacking, np.concatenate([ranked.numbers for ranked in of_shard]))
        if offered.any():
            fetches[index], lacking = partial(_rows, lacking[offered], views), lacking[~offered]
    scratch.include([*holders.run(fetches).values()])
    return search.search(scratch, inquiries, options, quiet)


def _without_pixels(ranker: Ranker, inquiries: Sequence[Inquiry]) -> list[Inquiry]:
    """With their statistics, and only the samples that a rehearsal on the head shows to be read."""
    examples = [example for inquiry in inquiries for example in inquiry.examples]
    for scorer in ranker.scorers:
        scorer.modeller.statistics(examples)
    bare = {example: dataclasses.replace(example, samples={}) for example in examples}

    def of(given: Sequence[Example]) -> list[Example]:
        return [bare[example] for example in given]

    portable = [Inquiry(of(inquiry.like), of(inquiry.unlike)) for inquiry in inquiries]
    Batch(ranker, portable, include_query=True).shortlists(1, None)
    for example in bare:
        # A criterion may still ask whether there was an image.
        image = None if example.image is None else b""
        bare[example] = dataclasses.replace(bare[example], image=image)
    return [Inquiry(of(inquiry.like), of(inquiry.unlike)) for inquiry in inquiries]


def _merged(shortlists: Sequence[Ranked]) -> Ranked:
    """Each item once, though every shard has those of the head."""
    numbers, distances = map(np.concatenate, zip(*shortlists, strict=True))
    numbers, firsts = np.unique(numbers, return_index=True)
    return Ranked.of(numbers, distances[firsts])


def _views(head: Reading, ranker: Ranker, options: SearchOptions) -> set[int]:
    views = [scorer.stored for scorer in ranker.scorers]
    stored = head.contents.manifest.views
    if options.get("locate") and (layout := selection.find(LAYOUT_VIEW, stored, head.registry)):
        views.append(layout)
    return {view.key for view in views}


def _rows(numbers: Array, views: set[int], shard: Reading) -> Rows:
    return Rows.of(shard.contents, numbers, views)
