"""The groups that one search for duplicates found, and what the owner has done about each."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

import semblant
from semblant_web.errors import ConflictError, NotFoundError

State: TypeAlias = Literal["here", "moved", "apart", "gone"]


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
    keep: int = 0
    steps: list[Moved | Parted] = field(default_factory=list)
    """What can be undone, the latest last."""
    notes: dict[int, str] = field(default_factory=dict)
    """Why a file was left where it was."""

    def settled(self) -> dict[int, State]:
        found: dict[int, State] = {}
        for step in self.steps:
            if isinstance(step, Moved):
                found |= dict.fromkeys(step.files, "moved")
            else:
                found |= dict.fromkeys(step.places, "apart")
        return found


class Review:
    """Not for two threads at once. Core checks every file again before it moves one."""

    def __init__(
        self, collection: semblant.Collection, found: semblant.Duplicates, folder: Path
    ) -> None:
        self.key = secrets.token_hex(8)
        self.found, self.folder = found, folder
        self.groups = [Group(copies) for copies in found]
        self._collection = collection
        entries = collection.gallery.entries(copy.id for copies in found for copy in copies)
        self._digests = {entry.id: entry.digest for entry in entries}

    def group(self, number: int, *places: int) -> Group:
        is_known = 0 <= number < len(self.groups)
        if not (is_known and all(0 <= n < len(self.groups[number].copies) for n in places)):
            raise NotFoundError("there is no such group or copy; load the groups again")
        return self.groups[number]

    def entries(self, groups: Sequence[Group]) -> dict[str, semblant.Entry]:
        """By id, those of their copies that the collection still has as they were."""
        found = self._collection.gallery.entries(c.id for group in groups for c in group.copies)
        return {entry.id: entry for entry in found if entry.digest == self._digests.get(entry.id)}

    def twins(self, group: Group) -> list[int]:
        """For each copy, the first place in its group that has the same bytes."""
        firsts: dict[str, int] = {}
        digests = (self._digests.get(copy.id, copy.id) for copy in group.copies)
        return [firsts.setdefault(digest, place) for place, digest in enumerate(digests)]

    def move(self, keeps: Mapping[int, int]) -> None:
        """In each of some groups, move all but the one at a place."""
        groups = {number: self.group(number, keep) for number, keep in keeps.items()}
        chosen = [
            [group.copies[place] for place in (keeps[n], *self._others(group, keeps[n]))]
            for n, group in groups.items()
        ]
        moves = self.found.narrowed(chosen).move(self.folder)
        owners: dict[Path, tuple[int, int]] = {}
        for number, group in groups.items():
            group.keep, group.notes = keeps[number], {}
            owners |= {c.path or Path(c.id): (number, n) for n, c in enumerate(group.copies)}
        steps: defaultdict[int, Moved] = defaultdict(Moved)
        for move in moves:
            if move.source in owners:  # Otherwise it is a sidecar of the one before.
                number, place = owners[move.source]
            if move.target is None:
                groups[number].notes[place] = move.note
            else:
                steps[number].files.setdefault(place, []).append(move.target)
        for number, step in steps.items():
            groups[number].steps.append(step)

    def part(self, number: int, place: int) -> None:
        """Record that a copy is not the same as the rest of its group."""
        group = self.group(number, place)
        if not (others := self._others(group, place)):
            raise ConflictError("no other picture is left in its group; choose another")
        twins = self.twins(group)
        # What is true of a picture is true of its exact copies, unless those are all that is left.
        rest = [other for other in others if twins[other] != twins[place]] or others
        pairs = [(group.copies[place].id, group.copies[other].id) for other in rest]
        self._collection.verdicts.add(*pairs)
        group.steps.append(Parted([place, *(n for n in others if n not in rest)], pairs))
        group.keep = group.keep if group.keep in rest else rest[0]

    def undo(self, numbers: Iterable[int]) -> None:
        """A file that cannot return stays moved, with the reason, so that it can be tried again."""
        groups = [group for group in map(self.group, {*numbers}) if group.steps]
        last = [group.steps[-1] for group in groups]
        files = [f for s in last if isinstance(s, Moved) for own in s.files.values() for f in own]
        moves = self._collection.put_back(self.folder, only=files) if files else []
        left = {move.source: move.note for move in moves if move.target is None}
        for group, step in zip(groups, last, strict=True):
            group.notes = {}
            if isinstance(step, Parted):
                self._collection.verdicts.remove(*step.pairs)
            else:
                group.notes = {
                    n: left[f] for n, own in step.files.items() for f in own if f in left
                }
                step.files = {place: step.files[place] for place in group.notes}
            if not group.notes:
                group.steps.pop()

    def _others(self, group: Group, place: int) -> list[int]:
        """The places that are still in a group besides one, which must be too."""
        settled, present = group.settled(), self.entries([group])
        places = [n for n, c in enumerate(group.copies) if n not in settled and c.id in present]
        if place not in places:
            raise ConflictError(
                f"{group.copies[place].id} has left its group or the collection; search again"
            )
        return [other for other in places if other != place]
