"""`search --ocr`: ranking pictures by their words, and finding those words' boxes."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from semblant import Array, Box, CollectionSnapshot, FirstStage, InputError, Ranked, Retrieval
from semblant_ocr import BOXES, FIELD, index
from semblant_ocr.letters import Letters, folded

_WORD_OR_PHRASE = re.compile(r'["“„«]([^"“”»]*)["“”»]|(\S+)')
_MOST_LETTERS = 1000
# What the words' order, and how much of a text they make up, can add to a perfect match's distance.
_ORDER, _FREQUENCY = 0.2, 0.05
# As in BM25, a word counts for half of the most that it can if it comes once in this many letters.
_USUAL_LENGTH = 200


class Term(NamedTuple):
    codes: Array
    word_count: int


class WordSearch(FirstStage):
    """The pictures that have the words of `--ocr`, by the index of the field `ocr`."""

    def shortlists(self, retrieval: Retrieval) -> list[Ranked] | None:
        if not all(retrieval.texts):
            return None
        _require_field(retrieval.snapshot)
        distinct = dict.fromkeys(map(tuple, retrieval.texts))
        found = {texts: _matching(retrieval, texts) for texts in distinct}
        ranked = [found[tuple(texts)] for texts in retrieval.texts]
        if not retrieval.metric.scorers:
            return [own.first(retrieval.count) for own in ranked]
        rescored = retrieval.rescored([own.numbers for own in ranked])
        return [*map(_summed, ranked, rescored)]

    def locate(
        self, snapshot: CollectionSnapshot, texts: Sequence[str], numbers: Array
    ) -> dict[int, Sequence[Box]]:
        held, columns = snapshot.fields.of_files(BOXES).get(numbers)
        terms, pairs = _terms(texts), zip(held.tolist(), *columns.values(), strict=True)
        return {number: _boxes(json.loads(words), terms) for number, words in pairs}


def _require_field(snapshot: CollectionSnapshot) -> None:
    if (field := snapshot.fields.find(FIELD)) is None or field.kind != "text":
        raise InputError("the collection's words have not been read; run `semblant index --ocr`")
    if any(each.is_behind and FIELD in each.fields for each in snapshot.manifest.annotators):
        snapshot.warn("the words of some pictures have not been read yet; run `semblant index`")


def _terms(texts: Sequence[str]) -> list[Term]:
    """Each word and each phrase in quotes; and last, if there are several, all of them in a row."""
    typed = [phrase or word for text in texts for phrase, word in _WORD_OR_PHRASE.findall(text)]
    found = [folded(text.replace("\0", " ")) for text in typed]
    terms = [Term(codes, int(starts.sum())) for codes, starts in found if len(codes)]
    if not 0 < sum(len(term.codes) for term in terms) <= _MOST_LETTERS:
        raise InputError(
            f"cannot search for {' '.join(texts)!r:.60}; give 1 to {_MOST_LETTERS:,} letters or digits"
        )
    codes, counts = zip(*terms, strict=True)
    return [*terms, Term(np.concatenate(codes), sum(counts))] if terms[1:] else terms


def _matching(retrieval: Retrieval, texts: Sequence[str]) -> Ranked:
    """The items that have any of the words, or all of them if the views are to rank those."""
    terms, snapshot = _terms(texts), retrieval.snapshot
    parts, words = list(index.parts(snapshot)), terms[:-1] or terms
    size, weights = snapshot.manifest.next_number, 0.0
    scores, counts = np.zeros(size), np.zeros(size, int)
    for term in words:
        qualities = _qualities(parts, term, size)
        weight = np.log(1 + len(snapshot) / (1 + np.count_nonzero(qualities)))  # Its IDF.
        scores, counts = scores + weight * qualities, counts + (qualities > 0)
        weights += weight
    scores /= weights
    if terms[1:]:
        scores *= 1 - _ORDER + _ORDER * _qualities(parts, terms[-1], size)
    is_kept = counts >= (len(words) if retrieval.metric.scorers else 1)
    numbers = np.flatnonzero(is_kept if retrieval.allowed is None else is_kept & retrieval.allowed)
    return Ranked.of(numbers, (1 - scores[numbers]).round(9))


def _qualities(parts: Sequence[tuple[Array, Letters]], term: Term, size: int) -> Array:
    """By item number, from 0 to 1, how well a term is matched."""
    qualities = np.zeros(size + 1)  # The last is for the items that are numbered -1.
    for numbers, letters in parts:
        matches = letters.find(*term)
        rows, best = letters.ends.searchsorted(matches.starts), np.zeros(len(numbers))
        np.maximum.at(best, rows, matches.qualities)
        times = np.bincount(rows[matches.qualities == best[rows]], minlength=len(numbers))
        lengths = np.diff(letters.ends, prepend=-1) / _USUAL_LENGTH
        qualities[numbers] = best * (1 - _FREQUENCY * lengths / (times + lengths))
    return qualities[:-1]


def _summed(by_words: Ranked, by_views: Ranked) -> Ranked:
    """A misspelt word puts an item farther away."""
    order = by_words.numbers.argsort()
    places = order[by_words.numbers.searchsorted(by_views.numbers, sorter=order)]
    return Ranked.of(by_views.numbers, by_views.distances + by_words.distances[places])


def _boxes(words: Sequence[tuple[str, int, int, int, int]], terms: Sequence[Term]) -> list[Box]:
    """A box for each of the terms' best matches, or several if it runs over several lines."""
    texts = [word[0] for word in words]
    letters = Letters.of([" ".join(texts)])
    ends = Letters.of(texts).ends - np.arange(len(texts))
    boxes: list[Box] = []
    marked = np.zeros(len(letters.codes), bool)
    for term in sorted(terms, key=lambda term: -len(term.codes)):
        matches = letters.find(*term)
        for start, end, quality in sorted(zip(*matches, strict=True)):
            if quality == matches.qualities.max() and not marked[start:end].any():
                marked[start:end] = True
                boxes += _around(words, ends, start, end)
    return boxes


def _around(
    words: Sequence[tuple[str, int, int, int, int]], ends: Array, start: int, end: int
) -> list[Box]:
    """The boxes of a run of letters. `ends` counts the letters up to the end of each word."""
    runs: list[Array] = []
    starts = np.r_[0, ends[:-1]]
    for row in np.flatnonzero((starts < end) & (ends > start) & (starts < ends)).tolist():
        box = np.reshape(words[row][1:], (2, 2)).astype(float)
        if folded(words[row][0])[1].all():  # With no spaces, a word may be a whole line.
            along = np.ptp(box, axis=0).argmax()
            box[:, along] = np.interp([start, end], [starts[row], ends[row]], box[:, along])
        both = np.vstack([*runs[-1:], box])
        both = np.array([both.min(axis=0), both.max(axis=0)])
        # Words on one line make a box that is hardly thicker than they are.
        if runs and np.ptp(both, axis=0).min() < 1.5 * np.ptp(box, axis=0).min():
            runs[-1] = both
        else:
            runs.append(box)
    rounded = (run.round().astype(int).ravel().tolist() for run in runs)
    return [(x, y, max(right - x, 1), max(bottom - y, 1)) for x, y, right, bottom in rounded]
