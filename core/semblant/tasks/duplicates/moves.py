"""The list of moved files, from which they are put back, and the report of either way."""

import json
import os
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from semblant.base.arguments import PathLike, names_of
from semblant.base.digests import digest_of_file
from semblant.base.errors import InputError, some
from semblant.base.files import writing
from semblant.base.names import on_disk
from semblant.base.reports import Progress, Report, Row, counted
from semblant.tasks.duplicates import transfer

LIST = "moved.jsonl"
_HEADER = {"semblant": "moved copies", "undo": "semblant duplicates --put-back FOLDER"}


@dataclass(frozen=True)
class Entry:
    file: str
    """Its path in the folder, so that the folder may itself be moved."""
    origin: str
    kept: str | None
    """The file that it is a copy of; None for a sidecar."""


@dataclass(frozen=True)
class Move:
    source: Path
    target: Path | None
    """None if it was left where it was."""
    note: str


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


def read(path: Path) -> list[Entry]:
    """The entries of a list, of which the latest for each file counts."""
    try:
        header, *lines = path.read_bytes().splitlines() or [json.dumps(_HEADER).encode()]
        if json.loads(header)["semblant"] != _HEADER["semblant"]:
            raise ValueError
        # A line that a crash cut short was never acted on.
        entries = [
            Entry(**json.loads(line)) for line in lines if line.rstrip().endswith((b'"}', b"null}"))
        ]
        for entry in entries:
            inside = PurePosixPath(entry.file)
            if inside.is_absolute() or ".." in inside.parts or not os.path.isabs(entry.origin):
                raise ValueError
    except OSError as error:
        raise InputError(
            f"cannot read {path} ({error.strerror}); name a folder that --move has filled"
        ) from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is not a list that --move wrote, or is damaged; name another folder"
        ) from error
    return list({entry.file: entry for entry in entries}.values())


def append(path: Path, entries: Sequence[Entry]) -> None:
    """They are on the disk when this returns."""
    with writing(path), path.open("a+b") as file:
        lines = [vars(entry) for entry in entries]
        if not file.tell():
            lines.insert(0, _HEADER)
        elif file.seek(-1, os.SEEK_END) and file.read() != b"\n":
            file.write(b"\n")
        file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
        file.flush()
        os.fsync(file.fileno())
    transfer.sync_folder(path.parent)


def put_back(
    given: PathLike, progress: Progress, only: PathLike | Iterable[PathLike] | None = None
) -> tuple[Moves, list[str]]:
    """Move the files of a folder's list to where they were. Also give the pictures now there."""
    path = Path(os.path.abspath(on_disk(given)))
    path = path if path.is_file() else path / LIST
    entries, moves = read(path), Moves([], path.parent, is_back=True)
    if only is not None:
        entries = _chosen(entries, path.parent, only)
    for done, entry in enumerate(entries, start=1):
        source, target = path.parent / entry.file, Path(entry.origin)
        if os.path.lexists(source):
            try:
                transfer.transfer(source, target)
                moves.append(Move(source, target, ""))
            except FileExistsError:
                is_same = _are_alike(source, target)
                note = "the same file is there already" if is_same else "another file has its name"
                moves.append(Move(source, None, f"{note}: {target}"))
                moves.failed += not is_same
            except OSError as error:
                moves.append(Move(source, None, f"{error.strerror}: {target}"))
                moves.failed += 1
        elif not os.path.lexists(target):
            moves.append(Move(source, None, "it is no longer in the folder"))
            moves.failed += 1
        progress("Putting back", done, len(entries))
    return moves, [e.origin for e in entries if e.kept and os.path.isfile(e.origin)]


def _chosen(
    entries: Sequence[Entry], folder: Path, only: PathLike | Iterable[PathLike]
) -> list[Entry]:
    """The entries of some files, which are named as they lie in the folder."""
    known = {str(folder / entry.file): entry for entry in entries}
    names = [os.path.abspath(on_disk(name)) for name in names_of(only)]
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{some(unknown)} was not moved to {folder}; name files as they lie there")
    return [known[name] for name in names]


def _are_alike(path: Path, other: Path) -> bool:
    try:
        return other.is_file() and digest_of_file(path) == digest_of_file(other)
    except OSError:
        return False
