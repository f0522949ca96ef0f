"""The folder of a set that is being exported. No name leads out of it, and none is used twice."""

import itertools
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from semblant import Member
from semblant.utils.names import folded
from semblant.utils.reports import Progress
from semblant_datasets.samples import Header, Sample

UNSPLIT = "unsplit"
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$')


def safe(name: str) -> str:
    """As the name of one file or folder, on any system."""
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def safe_path(name: str) -> PurePosixPath:
    """Only the last name of a path that is absolute or leads upwards."""
    parts = re.split(r"[/\\]", name)
    if ".." in parts or not parts[0] or parts[0].endswith(":"):
        parts = parts[-1:]
    return PurePosixPath(*(safe(part) for part in parts if part not in ("", ".")))


class FreeNames:
    """Numbers a name that is taken, even by one that differs only in case, as on many drives."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()

    def take(self, wanted: PurePosixPath, *, by_stem: bool = False) -> PurePosixPath:
        """`by_stem` is for a picture whose annotation file will have its stem."""
        path = wanted
        while (key := folded(str(path.parent / path.stem if by_stem else path))) in self._taken:
            self._counts[name := folded(str(wanted))] += 1
            path = wanted.with_stem(f"{wanted.stem}_{self._counts[name] + 1}")
        self._taken.add(key)
        return path


class SetFolder:
    def __init__(self, root: Path, samples: list[Sample], progress: Progress) -> None:
        self.root, self.samples, self._progress = root, samples, progress
        self.header = next((s.header for s in samples if s.own is not None), Header(""))
        """That of the first sample which came in the format that is being written."""
        self.notes: defaultdict[str, list[str]] = defaultdict(list)
        """What could not be written as it was, each with the names of its pictures."""
        self.names = FreeNames()
        self._placed: dict[tuple[Sample, str], PurePosixPath] = {}

    def by_split(self) -> dict[str, list[Sample]]:
        """The only split is "" if no sample has one."""
        found, rest = defaultdict(list), UNSPLIT * any(sample.splits for sample in self.samples)
        for sample in self.samples:
            if rest and not sample.splits:
                self.notes[f"Put in the split {rest}, having none"].append(sample.name)
            for split in sample.splits or [rest]:
                found[safe(split)].append(sample)
        return dict(found)

    def classes(self, first: int = 0) -> dict[int, str]:
        """By number, with those that are unused. They keep their numbers in their own format."""
        numbered = dict(self.header.classes)
        headers = dict.fromkeys(sample.header for sample in self.samples)
        declared = [name for header in headers for _, name in sorted(header.classes.items())]
        # A box that is written as it was read adds no class, even if its file does not name its own.
        boxes = (box for sample in self.samples for box in sample.boxes or ())
        used = {box.label for box in boxes if box.label != box.origin.get("label")}
        used |= {label for sample in self.samples for label in sample.labels}
        known = {*numbered.values()}
        new = (name for name in dict.fromkeys([*declared, *sorted(used)]) if name not in known)
        return numbered | dict(zip(itertools.count(max(numbered, default=first - 1) + 1), new))

    def counting(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        for done, sample in enumerate(samples := [*samples]):
            self._progress("Exporting", done, len(samples))
            yield sample

    def place(self, sample: Sample, folder: str, *, by_stem: bool = False) -> PurePosixPath:
        """Copy a picture into a folder, once, and give its path in there."""
        if (sample, folder) not in self._placed:
            wanted = PurePosixPath(folder, safe_path(sample.name))
            self._placed[sample, folder] = path = self.names.take(wanted, by_stem=by_stem)
            self.copy(sample.file, path)
            if path != wanted:
                self.notes["Given a number, as the name was taken"].append(sample.name)
        return self._placed[sample, folder].relative_to(folder)

    def copy(self, file: Path | Member, name: PurePosixPath | str) -> None:
        target = self.file(name)
        shutil.copyfile(file, target) if isinstance(file, Path) else target.write_bytes(file.read())

    def write(self, name: PurePosixPath | str, lines: Iterable[str]) -> None:
        with self.file(name).open("x", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in lines)

    def file(self, name: PurePosixPath | str) -> Path:
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return path
