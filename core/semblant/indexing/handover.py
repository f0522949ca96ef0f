"""Handing retained rows to a picture that has returned, or to an exact copy that stands in for it."""

import logging
from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

import numpy as np

from semblant.storage import codec, twins
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.retained import History, Retained, UserTable
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays
from semblant.utils.errors import some

_RECLAIMED = "in %s, the data of %s goes back to the original, from the file that had replaced it"

log = logging.getLogger(__name__)


def hand_over(snapshot: StoreSnapshot, *, everywhere: bool) -> list[int]:
    """Look for retained content among the new items, or all. Give the numbers whose rows changed."""
    retained, first_new = Retained(snapshot), snapshot.manifest.linked_up_to
    digests = retained.by_digest()
    copies = snapshot.items.with_digests(digests, first=0 if everywhere else first_new)
    if not copies:
        return []
    handover = _Handover(snapshot, retained, [item for own in copies.values() for item in own])
    for digest, items in copies.items():
        if new := [item for item in items if item.number >= first_new]:
            handover.welcome_back(*handover.candidates(new, digests[digest]))
    for digest, items in copies.items():
        handover.lend(*handover.candidates(items, digests[digest]))
    return handover.commit()


class _Handover:
    def __init__(self, snapshot: StoreSnapshot, retained: Retained, copies: list[Item]) -> None:
        self._retained, self._histories = retained, retained.histories
        self._marks = snapshot.items.marks(copies)
        heirs = {h.heir for h in self._histories.values() if h.heir is not None}
        numbers = {*self._marks, *self._histories, *heirs}
        self._present = {item.number: item for item in snapshot.items.get([*numbers])}
        self._rows = {table.name: table.live(numbers) for table in retained.tables}
        self._changed: defaultdict[str, set[int]] = defaultdict(set)
        self._renumbered: dict[int, int] = {}
        self._reclaimed: defaultdict[str, list[str]] = defaultdict(list)

    def candidates(
        self, items: list[Item], known: list[History]
    ) -> tuple[list[Item], list[History]]:
        """Of one content: its files or else its other items, and the pictures that those may be."""
        items = [item for item in items if item.folder != NO_FOLDER] or items
        tables = (
            (h, self._retained.tables_of(h.number)) for h in known if h.number in self._histories
        )
        return items, [h for h, own in tables if all(table.follows(items[0]) for table in own)]

    def welcome_back(self, new: list[Item], known: list[History]) -> None:
        """Each new item is at most one of the pictures that had its content, and gets its rows."""
        fresh = {i.number: self._marks[i.number] for i in new if i.number not in self._histories}
        away, edited = {}, {}
        for history in known:
            if history.number not in self._present:
                away[history.number] = history.marks(is_strict=self._has_stand_in(history))
            elif self._present[history.number].digest != new[0].digest:
                edited[history.number] = history.marks()
        for pictures, hand in ((away, self._return), (edited, self._share)):
            for old, number in twins.paired(pictures, fresh).items():
                hand(self._histories[old], self._present[number])
                del fresh[number]

    def lend(self, copies: list[Item], known: list[History]) -> None:
        """A copy stands in for a picture that is away, unless its own fields say something else."""
        away = [h for h in known if h.heir is None and h.number not in self._present]
        away = [history for history in away if self._retained.tables_of(history.number)]
        heirs: dict[int, int] = {}
        for kinds in (("field", "plugin"), ("field",)):  # Copies with nothing of their own first.
            free = {i.number for i in copies if self._is_bare(i, kinds)} - {*heirs.values()}
            wanting = {h.number: h.marks() for h in away if h.number not in heirs}
            heirs |= twins.paired(wanting, {number: self._marks[number] for number in sorted(free)})
        for history in away:
            heir = heirs.get(history.number, copies[0].number)
            rows = self._retained.rows(history, copies[0].digest)
            if not any(self._contradicts(table, heir, row) for table, row in rows):
                history.heir = heir
                history.lent = [table.name for table, row in rows if self._give(table, heir, row)]
                self._retained.save(history)

    def commit(self) -> list[int]:
        for history in self._histories.values():
            if history.heir in self._renumbered:
                history.heir = self._renumbered[history.heir]
                self._retained.save(history)
        for table in self._retained.tables:
            rows, changed = self._rows[table.name], self._changed[table.name]
            table.delete(np.array([*changed - rows.keys()]))
            table.store({number: rows[number] for number in changed & rows.keys()})
        for namespace, ids in self._reclaimed.items():
            log.warning(_RECLAIMED, namespace, some(ids))
        return sorted(set().union(*self._changed.values()))

    def _return(self, history: History, item: Item) -> None:
        for table, row in self._retained.rows(history, item.digest):
            lender = history.heir if table.name in history.lent else None
            if lender is None or self._take_back(table, lender, row):
                self._give(table, item.number, row, overwrite=table.kind == "plugin")
            for digest in {*history.digests} - {item.digest} if table.kind != "field" else ():
                if other := table.row(history, digest):
                    table.retain(item.number, digest, other)
        self._retained.forget(history)
        self._retained.save(replace(history, number=item.number, heir=None, lent=[]))
        self._renumbered[history.number] = item.number

    def _share(self, history: History, original: Item) -> None:
        """An edited picture's original has turned up beside it."""
        edit = self._present[history.number]
        # The file may have gone back to an earlier content, and so be the original itself.
        is_earlier = edit.digest in history.digests[: history.digests.index(original.digest)]
        for table in self._retained.tables:
            row, held = table.row(history, original.digest), self._rows[table.name].get(edit.number)
            if table.kind != "plugin" and not history.is_doubtful:
                row = row or held
            elif row and table.kind == "field":
                row = row if self._take_back(table, edit.number, row) else None
            elif row and table.kind == "plugin":
                if (is_earlier and _is_same(held, row)) or not self._take_back(
                    table, edit.number, row
                ):
                    continue
                table.drop(edit.number, original.digest)
                self._reclaimed[table.title].append(edit.id)
            if row:
                self._give(table, original.number, row, overwrite=table.kind == "plugin")
        if history.is_doubtful:
            self._retained.forget(history)

    def _give(self, table: UserTable, number: int, row: Arrays, *, overwrite: bool = False) -> bool:
        """`overwrite` is for a new item, whose value can only be a plugin's answer to its arrival."""
        if not overwrite and (number in self._rows[table.name] or self._was_cleared(table, number)):
            return False
        self._rows[table.name][number] = row
        self._changed[table.name].add(number)
        return True

    def _take_back(self, table: UserTable, holder: int, row: Arrays) -> bool:
        """The holder keeps a value that it has been given since. False if it was cleared there."""
        holder = self._renumbered.get(holder, holder)
        if holder in self._present:
            if _is_same(held := self._rows[table.name].get(holder), row):
                del self._rows[table.name][holder]
                self._changed[table.name].add(holder)
            return held is not None
        # The holder has left with it, and may have a stand-in of its own.
        if (history := self._histories.get(holder)) and _is_same(table.row(history), row):
            table.drop(holder)
            if history.heir is not None and table.name in history.lent:
                return self._take_back(table, history.heir, row)
        return True

    def _contradicts(self, table: UserTable, number: int, row: Arrays) -> bool:
        if (held := self._rows[table.name].get(number)) is None:
            return self._was_cleared(table, number)
        return table.kind == "field" and not _is_same(held, row)

    def _was_cleared(self, table: UserTable, number: int) -> bool:
        return number in self._rows.get(f"{table.name}/cleared", ())

    def _has_stand_in(self, history: History) -> bool:
        """Then a further copy of the picture must not take anything from the heir."""
        unlent = [t for t in self._retained.tables_of(history.number) if t.name not in history.lent]
        is_waiting = any(table.kind == "plugin" or not history.lent for table in unlent)
        return history.heir is not None and not is_waiting

    def _is_bare(self, item: Item, kinds: Container[str]) -> bool:
        tables = (table for table in self._retained.tables if table.kind in kinds)
        return not any(item.number in self._rows[table.name] for table in tables)


def _is_same(row: Arrays | None, other: Arrays) -> bool:
    return row is not None and codec.pack(row) == codec.pack(other)
