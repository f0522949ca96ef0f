"""Telling which of several identical files is which, after they have moved or been away."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

A = TypeVar("A")
B = TypeVar("B")


@dataclass(frozen=True)
class Marks:
    """What a file has besides its content. 0 is not known."""

    path: str
    modified: int = 0
    inode: int = 0
    is_strict: bool = False
    """Whether it is paired only with what is surely the same file."""

    def clues(self) -> Iterator[tuple[tuple[int, int], Any]]:
        """Each after its rank. The lowest is the strongest."""
        path = self.path.replace("\\", "/")
        if self.inode:  # With the time, as the inode of a deleted file is used again.
            yield (0, 0), (self.inode, self.modified)
        yield (1, 0), path
        if self.modified:
            yield (2, 0), (posixpath.basename(path), self.modified)
        if self.is_strict:
            return
        parts = posixpath.splitext(path)[0].split("/")
        yield from (((3, -n), tuple(parts[-n:])) for n in range(1, len(parts) + 1))
        if self.modified:
            yield (4, 0), self.modified
        yield from (((5, -n), tuple(parts[:n])) for n in range(1, len(parts)))
        yield from (((6, 0), word) for word in dict.fromkeys(re.findall(r"[^\W_]+", path)))
        yield (7, 0), None


def paired(old: Mapping[A, Marks], new: Mapping[B, Marks]) -> dict[A, B]:
    """Give as many of `old` as possible one of `new` each, in linear time. Ties go by order."""
    sharing: defaultdict[Any, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    sides: list[Mapping[Any, Marks]] = [old, new] if old and new else []
    for side, files in enumerate(sides):
        for key, marks in files.items():
            for clue in marks.clues():
                sharing[clue][side].append(key)
    shared = sorted((clue for clue in sharing if all(sharing[clue])), key=lambda clue: clue[0])
    pairs: dict[A, B] = {}
    taken: set[B] = set()
    # A clue counts first where it singles out one pair, which it may do once others are paired.
    for must_single_out in (True, True, False):
        for clue in shared:
            olds = [key for key in sharing[clue][0] if key not in pairs]
            news = [key for key in sharing[clue][1] if key not in taken]
            if len(olds) == len(news) == 1 or not must_single_out:
                pairs.update(zip(olds, news, strict=False))
                taken.update(news[: len(olds)])
    return pairs
