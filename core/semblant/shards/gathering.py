"""A search's stages across shards: long lists are scored there, and only the best rows come here.

An item's distance in a view depends only on it, the query and the head. So the best of all are
among the shards' best, and each later stage looks at those alone.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from semblant.base.arrays import Array
from semblant.index.examples import SearchQuery
from semblant.index.metric import Metric
from semblant.index.modeller import Modeller
from semblant.index.top import Ranked
from semblant.search import results
from semblant.search.hits import Rankings
from semblant.search.results import Answers, SearchOptions
from semblant.search.searcher import Searcher
from semblant.search.stages import Batch, refined
from semblant.shards.naming import Scope
from semblant.shards.overlay import Overlay
from semblant.shards.replicas import Replicas, run_on_all
from semblant.shards.rows import Rows
from semblant.views import selection
from semblant.views.view import LAYOUT_VIEW


@dataclass(frozen=True)
class Question:
    """All that a shard needs to score its items."""

    queries: Sequence[SearchQuery]
    items: Rows
    """The examples that are items."""
    options: SearchOptions
    scope: Scope
    images: int

    def answers(self, searcher: Searcher) -> Answers:
        metric = results.ranker_for(searcher, self.queries, self.options)
        return Answers(searcher, metric, self.options)

    def shortlists(self, shard: Searcher) -> list[Ranked]:
        answers = self._in_shard(shard)
        return answers.batch(self.queries).shortlists(answers.k, self.scope(shard))

    def added(self, stage: int, seen: Sequence[Array], shard: Searcher) -> list[Array]:
        """What that sifting view adds for each query's items."""
        answers = self._in_shard(shard)
        batch, scorer = answers.batch(self.queries), answers.metric.sifting[stage]
        return [batch.added_by(scorer, query, numbers) for query, numbers in enumerate(seen)]

    def _in_shard(self, shard: Searcher) -> Answers:
        shard.snapshot.manifest.count = self.images
        answers = self.answers(shard)
        # Only the examples are looked up in the excerpt. The search cache is of the shard as it is.
        overlay = Overlay(shard, self.images)
        overlay.include([self.items])
        for scorer in answers.metric.scorers:
            scorer.modeller = Modeller(overlay.snapshot, scorer.stored, shard.registry)
        return answers


def answer(replicas: Replicas, head: Searcher, question: Question) -> Rankings:
    scratch = Overlay(head, question.images)
    scratch.include([question.items])
    asked = question.answers(scratch)
    metric, k = asked.metric, asked.k
    sent = _portable(question, metric, lambda batch: batch.shortlists(1, None))
    shortlists = run_on_all(replicas, sent.shortlists)
    found = [_merged(of_query).first(metric.depth(k)) for of_query in zip(*shortlists, strict=True)]
    offered = [np.concatenate([ranked.numbers for ranked in of_shard]) for of_shard in shortlists]

    for stage in range(len(metric.sifting)):
        found = _sifted(replicas, offered, question, metric, stage, found)
    found = [ranked.first(metric.depth(k, sifted=True)) for ranked in found]

    best = np.unique(np.concatenate([ranked.numbers for ranked in found]))
    holder, views = _holder_of(best, offered), _views(scratch, metric, question.options)
    fetches = {n: partial(_rows, best[holder == n], views) for n in set(holder.tolist())}
    scratch.include([*replicas.run(fetches).values()])
    return Rankings(question.answers(scratch).from_sifted(question.queries, found))


def _sifted(
    replicas: Replicas,
    offered: Sequence[Array],
    question: Question,
    metric: Metric,
    stage: int,
    found: list[Ranked],
) -> list[Ranked]:
    """Each query's shortlist, scored in a slow view by the shards that offered its items."""
    scorer = metric.sifting[stage]
    seen = [ranked.numbers[: scorer.criterion.shortlist] for ranked in found]
    sample = scorer.table.read()[0][:1]
    sent = _portable(
        question,
        metric,
        lambda batch: [batch.added_by(scorer, n, sample) for n in range(len(seen))],
    )
    held = [_holder_of(numbers, offered) for numbers in seen]
    tasks = {
        n: partial(
            sent.added, stage, [s[holder == n] for s, holder in zip(seen, held, strict=True)]
        )
        for n in set(np.concatenate(held).tolist())
    }
    added = [np.empty(len(numbers)) for numbers in seen]
    for n, of_shard in replicas.run(tasks).items():
        for whole, holder, part in zip(added, held, of_shard, strict=True):
            whole[holder == n] = part
    return list(map(refined, found, added))


def _holder_of(numbers: Array, offered: Sequence[Array]) -> Array:
    """For each item, a shard that offered it."""
    return np.asarray(np.argmax([np.isin(numbers, own) for own in offered], axis=0))


def _portable(question: Question, metric: Metric, rehearse: Callable[[Batch], object]) -> Question:
    """With no pixels: the examples' statistics, and the samples that a rehearsal on the head reads."""
    examples = [example for query in question.queries for example in query.examples]
    for scorer in metric.scorers:
        scorer.modeller.statistics(examples)
    bare = {example: dataclasses.replace(example, samples={}) for example in examples}

    def queries() -> list[SearchQuery]:
        return [
            SearchQuery([bare[e] for e in query.like], [bare[e] for e in query.unlike])
            for query in question.queries
        ]

    rehearse(Batch(metric, queries(), include_query=True))
    for example in bare:
        # A criterion may still ask whether there was an image.
        image = None if example.image is None else b""
        bare[example] = dataclasses.replace(bare[example], image=image)
    return dataclasses.replace(question, queries=queries())


def _merged(shortlists: Sequence[Ranked]) -> Ranked:
    """Each item once, though every shard has those of the head."""
    numbers, distances = map(np.concatenate, zip(*shortlists, strict=True))
    numbers, firsts = np.unique(numbers, return_index=True)
    return Ranked.of(numbers, distances[firsts])


def _views(head: Searcher, metric: Metric, options: SearchOptions) -> set[int]:
    views = [scorer.stored for scorer in metric.scorers]
    stored = head.snapshot.manifest.views
    if options.get("locate") and (layout := selection.find(LAYOUT_VIEW, stored, head.registry)):
        views.append(layout)
    return {view.key for view in views}


def _rows(numbers: Array, views: set[int], shard: Searcher) -> Rows:
    return Rows.of(shard.snapshot, numbers, views)
