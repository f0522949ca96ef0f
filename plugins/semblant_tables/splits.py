"""Telling the folders of a training set's splits from those of its classes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

_WORDS = "train|training|trainval|val|valid|validation|minival|dev|test|testing|eval|evaluation"
_SPLIT = re.compile(rf"(?<![a-z])({_WORDS})(?:set)?(?![a-z])", re.IGNORECASE)

Parts = tuple[str, ...]


def split_in(name: str) -> str | None:
    """The word for a split in a name: "train" in "instances_train2017"."""
    return found[1] if (found := _SPLIT.search(name)) else None


def splits_and_classes(folders: Iterable[str]) -> dict[str, tuple[str | None, str]]:
    """For each relative path of a folder: the part of it that is a split, if any, and the rest."""
    paths = {folder: tuple(folder.split("/")) for folder in set(folders) if folder}
    inside: defaultdict[Parts, set[str]] = defaultdict(set)
    for parts in paths.values():
        for depth, name in enumerate(parts):
            inside[parts[:depth]].add(name)
    split_up = {parent for parent in inside if _holds_splits(parent, inside)}
    found: dict[str, tuple[str | None, str]] = {}
    for folder, parts in paths.items():
        found[folder] = None, folder
        if (depth := next((n for n in range(len(parts)) if parts[:n] in split_up), -1)) >= 0:
            is_doubled = inside[parts[: depth + 1]] == {parts[depth]}  # As unpacking leaves it.
            is_doubled &= bool(inside[(*parts[: depth + 1], parts[depth])])
            found[folder] = parts[depth], "/".join(parts[:depth] + parts[depth + 1 + is_doubled :])
    return found


def _holds_splits(parent: Parts, inside: Mapping[Parts, set[str]]) -> bool:
    """A name alone does not tell: "train" and "test tube" are classes too."""
    names = inside[parent]
    words = {name: word.lower() for name in names if (word := split_in(name))}
    if 2 * len(words) < len(names):
        return False
    if len(set(words.values())) > 1:
        return True
    # With one such word, it must be the whole name, and what lies beside it must look the same.
    below = [inside.get((*parent, name), set()) for name in names]
    is_bare = any(name.lower() == word for name, word in words.items())
    return is_bare and (len(names) == 1 or bool(set.intersection(*below)))
