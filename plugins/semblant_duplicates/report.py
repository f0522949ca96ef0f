"""What `duplicates`, `move` and `put_back` return."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from semblant import Collection, InputError, Reader, Report
from semblant.utils.reports import Progress, Row, counted, quiet, views_note
from semblant_duplicates.holdings import Compared
from semblant_duplicates.shots import Shots
from semblant_duplicates.surroundings import Surroundings

if TYPE_CHECKING:
    from semblant_drawing import Band

_DRAWN_GROUPS, _DRAWN_COPIES = 100, 8


@dataclass(frozen=True)
class Copy:
    """One member of a group of duplicates."""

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
    companions: tuple[Path, ...] = field(default=(), compare=False)
    """All those files, whether it moves or not."""

    @property
    def kind(self) -> str:
        if not self.confirmed:
            return "unconfirmed"
        return "edited" if self.edited else "exact" if self.exact else "near"


@dataclass(frozen=True)
class Move:
    source: Path
    target: Path | None
    """None if it was left where it was."""
    note: str
    copy: str | None = None
    """The id of the copy that it is, or went along with."""


class Moves(list[Move], Report):
    """What became of each file."""

    def __init__(self, moves: Iterable[Move], folder: Path, *, is_back: bool = False) -> None:
        super().__init__(moves)
        self.folder = folder
        self.failed = 0
        """How many should have been moved, and could not be."""
        self._is_back = is_back

    def columns(self) -> list[str]:
        return ["from", "to", "note"]

    def rows(self) -> list[Row]:
        return [
            {"from": str(move.source), "to": move.target and str(move.target), "note": move.note}
            for move in self
        ]

    def notes(self) -> list[str]:
        moved = sum(move.target is not None for move in self)
        left = f", and {len(self) - moved:,} left" if moved < len(self) else ""
        done = f"{counted(moved, 'file')} {'put back' if self._is_back else 'moved'}{left}."
        undo = f" To undo it: semblant duplicates --put-back {shlex.quote(str(self.folder))}"
        return [f"{done} Nothing was deleted.{undo if moved and not self._is_back else ''}"]


@dataclass(frozen=True)
class Run:
    """What one call of `duplicates` was asked for, and found out."""

    collection: Collection | None
    reader: Reader
    compared: Mapping[str, Compared]
    """The confirmed copies, by id."""
    pinned: Mapping[str, str]
    edited: bool
    against: bool
    is_indexed: bool
    """Whether all the files that were compared are items."""

    def opened(self) -> Collection:
        if self.collection is None:
            raise InputError(
                "these groups were copied away from their store; run `duplicates` again"
            )
        return self.collection

    def __getstate__(self) -> dict[str, object]:
        """Groups can be pickled, but an open store cannot."""
        return vars(self) | {"collection": None}


class Duplicates(list[list[Copy]], Report):
    """Groups of copies, each with the one to keep first."""

    def __init__(
        self, groups: Iterable[list[Copy]], run: Run, unchecked: int = 0, views: Sequence[str] = ()
    ) -> None:
        super().__init__(groups)
        self.views = [*dict.fromkeys(views)]
        """The names of those in which copies were sought."""
        self.unchecked = unchecked
        """How many items could not be compared as pictures, so that copies of them may be missed."""
        self._run = run

    def columns(self) -> list[str]:
        return ["group", *Copy.__annotations__, "views"]

    def rows(self) -> list[Row]:
        return [
            {"group": number}
            | vars(copy)
            | {"path": copy.path and str(copy.path)}
            | {name: [*map(str, getattr(copy, name))] for name in ("has", "along", "companions")}
            | {"views": self.views}
            for number, group in enumerate(self, start=1)
            for copy in group
        ]

    def tables(self) -> list[list[Row]]:
        return [
            [
                {"group": number, "id": copy.id, "pixels": f"{copy.width} x {copy.height}"}
                | {"bytes": copy.size, "copy": copy.kind}
                | ({"set": "against" if copy.against else "within"} if self._run.against else {})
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
        views = [views_note(self.views or ["none, so only exact copies are sought"])]
        if not self:
            return (["None found, but " + note for note in missed] or ["No duplicates."]) + views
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
        return notes + missed + views

    def sheet(self, path: str | os.PathLike[str] | None = None) -> Image.Image:
        """The first groups as one picture, saved if `path` is given."""
        from semblant_drawing import draw_sheet

        if not self:
            raise InputError("there are no duplicates to draw; leave out --sheet")
        bands = self._bands()
        return draw_sheet(bands, max(len(band.tiles) for band in bands), self._run.reader, path)

    def _repr_html_(self) -> str:
        from semblant_drawing import notebook_html

        return notebook_html(self._bands(), self._run.reader, self.notes(), "copies")

    def _bands(self) -> "list[Band]":
        from semblant_drawing import Band, Tile

        bands = []
        for group in self[:_DRAWN_GROUPS]:
            # What most needs a look is not the first to be left off.
            others = sorted(group[1:], key=lambda copy: copy.against == group[0].against)
            tiles = [
                Tile(copy.path, f"{copy.width} x {copy.height}, {copy.kind}", copy.id)
                for copy in (group[0], *others[:_DRAWN_COPIES])
            ]
            bands.append(Band(tiles[:1], tiles[1:]))
        return bands

    def narrowed(self, groups: Iterable[Sequence[Copy]]) -> "Duplicates":
        """Some groups, or parts of them, with the first that you choose for each."""
        from semblant_duplicates import planning

        homes = {copy: place for place, group in enumerate(self) for copy in group}
        chosen = [list(group) for group in groups]
        for group in chosen:
            if len({homes.get(copy) for copy in group}) != 1 or group[0] not in homes:
                raise InputError("those were not found to be copies; take them from one group")
        with self._run.opened().snapshot() as snapshot:
            chosen = planning.described(chosen, self._run, snapshot, Shots(self._run.reader))
        return Duplicates(chosen, self._run, self.unchecked, self.views)

    def differences(self, copy: Copy, other: Copy, max_side: int = 1280) -> Image.Image:
        """A layer to lay over `copy`: red where `other` differs, and blue where it shows nothing."""
        from semblant_duplicates import overlays

        collection = self._run.opened()
        first, second = collection.gallery.entries([copy.id, other.id])
        return overlays.differences(*overlays.aligned(collection, (first, second), max_side))

    def aside(self) -> Path:
        """A folder to move copies to: the nearest to the store that lies outside the indexed ones."""
        with self._run.opened().snapshot() as snapshot:
            return Surroundings(snapshot).default_destination()

    def move(self, folder: str | os.PathLike[str], *, progress: Progress = quiet) -> Moves:
        """Put in `folder` the copies that hold nothing more than the first. `put_back` undoes it."""
        from semblant_duplicates import moving

        return moving.move(self, self._run, folder, progress)


def _fate(copy: Copy, *, is_first: bool) -> Row:
    cells = {
        "has": copy.has,
        "with": [path.name for path in copy.along],
        "why": copy.problem or (None if is_first or copy.has else copy.stays),
    }
    fate = "kept" if is_first else "stays" if copy.stays else "moves"
    return {"--move": fate} | {name: cell for name, cell in cells.items() if cell}
