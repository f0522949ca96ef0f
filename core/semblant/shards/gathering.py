"""A search's stages across shards: long lists are scored there, and only the best rows come here.

An item's distance in a view depends only on it, the query and the head. So the best of all are
among the shards' best, and each later stage looks at those alone.
"""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from semblant import selection
from semblant.arrays import Array
from semblant.ranking import search
from semblant.ranking.examples import Inquiry
from semblant.ranking.hits import Rankings
from semblant.ranking.modeller import Modeller
from semblant.ranking.ranker import Ranker
from semblant.ranking.reading import Reading
from semblant.ranking.search import Answers, SearchOptions
from semblant.ranking.stages import Batch, refined
from semblant.ranking.top import Ranked
from semblant.shards.excerpt import Excerpt
from semblant.shards.holders import Holders, run_on_all
from semblant.shards.naming import Scope
from semblant.shards.rows import Rows
from semblant.views import LAYOUT_VIEW


@dataclass(frozen=True)
class Question:
    """All that a shard needs to score its items."""

    inquiries: Sequence[Inquiry]
    items: Rows
    """The examples that are items."""
    options: SearchOptions
    scope: Scope
    images: int

    def answers(self, reading: Reading) -> Answers:
        ranker = search.ranker_for(reading, self.inquiries, self.options)
        return Answers(reading, ranker, self.options)

    def shortlists(self, shard: Reading) -> list[Ranked]:
        answers = self._in_shard(shard)
        return answers.batch(self.inquiries).shortlists(answers.k, self.scope(shard))

    def added(self, stage: int, seen: Sequence[Array], shard: Reading) -> list[Array]:
        """What that sifting view adds for each query's items."""
        answers = self._in_shard(shard)
        batch, scorer = answers.batch(self.inquiries), answers.ranker.sifting[stage]
        return [batch.added_by(scorer, query, numbers) for query, numbers in enumerate(seen)]

    def _in_shard(self, shard: Reading) -> Answers:
        shard.contents.manifest.count = self.images
        answers = self.answers(shard)
        # Only the examples are looked up in the excerpt. The search cache is of the shard as it is.
        excerpt = Excerpt(shard, self.images)
        excerpt.include([self.items])
        for scorer in answers.ranker.scorers:
            scorer.modeller = Modeller(excerpt.contents, scorer.stored, shard.registry)
        return answers


def answer(holders: Holders, head: Reading, question: Question) -> Rankings:
    scratch = Excerpt(head, question.images)
    scratch.include([question.items])
    asked = question.answers(scratch)
    ranker, k = asked.ranker, asked.k
    sent = _portable(question, ranker, lambda batch: batch.shortlists(1, None))
    shortlists = run_on_all(holders, sent.shortlists)
    found = [_merged(of_query).first(ranker.depth(k)) for of_query in zip(*shortlists, strict=True)]
    offered = [np.concatenate([ranked.numbers for ranked in of_shard]) for of_shard in shortlists]

    for stage in range(len(ranker.sifting)):
        found = _sifted(holders, offered, question, ranker, stage, found)
    found = [ranked.first(ranker.depth(k, sifted=True)) for ranked in found]

    best = np.unique(np.concatenate([ranked.numbers for ranked in found]))
    holder, views = _holder_of(best, offered), _views(scratch, ranker, question.options)
    fetches = {n: partial(_rows, best[holder == n], views) for n in set(holder.tolist())}
    scratch.include([*holders.run(fetches).values()])
    return Rankings(question.answers(scratch).from_sifted(question.inquiries, found))


def _sifted(
    holders: Holders,
    offered: Sequence[Array],
    question: Question,
    ranker: Ranker,
    stage: int,
    found: list[Ranked],
) -> list[Ranked]:
    """Each query's shortlist, scored in a slow view by the shards that offered its items."""
    scorer = ranker.sifting[stage]
    seen = [ranked.numbers[: scorer.criterion.shortlist] for ranked in found]
    sample = scorer.table.read()[0][:1]
    sent = _portable(
        question,
        ranker,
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
    for n, of_shard in holders.run(tasks).items():
        for whole, holder, part in zip(added, held, of_shard, strict=True):
            whole[holder == n] = part
    return list(map(refined, found, added))


def _holder_of(numbers: Array, offered: Sequence[Array]) -> Array:
    """For each item, a shard that offered it."""
    return np.asarray(np.argmax([np.isin(numbers, own) for own in offered], axis=0))


def _portable(question: Question, ranker: Ranker, rehearse: Callable[[Batch], object]) -> Question:
    """With no pixels: the examples' statistics, and the samples that a rehearsal on the head reads."""
    examples = [example for inquiry in question.inquiries for example in inquiry.examples]
    for scorer in ranker.scorers:
        scorer.modeller.statistics(examples)
    bare = {example: dataclasses.replace(example, samples={}) for example in examples}

    def inquiries() -> list[Inquiry]:
        return [
            Inquiry([bare[e] for e in inquiry.like], [bare[e] for e in inquiry.unlike])
            for inquiry in question.inquiries
        ]

    rehearse(Batch(ranker, inquiries(), include_query=True))
    for example in bare:
        # A criterion may still ask whether there was an image.
        image = None if example.image is None else b""
        bare[example] = dataclasses.replace(bare[example], image=image)
    return dataclasses.replace(question, inquiries=inquiries())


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
