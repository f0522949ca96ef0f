"""`keep`: which of a group's copies comes first."""

import os
from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from semblant import CollectionSnapshot
from semblant.storage import folders, scope
from semblant.storage.scope import Named
from semblant.utils.errors import InputError, choices
from semblant.utils.names import existing
from semblant_duplicates.holdings import Holdings
from semblant_duplicates.members import Member

Rule: TypeAlias = Callable[[Member], tuple[int, ...]]
"""The member with the least is kept, and of several the best."""

_RULES: dict[str, Rule] = {
    "best": lambda _: (),
    "largest": lambda m: (-m.item.width * m.item.height, -m.item.size),
    "smallest": lambda m: (m.item.width * m.item.height, m.item.size),
    "oldest": lambda m: (m.item.modified,),
    "newest": lambda m: (-m.item.modified,),
    "shortest": lambda m: (len(str(m.path or m.item.id)),),
}


def rule(keep: Named, snapshot: CollectionSnapshot, members: list[Member]) -> Rule:
    """A rule by its name, or else the one that prefers a folder or a list of items."""
    if type(keep) is str and keep in _RULES:
        return _RULES[keep]
    chosen, items = scope.folder_or_names(keep, snapshot.registry), snapshot.items
    if isinstance(chosen, str):
        numbers = {*scope.in_folder(items, chosen), *_outside_in(chosen, members)}
    else:
        numbers = {*scope.named(items, chosen)}
    if not numbers:
        name = os.fspath(keep) if isinstance(keep, str | os.PathLike) else "the list given"
        raise InputError(
            f"--keep {name} is no rule, and no folder or list of the images; {choices(name, _RULES)}"
        )
    if numbers.isdisjoint(member.item.number for member in members):
        raise InputError("--keep names only images that are not compared; widen --within")
    return lambda member: (member.item.number not in numbers,)


def fullest_first(
    group: Sequence[Member], rule: Rule, best: Collection[str], holdings: Holdings
) -> list[Member]:
    """By the rule, then as they come. Of equal pictures, a real file that holds most is first."""
    ranks: dict[bytes | None, int] = {}

    def key(member: Member) -> tuple[object, ...]:
        equals = None if member.item.id in best else member.item.digest
        is_link = member.path is not None and member.path.is_symlink()
        rank = 0 if equals is None else ranks.setdefault(equals, len(ranks) + 1)
        return rule(member), rank, is_link, -holdings.count(member)

    return sorted(group, key=key)


def _outside_in(folder: str, members: list[Member]) -> list[int]:
    spellings = folders.spellings(folder) if existing(folder) else []
    return [
        member.item.number
        for member in members
        if member.item.number < 0 and any(folders.below(str(member.path), s) for s in spellings)
    ]
