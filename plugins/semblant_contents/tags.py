"""`Collection.tags`: adding one tag to the field `tags`, or taking one out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from semblant import Collection, CollectionSnapshot, WriteSnapshot
from semblant.utils import values
from semblant.utils.arguments import PathLike, check_text, names_of
from semblant.utils.errors import InputError
from semblant.utils.names import folded, may_be_path
from semblant.utils.reports import Report, Row

Chosen = PathLike | Iterable[PathLike] | None


@dataclass(frozen=True)
class Tagging(Report):
    tag: str
    changed: list[str]
    """The ids of the items whose tags are now different."""
    unchanged: int

    def rows(self) -> list[Row]:
        return [{"tag": self.tag, "changed": len(self.changed), "unchanged": self.unchanged}]

    def to_json(self) -> Any:
        return self.rows()[0]


class Tags:
    """An item keeps its other tags. `items` are ids, files or folders, which `where` narrows."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection

    def add(self, tag: str, items: Chosen = None, *, where: str | None = None) -> Tagging:
        """Give the items a tag, unless they have it in any case of letters."""
        return self._change(tag, items, where, is_wanted=True)

    def remove(self, tag: str, items: Chosen = None, *, where: str | None = None) -> Tagging:
        """Take a tag from the items."""
        return self._change(tag, items, where, is_wanted=False)

    def _change(self, tag: str, items: Chosen, where: str | None, *, is_wanted: bool) -> Tagging:
        check_text(tag, "the tag")
        if not (tag := str(values.stored(tag, "tags"))):
            raise InputError("the tag is empty; give a word")
        if items is None and where is None:
            raise InputError("no item is chosen; name some, or give a filter with --where")
        names = None if items is None else names_of(items)

        def change(snapshot: WriteSnapshot) -> Tagging:
            chosen = snapshot.items.get(_numbers(snapshot, names, where))
            changed = {}
            for item, tags in zip(chosen, _tags(snapshot, [i.number for i in chosen]), strict=True):
                others = [other for other in tags if folded(other) != folded(tag)]
                if (others == tags) == is_wanted:
                    changed[item.id] = {"tags": [*others, tag] if is_wanted else others}
            snapshot.set_fields(changed)
            return Tagging(tag, sorted(changed), len(chosen) - len(changed))

        return self._collection.write(change)


def _numbers(snapshot: CollectionSnapshot, names: list[str] | None, where: str | None) -> list[int]:
    kept = snapshot.scope(None, where)
    if names is None:
        return [] if kept is None else kept.tolist()
    named = {number for name in names for number in _named(snapshot, name)}
    return sorted(named if kept is None else named.intersection(kept.tolist()))


def _named(snapshot: CollectionSnapshot, name: str) -> list[int]:
    try:
        return [snapshot.items.named(name).number]
    except InputError:
        if name and may_be_path(name) and (inside := snapshot.in_folder(name)):
            return inside
        raise


def _tags(snapshot: CollectionSnapshot, numbers: list[int]) -> list[list[str]]:
    if (field := snapshot.fields.find("tags")) is None:
        return [[] for _ in numbers]
    if field.kind != "tags":
        raise InputError(
            f"tags is a field of the type {field.kind}; save it with `semblant list --field tags "
            "--format csv`, remove the field, and import that file"
        )
    found = snapshot.fields.get(np.array(numbers), [field])
    return [cast(list[str], found[number][field.name] or []) for number in numbers]
