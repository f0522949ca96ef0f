"""The files that belong with a picture: the other parts of its shot, and their sidecars."""

import contextlib
import functools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from semblant import Reader
from semblant.utils.names import composed, folded
from semblant_duplicates.members import Member
from semblant_folders import picture_keys, takeout_keys

_VIDEOS = {".mov", ".mp4", ".m4v", ".mp", ".3gp", ".avi", ".mts", ".mkv", ".webm"}
_FORMAT_WORDS = re.compile(
    r"(?<![a-z])(raw|dng|cr[23]|nef|arw|raf|orf|rw2|pef|jpe?g|hei[cf]|hif|mov|mp4|video)s?"
    r"( files)?(?![a-z])"
)
# darktable keeps a second version of `a.cr2` in `a_01.cr2.xmp`.
_VERSION = re.compile(r"_\d\d(?=\.\w+\.xmp$)")
# iCloud puts `.a.mov.icloud` in the place of a file, to save space.
_OFFLOADED = re.compile(r"^\.(.+)\.icloud$")

_Key = tuple[str, str]


@dataclass(frozen=True)
class Shot:
    parts: list[Path]
    """The picture, and if it has a RAW or a video, every picture and video of that name."""
    sidecars: dict[Path, list[Path]]
    """Each with the pictures outside the shot that it may describe too."""


class Shots:
    """Each folder is listed once."""

    def __init__(self, reader: Reader) -> None:
        self.listed = 0
        """How many files have been looked at."""
        self._masters = _VIDEOS | _raw_suffixes(reader)
        self._media = _VIDEOS | {s for decoder in reader.decoders for s in decoder.suffixes}
        self._listing, self._related = functools.cache(_listing), functools.cache(self._related_to)
        self._by_key = functools.cache(self._keyed)

    def of(self, picture: Path) -> Shot:
        stem = _plain(picture.stem)
        namesakes = [
            path
            for folder in self._related(picture.parent)
            for path in self._by_key(folder).get((stem, ""), ())
            if self._is_media(path) and _plain(path.stem) == stem and path != picture
        ]
        is_shot = any(path.suffix.lower() in self._masters for path in (picture, *namesakes))
        parts = [picture, *(namesakes if is_shot else ())]
        sidecars = {
            path: [p for p in self._beside(path) if self._is_media(p) and p not in parts]
            for part in parts
            for path in self._beside(part)
            if not self._is_media(path)
        }
        return Shot(parts, sidecars)

    def _is_media(self, path: Path) -> bool:
        return path.suffix.lower() in self._media

    def _keys(self, path: Path) -> Iterable[_Key]:
        return (
            picture_keys(_plain(path.name)) if self._is_media(path) else _names_described_by(path)
        )

    def _beside(self, path: Path) -> list[Path]:
        known = self._by_key(path.parent)
        return sorted({other for key in self._keys(path) for other in known.get(key, ())})

    def _keyed(self, folder: Path) -> dict[_Key, list[Path]]:
        found = defaultdict(list)
        for path in self._listing(folder)[0]:
            self.listed += 1
            for key in self._keys(path):
                found[key].append(path)
        return found

    def _related_to(self, folder: Path) -> list[Path]:
        """It, and those whose paths differ only by a format, as `RAW/2020` and `JPG/2020` do."""
        found = [folder, *(inner for inner in self._listing(folder)[1] if not _subject(inner))]
        for above in (folder, *folder.parents):
            if _FORMAT_WORDS.search(above.name.lower()):
                subject, rest = _subject(above), folder.relative_to(above)
                others = [o for o in self._listing(above.parent)[1] if _subject(o) == subject]
                found += [other / rest for other in (*others, *([] if subject else [above.parent]))]
        return [*dict.fromkeys(found)]


def raw_pairs(members: Iterable[Member], reader: Reader) -> Iterator[tuple[int, int]]:
    """The numbers of each RAW and the pictures of its name, in any folder, and of their exact copies.

    Each pair comes both ways round. One that spans the two sets is a leak, and is left out.
    """
    raw = _raw_suffixes(reader)
    namesakes = defaultdict[tuple[str, bool], tuple[set[bytes], set[bytes]]](lambda: (set(), set()))
    twins = defaultdict[tuple[bytes, bool], list[int]](list)
    for member in members:
        stem, suffix = os.path.splitext(os.path.basename(member.item.path))
        namesakes[folded(stem), member.is_against][suffix.lower() in raw].add(member.item.digest)
        twins[member.item.digest, member.is_against].append(member.item.number)
    for (_, side), kinds in namesakes.items():
        first, second = ([n for digest in own for n in twins[digest, side]] for own in kinds)
        yield from (pair for a in first for b in second for pair in ((a, b), (b, a)))


def _raw_suffixes(reader: Reader) -> set[str]:
    return {suffix for decoder in reader.decoders if decoder.is_raw for suffix in decoder.suffixes}


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its files and its subfolders."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
        files = [Path(entry.path) for entry in entries if entry.is_file()]
        return files, [Path(entry.path) for entry in entries if entry.is_dir()]
    return [], []


def _subject(folder: Path) -> str:
    return _FORMAT_WORDS.sub("", folder.name.lower()).strip(" _-")


def _plain(name: str) -> str:
    return composed(name).lower()


def _names_described_by(sidecar: Path) -> Iterator[_Key]:
    """`a.xmp` is of `a`, and both `a.jpg.xmp` and `a.jpg.supplemental-metadata.json` of `a.jpg`."""
    name = _OFFLOADED.sub(r"\1", _plain(sidecar.name))
    if _VERSION.search(name) and not sidecar.with_suffix("").exists():
        name = _VERSION.sub("", name)
    if name.endswith(".json"):
        yield from takeout_keys(name)
    if not name.endswith(").json"):  # Takeout's number belongs to the picture's name.
        words = name.split(".")[:-1]
        for count in range(min(2, len(words)), len(words) + 1):
            yield ".".join(words[:count]), ""
