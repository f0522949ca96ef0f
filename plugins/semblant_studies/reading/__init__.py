"""Reading judgements from a file or a folder, by the first registered reader that it fits.

That reader then uses each cell, or names it as passed over.
"""

import os
from pathlib import Path

from semblant import CollectionSnapshot
from semblant.utils.arguments import PathLike
from semblant.utils.errors import TableError, blame
from semblant.utils.names import Names, on_disk
from semblant_studies.reading import folders
from semblant_studies.reading.file import Layout, RawJudgement, Read, StudyFile
from semblant_studies.reading.reader import StudyReader

__all__ = ["Layout", "RawJudgement", "Read", "read"]


def read(path: PathLike, layout: Layout, snapshot: CollectionSnapshot, names: Names[int]) -> Read:
    catalogue = snapshot.registry.study_readers
    readers: list[StudyReader] = [catalogue.build(name) for name in catalogue.names()]

    def read_file(path: PathLike, layout: Layout) -> Read:
        file = StudyFile(path, layout, snapshot, names)
        for reader in sorted(readers, key=lambda own: (file.suffix not in own.formats, own.order)):
            with blame(reader):
                if reader.takes(file):
                    return reader.checked_read(file)
        raise TableError(
            f"{os.fspath(path)} has no layout that is known; give a list of records, or install "
            "a plugin that reads it"
        )

    suffixes = [".json", *(form for own in readers for form in own.formats if form[0] == ".")]
    is_folder = StudyFile(path, layout, snapshot, names).is_folder
    if is_folder and (files := folders.files_in(Path(on_disk(path)), suffixes)):
        return folders.read_each(path, files, layout, read_file)
    return read_file(path, layout)
