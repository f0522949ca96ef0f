"""The one rule of a clean-up: a copy goes only if the one that is kept holds all that it holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from semblant.storage.snapshot import StoreSnapshot
from semblant_duplicates import verdicts
from semblant_duplicates.holdings import Holdings
from semblant_duplicates.members import Member
from semblant_duplicates.report import Copy, Origin
from semblant_duplicates.shots import Shots
from semblant_duplicates.surroundings import entry_of, targets


class Step(NamedTuple):
    copy: Copy
    """With what it has, why it stays, and what goes along."""
    member: Member | None = None
    kept: Member | None = None
    """The one that stands for it, if it goes."""


def described(
    groups: Sequence[Sequence[Copy]], origin: Origin, snapshot: StoreSnapshot, shots: Shots
) -> list[list[Copy]]:
    planner = Planner(groups, origin, snapshot, shots, firsts(groups))
    return [[step.copy for step in planner.steps(group)] for group in groups]


def firsts(groups: Sequence[Sequence[Copy]]) -> set[Path | None]:
    return {group[0].path for group in groups if group}


class Planner:
    """It takes groups in order, and remembers what the earlier ones send away."""

    def __init__(
        self,
        groups: Sequence[Sequence[Copy]],
        origin: Origin,
        snapshot: StoreSnapshot,
        shots: Shots,
        keeping: set[Path | None],
    ) -> None:
        self._origin, self._snapshot, self._keeping = origin, snapshot, keeping
        self._members = {
            copy: _member(copy, origin, snapshot)
            for group in groups
            for copy in group
            if copy.confirmed
        }
        members = self._members.values()
        self._holdings = Holdings(members, origin.embedded, shots, snapshot)
        self._apart = verdicts.kept_apart(snapshot, (member.item for member in members))
        self._judged = {
            i.number for n in snapshot.namespaces("studies/") for i in snapshot.item_data(n)
        }
        self._leaving = set[Path]()

    def steps(self, group: Sequence[Copy]) -> Iterator[Step]:
        first, *others = (replace(copy, has=(), along=()) for copy in group)
        kept = self._members.get(first)
        known = [self._members[copy] for copy in others if copy.confirmed]
        has = {name for other in known if kept for name in self._beyond(kept, other)}
        yield Step(replace(first, has=tuple(sorted(has)), stays="it is the one to keep"))
        staying: dict[bytes, Member] = {}
        for copy in others:
            if kept is None or (member := self._members.get(copy)) is None:
                doubt = copy.problem or "the first of its group was not compared"
                yield Step(replace(copy, stays=f"unconfirmed: {doubt}"))
            elif copy.edited:
                yield Step(replace(copy, stays="it is an edited version"))
            else:
                copy = replace(copy, has=tuple(sorted(self._beyond(member, kept))), stays=None)
                yield self._step(copy, member, kept, staying)

    def take_back(self, copy: Copy) -> None:
        """Note that a copy which was to go has stayed."""
        self._leaving -= {copy.path, *copy.along}

    def _step(self, copy: Copy, member: Member, kept: Member, staying: dict[bytes, Member]) -> Step:
        if copy.path in self._leaving:  # With its shot, in an earlier group.
            return Step(copy)
        if objection := self._objection(member, kept):
            # An exact copy of one that has to stay can go for that one.
            kept = staying.setdefault(member.item.digest, member)
            if kept is member or self._objection(member, kept):
                return Step(replace(copy, stays=objection))
        files = self._files(member)
        self._leaving.update(files)
        if member.item.number in self._judged:
            self._judged.add(kept.item.number)
        return Step(replace(copy, along=tuple(files[1:])), member, kept)

    def _beyond(self, member: Member, other: Member) -> set[str]:
        found = self._holdings.beyond(member, other)
        if member.item.digest != other.item.digest:
            best, outdone = self._origin.best, self._origin.outdone
            if member.item.id in best and other.item.id not in best:
                found.add("a better picture")
            if member.item.id in outdone:
                found.add(outdone[member.item.id])
        return found

    def _files(self, member: Member) -> list[Path]:
        """A sidecar stays for as long as another picture that it may describe does."""
        shot = self._holdings.shots[member]
        return shot.parts + [
            path
            for path, sharers in shot.sidecars.items()
            if path.exists() and all(p in self._leaving or not p.exists() for p in sharers)
        ]

    def _objection(self, member: Member, kept: Member) -> str | None:
        holdings, name = self._holdings, kept.item.id
        if member.path is None or kept.path is None:
            return f"{'it' if member.path is None else name} lies in an archive or at a URL"
        if problem := holdings.problems.get(member) or holdings.problems.get(kept):
            return problem
        if kept.item.number in self._apart.get(member.item.number, ()):
            return f"you have said that it is not the same as {name}"
        if kept.path in holdings.shots[member].parts:
            return f"it and {name} are parts of one shot"
        # Whoever chooses another than the best to keep gives up the quality of the picture.
        is_best = name in self._origin.best
        if lost := (self._beyond if is_best else holdings.beyond)(member, kept):
            return f"it has what {name} lacks: {', '.join(sorted(lost))}"
        for item in holdings.items[member]:
            is_taken_over = item.digest == kept.item.digest and kept.item.number not in self._judged
            if item.number in self._judged and not is_taken_over:
                return "people have judged it in a study"
        return self._entanglement(member, kept)

    def _entanglement(self, member: Member, kept: Member) -> str | None:
        """Why moving its files would break something that stays."""
        files, shot = self._files(member), self._holdings.shots[kept]
        needed = {target for own in (*shot.parts, *shot.sidecars) for target in targets(own)}
        needed.update(map(entry_of, shot.parts))
        for path in files:
            which = "it" if path == member.path else f"its companion {path.name}"
            if link := self._origin.links.get(entry_of(path)):
                return f"the link {link} leads to {which}"
            if entry_of(path) in needed:
                return f"{kept.item.id} leads to {which}"
            if path != member.path and path in self._keeping:
                return f"{which} is to be kept"
            if not any(self._snapshot.items.folders_around(str(path))):
                return f"{path} lies outside the indexed folders"
        if shot.parts[0] in self._leaving:
            return f"{kept.item.id} was to be kept, but is moved"
        if shot.parts[0].is_symlink() and not files[0].is_symlink():
            return f"{kept.item.id} was to be kept, but is only a link"
        return None


def _member(copy: Copy, origin: Origin, snapshot: StoreSnapshot) -> Member:
    """One that was moved and put back has become another item."""
    item = origin.items[copy.id]
    number = copy.path and snapshot.items.at_path(copy.path)
    if isinstance(number, int) and number != item.number:
        [now] = snapshot.items.get([number])
        item = replace(now, id=item.id) if now.digest == item.digest else item
    return Member(item, copy.path)
