"""Handing retained rows to a picture that has returned, or to an exact copy that stands in for it."""

import logging
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace

import numpy as np

from semblant.storage import codec, twins
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.retained import History, Retained, UserTable
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays
from semblant.utils.errors import some

log = logging.getLogger(__name__)


def hand_over(snapshot: StoreSnapshot, *, everywhere: bool) -> list[int]:
    """Look for retained content among the new items, or all. Give the numbers whose rows changed."""
    retained, first_new = Retained(snapshot), snapshot.manifest.linked_up_to
    known: defaultdict[bytes, list[History]] = defaultdict(list)
    for history in retained.histories.values():
        for digest in history.digests:
            known[digest].append(history)
    copies = snapshot.items.with_digests(known, first=0 if everywhere else first_new)
    if not copies:
        return []
    handover = _Handover(snapshot, retained, [item for own in copies.values() for item in own])
    for digest, items in copies.items():
        if new := [item for item in items if item.number >= first_new]:
            handover.welcome_back(_files_or_all(new), known[digest])
    for digest, items in copies.items():
        handover.lend(_files_or_all(items), known[digest])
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

    def welcome_back(self, new: list[Item], known: list[History]) -> None:
        """Each new item is at most one of the pictures that had its content, and gets its rows."""
        known = [h for h in known if h.number in self._histories and self._fits(h, new[0])]
        fresh = {i.number: self._marks[i.number] for i in new if i.number not in self._histories}
        away = {h.number: h.marks(is_strict=self._has_stand_in(h)) for h in self._away(known)}
        for old, number in twins.paired(away, fresh).items():
            self._return(self._histories[old], self._present[number])
            del fresh[number]
        edited = {
            h.number: h.marks()
            for h in known
            if h.number in self._present and self._present[h.number].digest != new[0].digest
        }
        for old, number in twins.paired(edited, fresh).items():
            self._share(self._histories[old], self._present[number])

    def lend(self, copies: list[Item], known: list[History]) -> None:
        """A copy stands in for a picture that is away, unless its own fields say something else."""
        away = [
            h for h in self._away(known) if h.heir is None and self._retained.tables_of(h.number)
        ]
        heirs: dict[int, int] = {}
        for kinds in (("field", "plugin"), ("field",)):  # Copies with nothing of their own first.
            free = {item.number for item in copies if self._is_bare(item, kinds)} - {
                *heirs.values()
            }
            wanting = {h.number: h.marks() for h in away if h.number not in heirs}
            heirs |= twins.paired(wanting, {number: self._marks[number] for number in sorted(free)})
        for history in away:
            heir = self._present[heirs.get(history.number, copies[0].number)]
            rows = self._kept(history, heir)
            if rows and not any(self._contradicts(table, heir.number, row) for table, row in rows):
                history.heir = heir.number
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
            log.warning(
                "in %s, the data of %s goes back to the original picture, from the file that had "
                "replaced it",
                *(namespace, some(ids)),
            )
        return sorted(set().union(*self._changed.values()))

    def _return(self, history: History, item: Item) -> None:
        for table, kept in self._kept(history, item):
            is_lent = history.heir is not None and table.name in history.lent
            if not is_lent or self._take_back(table, history.heir, kept):
                self._give(table, item, kept, overwrite=table.kind == "plugin")
            for digest in {*history.digests} - {item.digest} if table.kind != "field" else ():
                if other := table.row(history, digest):
                    table.retain(item.number, digest, other)
        self._retained.forget(history)
        self._retained.save(replace(history, number=item.number, heir=None, lent=[]))
        self._renumbered[history.number] = item.number

    def _share(self, history: History, original: Item) -> None:
        """An edited picture's original has turned up beside it."""
        edit = self._present[history.number]
        for table in self._retained.tables:
            row = table.row(history, original.digest)
            if table.kind == "plugin":
                # A file that has gone back to a content with this very value has as good a claim.
                if not row or _is_same(table.row(history, edit.digest), row):
                    continue
                table.drop(edit.number, original.digest)
                if self._take_back(table, edit.number, row):
                    self._give(table, original, row, overwrite=True)
                    self._reclaimed[table.title].append(edit.id)
            elif not history.is_doubtful:
                if row := row or self._rows[table.name].get(edit.number):
                    self._give(table, original, row)
            elif row and (table.kind == "view" or self._take_back(table, edit.number, row)):
                self._give(table, original, row)
        if history.is_doubtful:
            self._retained.forget(history)

    def _away(self, known: Iterable[History]) -> list[History]:
        return [h for h in known if h.number in self._histories and h.number not in self._present]

    def _fits(self, history: History, item: Item) -> bool:
        return all(table.follows(item) for table in self._retained.tables_of(history.number))

    def _kept(self, history: History, item: Item) -> list[tuple[UserTable, Arrays]]:
        """A picture's rows, as they were when it had the item's content or else as they were last."""
        tables = (table for table in self._retained.tables if table.follows(item))
        rows = ((table, table.row(history, item.digest) or table.row(history)) for table in tables)
        return [(table, row) for table, row in rows if row]

    def _give(self, table: UserTable, item: Item, row: Arrays, *, overwrite: bool = False) -> bool:
        has_own = item.number in self._rows[table.name] or self._was_cleared(table, item.number)
        if is_given := table.follows(item) and (overwrite or not has_own):
            self._rows[table.name][item.number] = row
            self._changed[table.name].add(item.number)
        return is_given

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
        tables, heir = (
            self._retained.tables_of(history.number),
            self._present.get(history.heir or 0),
        )
        unlent = [table for table in tables if table.name not in history.lent]
        is_waiting = any(t.kind == "plugin" or (heir and not t.follows(heir)) for t in unlent)
        return history.heir is not None and not (is_waiting or (tables and not history.lent))

    def _is_bare(self, item: Item, kinds: Container[str]) -> bool:
        tables = (table for table in self._retained.tables if table.kind in kinds)
        return not any(item.number in self._rows[table.name] for table in tables)


def _files_or_all(items: list[Item]) -> list[Item]:
    return [item for item in items if item.folder != NO_FOLDER] or items


def _is_same(row: Arrays | None, other: Arrays) -> bool:
    return row is not None and codec.pack(row) == codec.pack(other)
