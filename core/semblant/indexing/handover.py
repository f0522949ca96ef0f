"""Handing retained fields and vectors to a file that has returned, or to a copy that stands in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from semblant.storage import codec, twins
from semblant.storage.histories import History
from semblant.storage.items import NO_FOLDER, Item
from semblant.storage.retained import Retained, Supplied
from semblant.storage.snapshot import StoreSnapshot
from semblant.utils.arrays import Arrays


def hand_over(snapshot: StoreSnapshot, *, everywhere: bool) -> list[int]:
    """Look for files' content among the new items, or all. Give the numbers whose rows changed."""
    retained, first_new = Retained(snapshot), snapshot.manifest.linked_up_to
    digests = {digest for history in retained.histories.values() for digest in history.digests}
    found = snapshot.items.with_digests(digests, first=0 if everywhere else first_new)
    copies = [item for items in found.values() for item in items if item.folder != NO_FOLDER]
    if not copies:
        return []
    handover = _Handover(snapshot, retained, copies)
    handover.welcome_back([item for item in copies if item.number >= first_new])
    handover.lend(copies)
    return handover.commit()


class _Handover:
    def __init__(self, snapshot: StoreSnapshot, retained: Retained, copies: Sequence[Item]) -> None:
        self._retained = retained
        self._marks = snapshot.items.marks(copies)
        self._digests = {item.number: item.digest for item in copies}
        heirs = {h.heir for h in retained.histories.values() if h.heir is not None}
        numbers = {*self._marks, *retained.histories, *heirs}
        self._absent = numbers - set(snapshot.items.table.get(np.array([*numbers]), ())[0].tolist())
        self._rows = {table.name: table.live(numbers) for table in retained.tables}
        self._changed: defaultdict[str, set[int]] = defaultdict(set)

    def welcome_back(self, new: Sequence[Item]) -> None:
        """Each new item is at most one of the files that had its content, and gets that one's rows."""
        histories, renumbered = self._retained.histories, {}
        known = _by_digest(histories.values())
        for digest, items in _grouped(new).items():
            sought = [h for h in known[digest] if h.number in histories]
            fresh = {item.number: item for item in items if item.number not in histories}
            away = {
                h.number: h.marks(is_strict=self._has_stand_in(h))
                for h in sought
                if h.number in self._absent
            }
            for old, number in twins.paired(away, {n: self._marks[n] for n in fresh}).items():
                self._return(histories[old], fresh.pop(number))
                renumbered[old] = number
            edited = {
                h.number: h.marks()
                for h in sought
                if h.number not in self._absent and self._digests.get(h.number) != digest
            }
            for old, number in twins.paired(edited, {n: self._marks[n] for n in fresh}).items():
                self._share(histories[old], fresh[number])
        for history in histories.values():
            if history.heir in renumbered:
                history.heir = renumbered[history.heir]
                self._retained.save(history)

    def lend(self, copies: Sequence[Item]) -> None:
        """A copy stands in for a file that is away, unless its own fields say something else."""
        known = _by_digest(self._retained.absent())
        for digest, items in _grouped(copies).items():
            away = [h for h in known[digest] if h.heir is None and self._has_any(h)]
            bare = {i.number: self._marks[i.number] for i in items if self._is_bare(i.number)}
            heirs = twins.paired({h.number: h.marks() for h in away}, bare)
            for history in away:
                heir = heirs.get(history.number, items[0].number)
                rows = [(t, self._kept(t, history, digest)) for t in self._retained.tables]
                if any(row and self._contradicts(table, heir, row) for table, row in rows):
                    continue
                history.heir = heir
                history.lent = [t.name for t, row in rows if row and self._give(t, heir, row)]
                self._retained.save(history)

    def commit(self) -> list[int]:
        for table in self._retained.tables:
            rows, changed = self._rows[table.name], self._changed[table.name]
            table.delete(np.array([*changed - rows.keys()]))
            table.store({number: rows[number] for number in changed & rows.keys()})
        return sorted(set().union(*self._changed.values()))

    def _return(self, history: History, item: Item) -> None:
        successor = replace(history, number=item.number, heir=None, lent=[])
        for table in self._retained.tables:
            row = self._kept(table, history, item.digest)
            if row and history.heir is not None and table.name in history.lent:
                row = self._taken_back(table, history.heir, row)
            if row:
                self._give(table, item.number, row)
            for digest in history.digests if table.is_view else ():
                if digest != item.digest and (other := table.row(history.number, digest)):
                    table.retain(successor, digest, other)
        self._retained.forget(history)
        self._retained.save(successor)

    def _share(self, history: History, original: Item) -> None:
        """An edited file's original has turned up beside it."""
        for table in self._retained.tables:
            row = table.row(history.number, original.digest)
            if not history.is_doubtful:
                row = row or self._rows[table.name].get(history.number)
            elif row and not table.is_view:
                row = self._taken_back(table, history.number, row)
            if row:
                self._give(table, original.number, row)
        if history.is_doubtful:
            self._retained.forget(history)

    def _kept(self, table: Supplied, history: History, digest: bytes) -> Arrays | None:
        return table.row(history.number, digest) or table.row(history.number, history.digests[-1])

    def _give(self, table: Supplied, number: int, row: Arrays) -> bool:
        if number in self._rows[table.name] or self._was_cleared(table, number):
            return False
        self._rows[table.name][number] = row
        self._changed[table.name].add(number)
        return True

    def _taken_back(self, table: Supplied, holder: int, row: Arrays) -> Arrays | None:
        """The holder keeps a value that it has been given since. One that was cleared is gone."""
        if (held := self._rows[table.name].get(holder)) is None:
            return row if holder in self._absent else None
        if codec.pack(held) == codec.pack(row):
            del self._rows[table.name][holder]
            self._changed[table.name].add(holder)
        return row

    def _contradicts(self, table: Supplied, number: int, row: Arrays) -> bool:
        if (held := self._rows[table.name].get(number)) is None:
            return self._was_cleared(table, number)
        return not table.is_view and codec.pack(held) != codec.pack(row)

    def _was_cleared(self, table: Supplied, number: int) -> bool:
        return number in self._rows.get(f"{table.name}/cleared", ())

    def _has_stand_in(self, history: History) -> bool:
        """Then a further copy of the picture must not take anything from the heir."""
        has_own = self._retained.has_rows(history.number) and not history.lent
        return history.heir is not None and not has_own

    def _has_any(self, history: History) -> bool:
        return bool(history.judged_as) or self._retained.has_rows(history.number)

    def _is_bare(self, number: int) -> bool:
        return not any(number in self._rows[t.name] for t in self._retained.tables if not t.is_view)


def _grouped(items: Iterable[Item]) -> dict[bytes, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[item.digest].append(item)
    return groups


def _by_digest(histories: Iterable[History]) -> defaultdict[bytes, list[History]]:
    groups = defaultdict(list)
    for history in histories:
        for digest in history.digests:
            groups[digest].append(history)
    return groups
