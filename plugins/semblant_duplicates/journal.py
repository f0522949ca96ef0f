"""`moved.jsonl`: the write-ahead list of moved files, from which they are put back."""

import contextlib
import json
import os
import secrets
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from semblant import Collection, CollectionSnapshot, InputError
from semblant_duplicates import transfer

NAME = "moved.jsonl"
_HEADER = {"semblant": "moved copies", "undo": "semblant duplicates --put-back FOLDER"}


@dataclass(frozen=True)
class MovedFile:
    """One line. Release a30da65 wrote only the first three fields."""

    file: str
    """Its path in the folder, so that the folder may itself be moved."""
    origin: str
    kept: str | None
    """The file that it is a copy of; None if it went along with the one before."""
    store: str | None = None
    folder: int | None = None
    path: str = ""
    """The store that moved it, the key of its indexed folder there, and its path in that."""
    mount: str | None = None
    """Where its drive was mounted."""


def store_name(collection: Collection) -> str:
    """A name that stays with a store wherever it goes. A read-only store is refused."""
    return str(
        collection.records.update("duplicates", "store", lambda n: n or secrets.token_hex(8))
    )


def under_lock(collection: Collection, act: Callable[[CollectionSnapshot], None]) -> None:
    """Act on files while no one else can, and only once, though a transaction may be run again."""
    due = [act]
    collection.write(lambda snapshot: due and due.pop()(snapshot))


def read(path: Path) -> list[MovedFile]:
    """The latest line for each file."""
    try:
        header, *lines = path.read_bytes().splitlines() or [_line(_HEADER)]
        if json.loads(header)["semblant"] != _HEADER["semblant"]:
            raise ValueError
        # A line that a crash cut short was never acted on.
        whole = (line for line in lines if line.rstrip().endswith((b'"}', b"null}")))
        files = [MovedFile(**json.loads(line)) for line in whole]
        for moved in files:
            inner = PurePosixPath(moved.file, moved.path)
            if inner.is_absolute() or ".." in inner.parts or not os.path.isabs(moved.origin):
                raise ValueError
    except OSError as error:
        raise InputError(
            f"cannot read {path} ({error.strerror}); name a folder that --move has filled"
        ) from error
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{path} is not a list that --move wrote, or is damaged; name another folder"
        ) from error
    latest = {moved.file: moved for moved in files}
    return [moved for moved in files if latest[moved.file] is moved]


def append(path: Path, files: Iterable[MovedFile]) -> int:
    """They are on the disk when this returns. Truncating to the length that it gives undoes it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as journal:
        if not journal.tell():
            journal.write(_line(_HEADER))
        elif journal.seek(-1, os.SEEK_END) and journal.read() != b"\n":
            journal.write(b"\n")
        length = journal.seek(0, os.SEEK_END)
        journal.writelines(_line(vars(moved)) for moved in files)
        journal.flush()
        os.fsync(journal.fileno())
    transfer.sync_folder(path.parent)
    return length


def strike_off(path: Path, files: Container[MovedFile]) -> None:
    """A list with nothing left is removed. A line that stays, as on a full disk, does no harm."""
    with contextlib.suppress(OSError):
        if os.path.lexists(path) and (rest := [f for f in read(path) if f not in files]):
            (draft := transfer.draft_of(path)).unlink(missing_ok=True)
            append(draft, rest)
            draft.replace(path)
        else:
            path.unlink(missing_ok=True)


def _line(value: object) -> bytes:
    return f"{json.dumps(value)}\n".encode()
