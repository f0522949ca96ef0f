"""What `duplicates` returns."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from semblant.images.reader import Reader
from semblant.storage.items import Item
from semblant.storage.workspace import Workspace
from semblant.utils.errors import InputError
from semblant.utils.reports import Progress, Report, Row, counted, quiet

if TYPE_CHECKING:
    from semblant_duplicates.moves import Moves
    from semblant_duplicates.tags import Fact

_DRAWN_GROUPS, _DRAWN_COPIES = 100, 8


@dataclass(frozen=True)
class Copy:
    id: str
    path: Path | None
    width: int
    height: int
    size: int
    """Of its file, in bytes."""
    exact: bool
    """Whether another of its group has the very same content."""
    confirmed: bool = False
    """Whether its file was compared with another's of its group, and they match."""
    edited: bool = False
    """Whether it is another version of the first, and not a copy of it."""
    against: bool = False
    """Whether it is in the set that was given as `against`."""
    problem: str | None = None
    """Why its file could not be compared."""
    modified: str | None = None
    """When its file was last changed, in local time: "2024-05-01T12:30:00"."""
    has: tuple[str, ...] = field(default=(), compare=False)
    """What it holds and the first lacks; or for the first, what it holds and another lacks."""
    stays: str | None = field(default=None, compare=False)
    """Why `move` leaves it where it is; None if it moves it."""
    along: tuple[Path, ...] = field(default=(), compare=False)
    """The other files that move with it: its sidecars, and the other parts of its shot."""

    @property
    def kind(self) -> str:
        if not self.confirmed:
            return "unconfirmed"
        return "edited" if self.edited else "exact" if self.exact else "near"


@dataclass(frozen=True)
class Origin:
    """Where groups come from, and what was asked for."""

    workspace: Workspace | None
    reader: Reader
    items: Mapping[str, Item]
    """The confirmed copies as they were, by id."""
    embedded: Mapping[bytes, frozenset[Fact]]
    """By digest, what files hold besides pixels. It is not needed among exact copies alone."""
    best: Collection[str]
    """The ids of those whose picture no other of their group betters."""
    outdone: Mapping[str, str]
    """By id, what a worse picture still has over the best."""
    links: Mapping[str, str]
    edited: bool
    against: bool
    outside: bool
    """Whether files were compared that are not in the collection."""

    def opened(self) -> Workspace:
        if self.workspace is None:
            raise InputError(
                "these groups were copied away from their store; run `duplicates` again"
            )
        return self.workspace

    def __getstate__(self) -> dict[str, object]:
        """Groups can be pickled, but an open store cannot."""
        return vars(self) | {"workspace": None}


class Duplicates(list[list[Copy]], Report):
    """Groups of copies, each with the one to keep first."""

    def __init__(self, groups: Iterable[list[Copy]], origin: Origin, unchecked: int = 0) -> None:
        super().__init__(groups)
        self.unchecked = unchecked
        """How many items could not be compared as pictures, so that copies of them may be missed."""
        self._origin = origin

    def columns(self) -> list[str]:
        return ["group", *Copy.__annotations__]

    def rows(self) -> list[Row]:
        return [
            {"group": number}
            | vars(copy)
            | {"path": copy.path and str(copy.path)}
            | {"has": [*copy.has], "along": [*map(str, copy.along)]}
            for number, group in enumerate(self, start=1)
            for copy in group
        ]

    def tables(self) -> list[list[Row]]:
        return [
            [
                {"group": number, "id": copy.id, "pixels": f"{copy.width} x {copy.height}"}
                | {"bytes": copy.size, "copy": copy.kind}
                | ({"set": "against" if copy.against else "within"} if self._origin.against else {})
                | _fate(copy, is_first=copy is group[0])
                for number, group in enumerate(self, start=1)
                for copy in group
            ]
        ]

    def notes(self) -> list[str]:
        missed = [
            f"{counted(self.unchecked, 'item')} could not be compared as pictures, so copies may be "
            "missed; the warnings say why."
        ][: self.unchecked]
        if not self:
            return ["None found, but " + note for note in missed] or ["No duplicates."]
        copies = [copy for group in self for copy in group]
        notes = [
            f"{counted(len(copies), 'image')} in {counted(len(self), 'group')}, each with the one to "
            "keep first. Nothing was deleted. Part two that are not the same with --apart."
        ]
        if problems := sum(copy.problem is not None for copy in copies):
            notes.append(
                f"{counted(problems, 'file')} could not be compared, so --move leaves them; bring "
                "them back, or run `semblant index`."
            )
        if held := sum(c.confirmed and bool(c.stays) for group in self for c in group[1:]):
            notes.append(
                f"--move leaves {counted(held, 'copy', 'copies')}, or something would be lost."
            )
        if any(copy.edited for copy in copies):
            notes.append(
                "An edited version shows something of its own, so it is not safe to discard."
            )
        return notes + missed

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """The first groups as one picture, saved if `path` is given."""
        from semblant_drawing import sheets

        if not self:
            raise InputError("there are no duplicates to draw; leave out --sheet")
        bands = []
        for group in self[:_DRAWN_GROUPS]:
            # What most needs a look is not the first to be left off.
            others = sorted(group[1:], key=lambda copy: copy.against == group[0].against)
            tiles = [
                sheets.Tile(copy.path, f"{copy.width} x {copy.height}, {copy.kind}", copy.id)
                for copy in (group[0], *others[:_DRAWN_COPIES])
            ]
            bands.append(sheets.Band(tiles[:1], tiles[1:]))
        return sheets.draw(bands, max(len(band.tiles) for band in bands), self._origin.reader, path)

    def narrowed(self, groups: Iterable[Sequence[Copy]]) -> Duplicates:
        """Some groups, or parts of them, with the first that you choose for each."""
        from semblant_duplicates import planning, shots

        homes = {copy: place for place, group in enumerate(self) for copy in group}
        chosen = [list(group) for group in groups]
        for group in chosen:
            if len({homes.get(copy) for copy in group}) != 1 or group[0] not in homes:
                raise InputError("those were not found to be copies; take them from one group")
        with self._origin.opened().read() as snapshot:
            around = shots.Shots(self._origin.reader)
            chosen = planning.described(chosen, self._origin, snapshot, around)
        return Duplicates(chosen, self._origin, self.unchecked)

    def differences(self, copy: Copy, other: Copy, max_side: int = 1280) -> Image.Image:
        """A layer to lay over `copy`: red where `other` differs, and blue where it shows nothing."""
        from semblant_duplicates import differences

        return differences.layer(self._origin, copy, other, max_side)

    def aside(self) -> Path:
        """A folder to move copies to: the nearest to the store that lies outside the indexed ones."""
        from semblant_duplicates.surroundings import Surroundings

        with self._origin.opened().read() as snapshot:
            return Surroundings(snapshot, self._origin.reader.suffixes).usual_folder()

    def move(self, folder: str | os.PathLike[str], *, progress: Progress = quiet) -> Moves:
        """Put in `folder` the copies that hold nothing more than the first. `put_back` undoes it."""
        from semblant_duplicates import moving

        return moving.move(self, self._origin, folder, progress)


def _fate(copy: Copy, *, is_first: bool) -> Row:
    cells = {
        "has": copy.has,
        "with": [path.name for path in copy.along],
        "why": copy.problem or (None if is_first or copy.has else copy.stays),
    }
    fate = "kept" if is_first else "stays" if copy.stays else "moves"
    return {"--move": fate} | {name: cell for name, cell in cells.items() if cell}
