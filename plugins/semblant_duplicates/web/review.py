"""The groups that one search for duplicates found, and what the owner has done about each."""

import secrets
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np

import semblant
from semblant_drawing import Entry
from semblant_web import ConflictError, NotFoundError, Site

State: TypeAlias = Literal["here", "moved", "apart", "gone"]
Shown: TypeAlias = Mapping[int, Sequence[str]]
"""Some places in a group, each with the names of the files that go along with that copy."""

_FIELDS = "taken", "camera", "place", "latitude", "longitude", "format"
_NOT_SHOWN = "more would move than was shown; look at the group, and move it again"


@dataclass
class Moved:
    files: dict[int, list[Path]] = field(default_factory=dict)
    """For a copy's place in its group, where its file and then its sidecars are now."""


@dataclass
class Parted:
    places: list[int]
    pairs: list[tuple[str, str]]


@dataclass
class Group:
    copies: Sequence[semblant.Copy]
    chosen: int | None = None
    """The place that the owner wants kept."""
    steps: list[Moved | Parted] = field(default_factory=list)
    """What can be undone, the latest last."""
    notes: dict[int, str] = field(default_factory=dict)
    """Why a file was left where it was."""
    is_settled: bool = False
    """Whether all that can be moved has been tried."""

    def resolved(self) -> dict[int, State]:
        found: dict[int, State] = {}
        for step in self.steps:
            if isinstance(step, Moved):
                found |= dict.fromkeys(step.files, "moved")
            else:
                found |= dict.fromkeys(step.places, "apart")
        return found

    def places(self, ids: Container[str]) -> list[int]:
        """Of the copies that are not resolved, and have one of these ids."""
        resolved = self.resolved()
        return [n for n, copy in enumerate(self.copies) if n not in resolved and copy.id in ids]


