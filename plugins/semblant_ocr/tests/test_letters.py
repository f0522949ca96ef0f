"""The trigram index, against a literal search."""

import random

import pytest

from semblant_ocr.letters import EXACT, MISSPELT, PARTIAL, Letters, folded


def qualities(texts, word):
    letters = Letters.of(texts)
    codes, starts = folded(word)
    best = [0] * len(texts)
    for start, _, quality in zip(*letters.find(codes, starts.sum()), strict=True):
        row = letters.ends.searchsorted(start)
        best[row] = max(best[row], quality)
    return best


def is_one_edit(a, b):
    def shorter(word):
        return [word[:n] + word[n + 1 :] for n in range(len(word))]

    is_replaced = len(a) == len(b) and sum(x != y for x, y in zip(a, b, strict=True)) == 1
    return is_replaced or a in shorter(b) or b in shorter(a)


def literal(text, word):
    words = text.split()
    runs = ["".join(words[a:b]) for b in range(len(words) + 1) for a in range(b)]
    if word in runs:
        return EXACT
    if len(word) < 4:
        return 0
    return MISSPELT if any(is_one_edit(word, run) for run in runs) else PARTIAL * (word in text)


def test_it_finds_what_a_literal_search_does():
    rng, seen = random.Random(0), set()

    def word():
        # The first and the last have the same hash.
        return "".join(rng.choices("abѡ", k=rng.randint(1, 7)))

    texts = [" ".join(word() for _ in range(rng.randint(0, 3))) for _ in range(40)]
    for sought in (word() for _ in range(60)):
        expected = [literal(text, sought) for text in texts]
        assert qualities(texts, sought) == expected, sought
        seen.update(expected)
    assert seen == {0, PARTIAL, MISSPELT, EXACT}


@pytest.mark.parametrize(
    ("text", "word", "quality"),
    [
        ("in Zürich.", "ZURICH", EXACT),
        ("Łódź", "lodz", EXACT),
        ("Straße", "strasse", EXACT),
        ("the ﬁnal ＡＢ12", "final ab12", EXACT),
        ("No. INV-20417", "inv20417", EXACT),
        ("CocaCola", "coca cola", EXACT),
        ("soft\N{SOFT HYPHEN}ware", "software", EXACT),
        ("Rechnungsnummer", "rechnung", PARTIAL),
        ("the menu", "heme", 0),
        ("start", "art", 0),
        ("東京都の天気予報", "天気", EXACT),
        ("東京都の天気予報", "天汽予報", MISSPELT),
        ("东京Tower门票", "tower", EXACT),
        ("ガス", "カス", 0),
        ("ยินดีต้อนรับสู่กรุงเทพ", "กรุงเทพ", EXACT),
        ("مَرْحَبًا", "مرحبا", EXACT),
        ("a\0b \udc80 c", "b", EXACT),
    ],
)
def test_scripts_and_spellings(text, word, quality):
    assert qualities(["", text, "other"], word) == [0, quality, 0]
