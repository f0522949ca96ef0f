"""Importing judgements from files that a browser has sent, as `semblant sorts import` would."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Base64Bytes, BaseModel, Field

import semblant
from semblant_studies.reading.array_files import SUFFIXES
from semblant_studies.reading.folders import files_in
from semblant_studies.web.plans import Line
from semblant_tables import WORKBOOK_SUFFIXES
from semblant_web import MalformedError


def _relative(name: str) -> str:
    if Path(name).anchor or ".." in Path(name).parts or not Path(name).name or "\0" in name:
        raise ValueError("it must be a file's name, or its path below a folder")
    return name


class File(BaseModel):
    name: Annotated[str, AfterValidator(_relative)]
    content: Base64Bytes = b""


class Options(BaseModel, extra="forbid"):
    """Those of `semblant sorts import`."""

    kind: Literal["sorts", "similarities", "dissimilarities", "triplets"] | None = None
    subject: str | None = None
    item: str | None = None
    group: str | None = None
    rows: Literal["items", "subjects"] | None = None
    columns: Literal["groups"] | None = None
    header: int | None = Field(default=None, ge=0)
    worksheet: str | None = None
    skip: list[str] = []
    keep: list[str] = []
    missing: list[str] | None = None
    decimal: Literal["point", "comma"] | None = None
    attributes: list[str] = []
    variable: str | None = None
    first_position: int | None = Field(default=None, ge=0, le=1)
    conflicts: Literal["refuse", "first", "skip"] = "refuse"
    prefix: str = ""
    replace: bool = False


class Import(BaseModel):
    study: Line = Field(description="If there is one of this name, it is added to.")
    files: list[File] = Field(min_length=1, description="One, or those of a folder.")
    items: list[File] = Field(
        default=[], description="For a bare matrix: a list of its items, or their empty files."
    )
    encoding: Line | None = None
    options: Options = Options()


class Imported(BaseModel):
    study: str
    kind: str
    subjects: int
    items: int
    judgements: int
    added: int = Field(description="The judgements that the study did not have.")
    notes: list[str] = Field(description="How it was read, and what was passed over or assumed.")


def run(collection: semblant.Collection, asked: Import) -> Imported:
    with collection.snapshot() as snapshot:
        pictures = snapshot.reader.suffixes
    for file in asked.items if len(asked.items) > 1 else ():
        name = Path(file.name)
        if file.content or name.suffix.lower() not in pictures or name.name.startswith("."):
            raise MalformedError(
                f"`items` has no use for {name} as it was sent; give one list, or only pictures' names"
            )
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        path, items = semblant.TextFile(_written(asked.files, root / "files"), asked.encoding), None
        if asked.items:
            items = semblant.TextFile(_written(asked.items, root / "items"), asked.encoding)
        if asked.encoding and not any(_has_text(Path(each)) for each in (path, items) if each):
            raise MalformedError("no text file is read, so `encoding` has no effect; leave it out")
        try:
            found = collection.studies.read(path, asked.study, items=items, **dict(asked.options))
        except (semblant.InputError, semblant.TableError) as error:
            raise type(error)(_as_sent(str(error), root)) from error
    return Imported(**vars(found), notes=[_as_sent(note, root) for note in found.notes()])


def _has_text(path: Path) -> bool:
    if path.is_dir():
        return any(map(_has_text, files_in(path, [".json"])))
    return path.suffix.lower() not in {*SUFFIXES, *WORKBOOK_SUFFIXES}


def _written(files: Sequence[File], folder: Path) -> Path:
    """The one file, or else the folder that they came in."""
    for file in files:
        try:
            (folder / file.name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / file.name).open("xb") as stream:
                stream.write(file.content)
        except OSError as error:
            raise semblant.InputError(
                f"cannot take {file.name} ({error.strerror}); give it another name"
            ) from error
    first, *others = folder.iterdir()
    return folder if others else first


def _as_sent(message: str, root: Path) -> str:
    """The sender knows the files by their own names."""
    for folder in ("files", "items"):
        message = message.replace(f"{root / folder}{os.sep}", "")
        message = message.replace(str(root / folder), "the choice of files")
    return semblant.shown(message)
