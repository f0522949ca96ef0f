"""Sorts as folders SUBJECT/GROUP/picture, and a folder with a file for each subject."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from semblant.utils.arguments import PathLike
from semblant.utils.digests import digest_of_file
from semblant.utils.errors import TableError, some
from semblant.utils.names import folded, on_disk
from semblant_folders import images_in, is_ignored
from semblant_studies.reading import array_files
from semblant_studies.reading.file import (
    NO_SUBJECT,
    Layout,
    NoTrialsError,
    RawJudgement,
    Read,
    StudyFile,
)
from semblant_studies.reading.reader import StudyReader
from semblant_tables import WORKBOOK_SUFFIXES, TableOptions, TextFile

_TABLES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES, *array_files.SUFFIXES)


def files_in(root: Path, other_suffixes: Sequence[str]) -> list[Path]:
    """The subjects' files, unless it has groups. Beside tables, JSON and the like are about those."""
    if any(path.is_dir() for path in _visible(root, "*/*")):
        return []
    files = [path for path in _visible(root, "*") if _is_data(path)]
    tables = [path for path in files if path.suffix.lower() in _TABLES]
    return tables or [path for path in files if path.suffix.lower() in other_suffixes]


def read_each(
    folder: PathLike,
    files: list[Path],
    layout: Layout,
    read_file: Callable[[TextFile, Layout], Read],
) -> Read:
    """A file's name is its subject, unless it names them itself. `--skip` takes files too."""
    root, encoding = (
        Path(on_disk(folder)),
        folder.encoding if isinstance(folder, TextFile) else None,
    )
    paths = _visible(root, "*")
    skipped = [name for name in layout.skip if root / name in paths]
    layout = replace(layout, skip=[name for name in layout.skip if name not in skipped])
    aside = {(root / name).resolve() for name in skipped} | {Path(layout.items or root).resolve()}
    files = [path for path in files if path.resolve() not in aside]
    if len(stems := {folded(file.stem): file for file in files}) < len(files):
        twin = next(file for file in files if stems[folded(file.stem)] != file)
        raise TableError(f"{root} has two files for {twin.stem}; give --skip {twin.name}")
    if not files:
        raise TableError(f"that leaves {root} with no table; --skip fewer")
    reads = {}
    for file in files:
        try:
            reads[file.stem] = read_file(TextFile(file, encoding), layout)
        except NoTrialsError:
            if file == files[-1] and not reads:
                raise
    # One who gave up at once leaves a file with only a header, which shows no layout.
    reads = {stem: read for stem, read in reads.items() if read.judgements} or reads
    _refuse_clashes(root, reads)
    left = [path.name for path in paths if path not in files or path.stem not in reads]
    layouts = " or ".join(dict.fromkeys(read.layout for read in reads.values()))
    told = f"a file for each subject, with {layouts}"
    return Read.joined(str(root), told, reads, [some(left, 5)] * bool(left), [])


def _refuse_clashes(root: Path, reads: dict[str, Read]) -> None:
    """Unnamed subjects and items are numbered in each file, and different ones must not become one."""
    owners: dict[str, str] = {}
    sizes: dict[int, str] = {}
    for stem, read in reads.items():
        for subject in {said.subject for said in read.judgements} - {NO_SUBJECT}:
            if (other := owners.setdefault(folded(subject), stem)) != stem:
                raise TableError(
                    f"in {root}, both {other} and {stem} have the subject {subject!r}; import them "
                    "one by one, with --prefix if those are two people"
                )
        if read.unnamed:
            sizes.setdefault(read.unnamed, stem)
    if len(sizes) > 1:
        raise TableError(
            f"in {root}, the matrices of {some(sizes.values())} differ in size and name no items; "
            "import them one by one, each with its --items"
        )


class SortedFolders(StudyReader):
    order = 90
    formats = ("folder",)

    def read(self, file: StudyFile) -> Read:
        """A picture is a link to an image, a copy of it, or has its name."""
        root, layout = Path(on_disk(file.path)), file.layout
        layout.allow("folders of sorts", "sorts", "missing")
        if layout.table != TableOptions() or layout.attributes:
            raise TableError(f"{root} is a folder; leave out the options for tables")
        items, suffixes = file.snapshot.items, file.snapshot.reader.suffixes
        copies: dict[bytes, list[str]] = {}
        for item in items:
            copies.setdefault(item.digest, []).append(item.id)
        judgements, left = [], [path for path in _visible(root, "*") if not path.is_dir()]
        for group in _visible(root, "*/*"):
            if not group.is_dir() or layout.is_missing(group.name):
                left.append(group)
                continue
            pictures = list(map(Path, images_in(str(group), suffixes, required=False)))
            found = {picture.resolve() for picture in pictures}
            left += [
                p for p in _visible(group, "**/*") if not p.is_dir() and p.resolve() not in found
            ]
            for picture in pictures:
                if (
                    number := items.at_path(picture.resolve())
                ) is not None and picture.is_symlink():
                    name = items.get([number])[0].id
                else:
                    same = copies.get(digest_of_file(picture), [])
                    name = same[0] if len(same) == 1 else picture.name
                judgements.append(
                    RawJudgement(str(picture), group.parent.name, (name,), group.name)
                )
        passed_over = (
            [some((path.relative_to(root).as_posix() for path in left), 5)] if left else []
        )
        return Read("sorts", "a folder for each subject", judgements, passed_over, [])


def _is_data(path: Path) -> bool:
    """Not the lock file of an open workbook, nor a note on the data."""
    is_aside = path.name.lower().startswith(("~$", "readme", "license", "licence"))
    return path.is_file() and not is_aside


def _visible(folder: Path, pattern: str) -> list[Path]:
    paths = sorted(folder.glob(pattern))
    return [p for p in paths if not any(map(is_ignored, p.relative_to(folder).parts))]
