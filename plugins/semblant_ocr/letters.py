"""Texts as one run of letters, indexed by trigram, in which a word is found despite one error.

Spaces are left out, and only mark where words start. So a phrase is sought as a word is, and it does
not matter if a script has no spaces, or a recogniser has dropped one.
"""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from semblant import Array

# How well a match counts: as a whole word, as one with an error, and as a part of a longer word.
EXACT, MISSPELT, PARTIAL = 1.0, 0.6, 0.5
_SHORTEST_INEXACT = 4
_GAP, _ACCENT, _LETTER, _WORD = range(4)
_ACCENTS = ("COMBINING", "HEBREW", "ARABIC", "VARIATION")
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
# Unicode does not take these apart.
_PLAIN = {
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",
    "æ": "ae",
    "œ": "oe",
}
_END = "\0"
_BITS = 10


class Matches(NamedTuple):
    starts: Array
    ends: Array
    qualities: Array


@dataclass(frozen=True)
class Letters:
    codes: Array
    """Each letter's code point. A 0 follows each text."""
    starts_word: Array
    ends: Array
    """The place of each text's 0."""
    trigrams: Array
    """The distinct hashes of three letters in a row, ascending."""
    bounds: Array
    """Where each trigram's share of `places` starts."""
    places: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        codes, starts_word = folded("".join(text.replace(_END, " ") + _END for text in texts))
        pairs = np.sort(_trigrams(codes) << 32 | np.arange(len(codes)))
        firsts = np.flatnonzero(np.diff(pairs >> 32, prepend=-1))
        return cls(
            codes.astype(np.min_scalar_type(codes.max(initial=0))),
            starts_word,
            np.flatnonzero(codes == 0),
            (pairs[firsts] >> 32).astype(np.uint32),
            np.r_[firsts, len(codes)].astype(np.uint32),
            pairs.astype(np.uint32),
        )

    def find(self, codes: Array, word_count: int) -> Matches:
        """Where some folded letters are, which were typed as so many words. A place may come twice."""
        length = len(codes)
        starts = self._candidates(codes)
        starts = starts[(self._at(self.codes, starts, length) == codes).all(axis=1)]
        breaks = self._at(self.starts_word, starts, length + 1)
        is_whole = breaks[:, 0] & breaks[:, -1]
        # "them" is not in "the menu".
        is_part = (breaks[:, 1:-1].sum(axis=1) < word_count) & (length >= _SHORTEST_INEXACT)
        kept = is_whole | is_part
        found = [(starts[kept], starts[kept] + length, np.where(is_whole, EXACT, PARTIAL)[kept])]
        if length >= _SHORTEST_INEXACT:
            found += self._misspelt(codes, starts[is_whole])
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def _misspelt(self, codes: Array, exact: Array) -> list[Matches]:
        """Whole words with a letter wrong, missing or added. One half of such a word is intact."""
        length, half, found = len(codes), len(codes) // 2, []
        by_start, by_end = self._candidates(codes[:half]), self._candidates(codes[half:])
        by_start = by_start[self.starts_word[by_start]]
        by_end = by_end[self.starts_word.take(by_end + length - half, mode="clip")] + length - half
        for size in (length - 1, length, length + 1):
            starts = np.r_[by_start, by_end - size]
            starts = starts[(starts >= 0) & (starts + size < len(self.codes))]
            starts = starts[self.starts_word[starts] & self.starts_word[starts + size]]
            starts = starts[~np.isin(starts, exact) & ~np.isin(starts + size, exact + length)]
            there, shared = self._at(self.codes, starts, size), min(size, length)
            same_start = (there[:, :shared] == codes[:shared]).cumprod(axis=1).sum(axis=1)
            same_end = (there[:, -shared:] == codes[-shared:])[:, ::-1].cumprod(axis=1).sum(axis=1)
            is_near = (same_start + same_end >= max(size, length) - 1) & there.all(axis=1)
            starts = np.unique(starts[is_near])
            found.append(Matches(starts, starts + size, np.full(len(starts), MISSPELT)))
        return found

    def _candidates(self, codes: Array) -> Array:
        """The places where some letters may start, by their rarest trigram."""
        lows = _trigrams(codes)[: max(len(codes) - 2, 1)]
        highs = lows + (1 << _BITS * max(3 - len(codes), 0))
        firsts, lasts = self.bounds[self.trigrams.searchsorted(np.array([lows, highs], np.uint32))]
        rarest = (lasts - firsts).argmin()
        starts: Array = self.places[firsts[rarest] : lasts[rarest]].astype(np.int64) - rarest
        return starts[starts >= 0]

    @staticmethod
    def _at(values: Array, starts: Array, length: int) -> Array:
        return values.take(starts[:, None] + np.arange(length), mode="clip")


def folded(text: str) -> tuple[Array, Array]:
    """The code points of its letters and digits, without case or accents, and which start a word."""
    text = unicodedata.normalize("NFKD", text).casefold()
    for letter, plain in _PLAIN.items():
        text = text.replace(letter, plain)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4")
    table = np.bincount(codes)
    table[table > 0] = [_kind(chr(code)) for code in np.flatnonzero(table)]
    kinds = table.astype(np.uint8)[codes]
    codes, kinds = codes[kinds != _ACCENT], kinds[kinds != _ACCENT]
    starts_word = (kinds == _WORD) | (np.r_[_GAP, kinds][:-1] != _LETTER)
    return codes[kinds != _GAP], starts_word[kinds != _GAP]


@functools.cache
def _kind(character: str) -> int:
    """In a script without spaces, any letter may start a word, so each counts as one."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Cf" or (category == "Mn" and name.startswith(_ACCENTS)):
        # The voicing marks of kana are called combining too, but make other words.
        return _WORD if "KATAKANA" in name else _ACCENT
    if character != _END and category[0] not in "LMN":
        return _GAP
    return _WORD if character == _END or name.startswith(_UNSPACED) else _LETTER


def _trigrams(codes: Array) -> Array:
    """The hash of the three letters from each place on. Those that start alike are neighbours."""
    low = np.r_[codes, 0, 0].astype(np.int64) % (1 << _BITS)
    return np.asarray(low[:-2] << 2 * _BITS | low[1:-1] << _BITS | low[2:])
