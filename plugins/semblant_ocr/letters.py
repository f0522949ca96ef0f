"""Texts as one run of letters, indexed by trigram, in which a word is found despite one error.

Spaces are left out, and only mark where words start. So a phrase is sought as a word is, and it does
not matter if a script has no spaces, or a recogniser has dropped one.
"""

import functools
import unicodedata
from collections.abc import Iterator, Sequence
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
        length, starts = len(codes), self._places_of(codes)
        is_whole = self.starts_word[starts] & self.starts_word[starts + length]
        wholes, parts = starts[is_whole], starts[~is_whole]
        found = [_matches(wholes, length, EXACT)]
        if length >= _SHORTEST_INEXACT:
            # "heme" is not in "the menu".
            breaks = self.starts_word[parts[:, None] + np.arange(1, length)].sum(axis=1)
            found += [_matches(parts[breaks < word_count], length, PARTIAL)]
            found += self._misspelt(codes, wholes)
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def _misspelt(self, codes: Array, exact: Array) -> Iterator[Matches]:
        """Whole words with a letter wrong, missing or added. One half of such a word is intact."""
        length, half = len(codes), len(codes) // 2
        firsts, ends = self._places_of(codes[:half]), self._places_of(codes[half:]) + length - half
        firsts, ends = self._breaks(firsts, exact), self._breaks(ends, exact + length)
        for size in (length - 1, length, length + 1):
            starts = np.concatenate([firsts, ends - size])
            starts = starts[(starts >= 0) & (starts + size < len(self.codes))]
            starts = self._breaks(self._breaks(starts, exact) + size, exact + length) - size
            if len(starts):
                there, shared = self.codes[starts[:, None] + np.arange(size)], min(size, length)
                ahead, back = (
                    there[:, ::way][:, :shared] == codes[::way][:shared] for way in (1, -1)
                )
                same = ahead.cumprod(axis=1).sum(axis=1) + back.cumprod(axis=1).sum(axis=1)
                is_near = (same >= max(size, length) - 1) & there.all(axis=1)
                yield _matches(np.unique(starts[is_near]), size, MISSPELT)

    def _breaks(self, places: Array, taken: Array) -> Array:
        """Those places that lie between words, and are not among the ascending ones of `taken`."""
        places = places[self.starts_word[places]]
        return np.asarray(places[taken.searchsorted(places) == taken.searchsorted(places, "right")])

    def _places_of(self, codes: Array) -> Array:
        """Where just these letters start: those places of their rarest trigram that have the rest."""
        lows = _trigrams(codes)[: max(len(codes) - 2, 1)]
        highs = lows + (1 << _BITS * max(3 - len(codes), 0))
        firsts, lasts = self.bounds[self.trigrams.searchsorted(np.array([lows, highs], np.uint32))]
        rarest = (lasts - firsts).argmin()
        starts: Array = self.places[firsts[rarest] : lasts[rarest]].astype(np.int64) - rarest
        starts = starts[starts >= 0]
        # No letter is 0, so a match stops before it can pass the end.
        for offset, code in enumerate(codes.tolist()):
            starts = starts[self.codes[offset:][starts] == code]
        return starts


def _matches(starts: Array, length: int, quality: float) -> Matches:
    return Matches(starts, starts + length, np.full(len(starts), quality))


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
    low = np.append(codes, (0, 0)).astype(np.int64) % (1 << _BITS)
    return np.asarray(low[:-2] << 2 * _BITS | low[1:-1] << _BITS | low[2:])