class Review:
    """Not for two threads at once. Every file is checked again before it is moved."""

    def __init__(self, site: Site, found: semblant.Duplicates, folder: Path, rule: str) -> None:
        self.key = secrets.token_hex(8)
        self.found, self.folder = found, folder
        self._collection, self._gallery = site.collection, site.gallery
        entries = site.gallery.entries(copy.id for copies in found for copy in copies)
        self._digests = {entry.id: entry.digest for entry in entries}
        with site.collection.snapshot() as snapshot:
            numbers = np.array(sorted(entry.number for entry in entries), dtype=int)
            values = snapshot.fields.get(numbers, [f for f in snapshot.fields if f.name in _FIELDS])
        self.fields = {entry.id: values.get(entry.number, {}) for entry in entries}
        # In the store, so that a choice outlasts a new search and a restart.
        self._namespace = f"web/keep/{rule}"
        held = site.collection.records.list(self._namespace)
        chosen = {entry.id for entry in entries if held.get(str(entry.number)) == entry.digest}
        self.groups = [
            Group(copies, next((n for n, copy in enumerate(copies) if copy.id in chosen), None))
            for copies in found
        ]

    def group(self, number: int, *places: int) -> Group:
        is_known = 0 <= number < len(self.groups)
        if not (is_known and all(0 <= n < len(self.groups[number].copies) for n in places)):
            raise NotFoundError("there is no such group or copy; load the groups again")
        return self.groups[number]

    def entries(self, groups: Sequence[Group]) -> dict[str, Entry]:
        """By id, those of their copies that the collection still has as they were."""
        found = self._gallery.entries(c.id for group in groups for c in group.copies)
        return {entry.id: entry for entry in found if entry.digest == self._digests.get(entry.id)}

    def pair(self, number: int, *places: int) -> tuple[Entry, Entry]:
        group = self.group(number, *places)
        entries = self.entries([group])
        first, second = (entries.get(group.copies[place].id) for place in places)
        if first is None or second is None:
            raise ConflictError("one of the two has left the collection; search again")
        return first, second

    def twins(self, group: Group) -> list[int]:
        """For each copy, the first place in its group that has the same bytes."""
        firsts: dict[str, int] = {}
        digests = (self._digests.get(copy.id, copy.id) for copy in group.copies)
        return [firsts.setdefault(digest, place) for place, digest in enumerate(digests)]

    def plans(self, groups: Sequence[Group]) -> list[dict[int, semblant.Copy]]:
        """By place, the copies that each still has, the one to keep first, as a move would treat them."""
        entries = self.entries(groups)
        orders = [sorted(g.places(entries), key=lambda n: n != g.chosen) for g in groups]
        narrowed = iter(
            self._narrowed((g, own) for g, own in zip(groups, orders, strict=True) if own)
        )
        return [dict(zip(own, next(narrowed), strict=True)) if own else {} for own in orders]

    def keep(self, number: int, place: int) -> None:
        """Choose the one to keep, and move nothing yet."""
        group, records = self.group(number, place), self._collection.records
        self._others(group, place)
        for entry in self.entries([group]).values():
            if entry.id == group.copies[place].id:
                records.put(self._namespace, str(entry.number), entry.digest)
            elif records.get(self._namespace, str(entry.number)):
                records.remove(self._namespace, str(entry.number))
        group.chosen, group.notes, group.is_settled = place, {}, False

    def move(self, keeps: Mapping[int, tuple[int, Shown | None]]) -> None:
        """In each of some groups, move all but the one at a place, unless more would go than was shown.

        A group that is out of date gets a note, and stops no other.
        """
        orders, refusals = {}, []
        for number, (keep, _) in keeps.items():
            group = self.group(number, keep)
            try:
                orders[number] = [keep, *self._others(group, keep)]
                group.chosen, group.notes = keep, {}
            except ConflictError as refusal:
                group.notes = {keep: str(refusal)}
                refusals.append(refusal)
        if refusals and not orders:
            raise refusals[0]
        planned = self._narrowed((self.groups[n], order) for n, order in orders.items())
        owners: dict[str | None, tuple[int, int]] = {}
        for (number, order), copies in zip(orders.items(), planned, strict=True):
            plan, shown = dict(zip(order, copies, strict=True)), keeps[number][1]
            if unseen := _unseen(plan, shown):
                self.groups[number].notes = dict.fromkeys(unseen, _NOT_SHOWN)
                del copies[1:]
            self.groups[number].is_settled = not unseen
            owners |= {copy.id: (number, place) for place, copy in plan.items()}
        steps: defaultdict[int, Moved] = defaultdict(Moved)
        for move in planned.move(self.folder):
            number, place = owners[move.copy]
            if move.target:
                steps[number].files.setdefault(place, []).append(move.target)
            elif (shown := keeps[number][1]) is None or place in shown:
                self.groups[number].notes[place] = move.note
        for number in orders:
            # To keep all of a group is a step too, which Undo takes back.
            if number in steps or not self.groups[number].notes:
                self.groups[number].steps.append(steps[number])

    def part(self, number: int, place: int, shown: Shown | None) -> None:
        """Record that a copy is not the same as the rest of its group."""
        group = self.group(number, place)
        if not (others := self._others(group, place)):
            raise ConflictError("no other picture is left in its group; choose another")
        if shown is not None and not {*others} <= shown.keys():
            raise ConflictError("the group has more pictures than were shown; look at it again")
        twins = self.twins(group)
        # What is true of a picture is true of its exact copies, unless those are all that is left.
        rest = [other for other in others if twins[other] != twins[place]] or others
        pairs = [(group.copies[place].id, group.copies[other].id) for other in rest]
        self._collection.verdicts.add(*pairs)
        group.steps.append(Parted([place, *(n for n in others if n not in rest)], pairs))

    def undo(self, numbers: Iterable[int]) -> None:
        """A file that cannot return stays moved, with the reason, so that it can be tried again."""
        groups = [group for group in map(self.group, numbers) if group.steps]
        last = [group.steps[-1] for group in groups]
        files = [f for s in last if isinstance(s, Moved) for own in s.files.values() for f in own]
        moves = self._collection.put_back(self.folder, only=files) if files else []
        left = {move.source: move.note for move in moves if move.target is None}
        for group, step in zip(groups, last, strict=True):
            group.notes, group.is_settled = {}, False
            if isinstance(step, Parted):
                self._collection.verdicts.remove(*step.pairs)
            else:
                group.notes = {
                    n: left[f] for n, own in step.files.items() for f in own if f in left
                }
                step.files = {place: step.files[place] for place in group.notes}
            if not group.notes:
                group.steps.pop()

    def _narrowed(self, orders: Iterable[tuple[Group, list[int]]]) -> semblant.Duplicates:
        return self.found.narrowed([group.copies[n] for n in order] for group, order in orders)

    def _others(self, group: Group, place: int) -> list[int]:
        """The places that are still in a group besides one, which must be too."""
        places = group.places(self.entries([group]))
        if place not in places:
            raise ConflictError(
                f"{group.copies[place].id} has left its group or the collection; search again"
            )
        return [other for other in places if other != place]


def beside(copy: semblant.Copy, files: Iterable[Path]) -> list[str]:
    """Files by their names if they lie beside a copy, and else by their paths."""
    home = copy.path and copy.path.parent
    return [semblant.shown(file.name if file.parent == home else file) for file in files]


def _unseen(plan: Mapping[int, semblant.Copy], shown: Shown | None) -> list[int]:
    """The places from which a file would move that was not shown to."""
    if shown is None:
        return []
    leaving = {n: beside(copy, copy.along) for n, copy in plan.items() if copy.stays is None}
    return [n for n, files in leaving.items() if n not in shown or {*files} - {*shown[n]}]
