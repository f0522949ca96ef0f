"""Items' files as a zip, which is sent while it is made."""

import io
import re
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeAlias

import semblant
from semblant.utils.names import folded
from semblant_drawing import Entry, Gallery

File: TypeAlias = tuple[str, BinaryIO]

_CHUNK = 1 << 20
_NOT_ON_WINDOWS = re.compile(r'[\x00-\x1f<>:"/\\|?*]')


def originals(gallery: Gallery, entries: Sequence[Entry]) -> Iterator[File]:
    """Each in the folders of its item's id. A note names those that are not as they were indexed."""
    taken, left_out = {"notes.txt"}, []
    for entry in entries:
        try:
            data, name = gallery.original(entry), gallery.file_name(entry)
        except semblant.ImageError:
            left_out.append(f"Left out, as its file is away or has changed: {entry.id}")
        else:
            yield _free_name([*entry.id.split("/")[:-1], name], taken), io.BytesIO(data)
    yield from _notes(left_out)


def dataset(collection: semblant.Collection, ids: list[str], layout: Any) -> Iterator[File]:
    """`export_dataset` refuses a `layout` that it does not know."""
    with tempfile.TemporaryDirectory(prefix="semblant-") as scratch:
        folder = Path(scratch, ".set")  # Hidden, as the scratch folder may be in an indexed one.
        report = collection.export_dataset(folder, layout, within=[*map(semblant.Id, ids)])
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            yield path.relative_to(folder).as_posix(), path.open("rb")
        yield from _notes([note.replace(str(folder), "this zip") for note in report.notes()])


def zipped(files: Iterable[File]) -> Iterator[bytes]:
    """Stored and not compressed, as pictures are compressed already."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, file in files:
            info = zipfile.ZipInfo(semblant.shown(name), time.localtime()[:6])
            with file, archive.open(info, "w", force_zip64=True) as member:
                while chunk := file.read(_CHUNK):
                    member.write(chunk)
                    yield pipe.drained()
    yield pipe.drained()


class _Pipe(io.BytesIO):
    """It cannot tell its position, so zipfile never goes back to what has been sent."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drained(self) -> bytes:
        data = self.getvalue()
        self.truncate(self.seek(0))
        return data


def _notes(lines: list[str]) -> Iterator[File]:
    if lines:
        yield "notes.txt", io.BytesIO("\n".join(map(semblant.shown, lines)).encode())


def _free_name(steps: list[str], taken: set[str]) -> str:
    """One that stays inside the folder it is unpacked to, and overwrites no other on any system."""
    parts = [_NOT_ON_WINDOWS.sub("_", semblant.shown(step)) for step in steps if step.strip(". ")]
    name = path = PurePosixPath(*parts or ["picture"])
    count = 1
    while folded(str(name)) in taken:
        name = path.with_stem(f"{path.stem} ({(count := count + 1)})")
    taken.add(folded(str(name)))
    return str(name)
