"""The one rule of a clean-up: a copy goes only if the one that is kept holds all that it holds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from semblant import CollectionSnapshot
from semblant.utils import parts
from semblant_duplicates import verdicts
from semblant_duplicates.holdings import Holding, holdings_of
from semblant_duplicates.report import Copy, Run
from semblant_duplicates.shots import Shots
from semblant_duplicates.surroundings import directory_entry, link_chain

Groups = Sequence[Sequence[Copy]]


def described(
    groups: Groups, run: Run, snapshot: CollectionSnapshot, shots: Shots
) -> list[list[Copy]]:
    """The copies, with what each has, why it stays, and what goes along."""
    plan = Plan(groups, run, snapshot, shots, keepers={group[0].path for group in groups})
    return [[copy for copy, _ in plan.steps(group)] for group in groups]


class Plan:
    """It takes groups in order, and remembers what the earlier ones send away."""

    def __init__(
        self,
        groups: Groups,
        run: Run,
        snapshot: CollectionSnapshot,
        shots: Shots,
        keepers: set[Path | None],
    ) -> None:
        self._pinned, self._items, self._keepers = run.pinned, snapshot.items, keepers
        confirmed = (run.compared[copy.id] for group in groups for copy in group if copy.confirmed)
        self._held = holdings_of(confirmed, shots, snapshot)
        self._apart = verdicts.kept_apart(snapshot, (own.item for own in self._held.values()))
        self._namespaces = defaultdict[int, set[str]](set)
        """For each item's number, those in which plugins keep data about it."""
        for namespace in {*snapshot.namespaces()} - {verdicts.NAMESPACE}:
            data = snapshot.item_data(namespace)
            for item in (i for own in self._held.values() for i in own.items if i in data):
                self._namespaces[item.number].add(namespace)
        self._leaving = set[Path]()

    def steps(self, group: Sequence[Copy]) -> Iterator[tuple[Copy, Holding | None]]:
        """Each copy as a move would treat it, and if it goes, the one that is kept in its place."""
        first, *others = map(self._unplanned, group)
        kept, staying = self._held.get(first.id), dict[bytes, Holding]()
        known = [self._held[copy.id] for copy in others if copy.confirmed]
        has = {name for other in known if kept for name in kept.beyond(other)}
        yield replace(first, has=tuple(sorted(has)), stays="it is the one to keep"), None
        for copy in others:
            if kept is None or not copy.confirmed:
                doubt = copy.problem or "the first of its group was not compared"
                yield replace(copy, stays=f"unconfirmed: {doubt}"), None
            elif copy.edited:
                yield replace(copy, stays="it is an edited version"), None
            else:
                yield self._step(copy, kept, staying)

    def take_back(self, copy: Copy) -> None:
        """Note that a copy which was to go has stayed."""
        self._leaving -= {copy.path, *copy.along}

    def _unplanned(self, copy: Copy) -> Copy:
        own = self._held.get(copy.id)
        companions = (*own.shot.parts[1:], *own.shot.sidecars) if own else ()
        return replace(copy, has=(), stays=None, along=(), companions=companions)

    def _step(
        self, copy: Copy, kept: Holding, staying: dict[bytes, Holding]
    ) -> tuple[Copy, Holding | None]:
        own = self._held[copy.id]
        copy = replace(copy, has=tuple(own.beyond(kept)))
        if copy.path in self._leaving:  # With its shot, in an earlier group.
            return copy, None
        if objection := self._objection(own, kept):
            # An exact copy of one that has to stay can go for that one.
            kept = staying.setdefault(own.item.digest, own)
            if kept is own or self._objection(own, kept):
                return replace(copy, stays=objection), None
        files = self._files(own)
        self._leaving.update(files)
        self._namespaces[kept.item.number] |= self._namespaces[own.item.number]
        return replace(copy, along=tuple(files[1:])), kept

    def _files(self, own: Holding) -> list[Path]:
        """A sidecar stays for as long as another picture that it may describe does."""
        return own.shot.parts + [
            path
            for path, sharers in own.shot.sidecars.items()
            if path.exists() and all(p in self._leaving or not p.exists() for p in sharers)
        ]

    def _objection(self, own: Holding, kept: Holding) -> str | None:
        name = kept.item.id
        if own.path is None or kept.path is None:
            which, item = ("it", own.item) if own.path is None else (name, kept.item)
            if parts.place(item.path):
                return f"{which} is a frame or page of a file"
            return f"{which} lies in an archive or at a URL"
        if problem := own.problem or kept.problem:
            return problem
        if kept.item.number in self._apart.get(own.item.number, ()):
            return f"you have said that it is not the same as {name}"
        if kept.path in own.shot.parts:
            return f"it and {name} are parts of one shot"
        # Whoever chooses another than the best to keep gives up the quality of the picture.
        if lost := own.beyond(kept, quality=kept.is_best):
            return f"it has what {name} lacks: {', '.join(lost)}"
        for item in own.items:
            namespaces = self._namespaces[item.number]
            if item.digest == kept.item.digest:  # An exact copy inherits, unless it has its own.
                namespaces = namespaces & self._namespaces[kept.item.number]
            if any(namespace.startswith("studies/") for namespace in namespaces):
                return "people have judged it in a study"
            if namespaces:
                return f"a plugin keeps data about it: {', '.join(sorted(namespaces))}"
        if kept.path in self._leaving:
            return f"{name} was to be kept, but is moved"
        if broken := self._what_would_break(own, kept):
            return broken
        if kept.path.is_symlink() and not own.path.is_symlink():
            return f"{name} was to be kept, but is only a link"
        return None

    def _what_would_break(self, own: Holding, kept: Holding) -> str | None:
        needed = {*map(directory_entry, kept.shot.parts)}
        needed.update(*map(link_chain, (*kept.shot.parts, *kept.shot.sidecars)))
        for path in self._files(own):
            which = "it" if path == own.path else f"its companion {path.name}"
            if reason := self._pinned.get(directory_entry(path)):
                return f"{reason} {which}"
            if directory_entry(path) in needed:
                return f"{kept.item.id} leads to {which}"
            if path != own.path and path in self._keepers:
                return f"{which} is to be kept"
            if not any(self._items.folders_around(str(path))):
                return f"{path} lies outside the indexed folders"
        return None
