"""The list of moved files, from which they are put back, and the report of either way."""

import json
import os
import secrets
import shlex
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from semblant.storage.records import Records
from semblant.storage.snapshot import StoreSnapshot
from semblant.storage.workspace import Workspace
from semblant.utils.errors import InputError
from semblant.utils.files import writing
from semblant.utils.reports import Report, Row, counted
from semblant_duplicates import transfer

LIST = "moved.jsonl"
_HEADER = {"semblant": "moved copies", "undo": "semblant duplicates --put-back FOLDER"}


@dataclass(frozen=True)
class Entry:
    file: str
    """Its path in the folder, so that the folder may itself be moved."""
    origin: str
    kept: str | None
    """The file that it is a copy of; None if it went along with the one before."""
    store: str | None = None
    folder: int | None = None
    path: str = ""
    """The store that moved it, the key of its indexed folder there, and its path in that."""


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


def name_store(workspace: Workspace) -> str:
    """A name that stays with a store wherever it goes. One that cannot be written is refused."""
    return str(
        Records(workspace).update("duplicates", "store", lambda n: n or secrets.token_hex(8))
    )


def under_lock(workspace: Workspace, act: Callable[[StoreSnapshot], None]) -> None:
    """Act on files while no one else can, and only once, though a transaction may be run again."""
    due = [act]
    workspace.write(lambda snapshot: due and due.pop()(snapshot))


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
            inner = PurePosixPath(entry.file), PurePosixPath(entry.path)
            is_inside = not any(own.is_absolute() or ".." in own.parts for own in inner)
            if not (is_inside and os.path.isabs(entry.origin)):
                raise ValueError
    except OSError as error:
        raise InputError(
            f"cannot read {path} ({error.strerror}); name a folder that --move has filled"
        ) from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is not a list that --move wrote, or is damaged; name another folder"
        ) from error
    latest = {entry.file: entry for entry in entries}
    return [entry for entry in entries if latest[entry.file] is entry]


def append(path: Path, entries: Sequence[Entry]) -> int:
    """They are on the disk when this returns. Cutting the list to the length given undoes it."""
    with writing(path), path.open("a+b") as file:
        if not file.tell():
            file.write(_line(_HEADER))
        elif file.seek(-1, os.SEEK_END) and file.read() != b"\n":
            file.write(b"\n")
        length = file.seek(0, os.SEEK_END)
        file.writelines(_line(vars(entry)) for entry in entries)
        file.flush()
        os.fsync(file.fileno())
    transfer.sync_folder(path.parent)
    return length


def strike_off(path: Path, entries: Collection[Entry]) -> None:
    """A list with nothing left is removed."""
    with writing(path):
        if os.path.lexists(path) and (rest := [e for e in read(path) if e not in entries]):
            (draft := transfer.draft_of(path)).unlink(missing_ok=True)
            append(draft, rest)
            draft.replace(path)
        else:
            path.unlink(missing_ok=True)


def _line(value: object) -> bytes:
    return f"{json.dumps(value)}\n".encode()
