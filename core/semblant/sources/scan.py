"""Finding the image files in folders, at the cost of one `stat` each."""

import contextlib
import operator
import os
import stat
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import NamedTuple

from semblant.sources.excludes import Excludes
from semblant.storage import folders
from semblant.utils.errors import InputError
from semblant.utils.names import on_disk

SIDECAR = ".xmp"
# Thumbnails, resource forks and waste bins that systems leave among pictures. Names that start
# with a dot are passed over too.
_SYSTEM_NAMES = {
    *("@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@__thumb", "__MACOSX"),
    *("$RECYCLE.BIN", "System Volume Information", "Thumbs.db", "desktop.ini", "lost+found"),
}


@dataclass(frozen=True)
class Failure:
    """A file, or the id of an image given to `add`, that could not be indexed."""

    path: str
    reason: str


class File(NamedTuple):
    size: int
    modified: int
    ctime: int


class _Entry(NamedTuple):
    path: str
    relative: str
    device: int | None
    """The drive of the folder that it was found in; None if the user named it."""


class Scan:
    """The files found so far, by absolute path. A file that has several paths is found once."""

    def __init__(self, suffixes: frozenset[str], excludes: Excludes, store: str | None) -> None:
        self.files: dict[str, tuple[int, int, int]] = {}
        """Each one's `File`, as a plain tuple, which the garbage collector need not follow."""
        self.aliases: dict[str, str] = {}
        """For each further path of a file, the path that it was found by first."""
        self.mounts: list[str] = []
        """The subfolders that are on another drive than the folder that they are in."""
        self.companions: dict[str, tuple[int, int, int]] = {}
        """XMP sidecars, and whatever has the stem of a file that was named by itself."""
        self.skipped: Counter[str] = Counter()
        self.unreadable: list[Failure] = []
        self._suffixes = suffixes
        self._excludes = excludes or None
        self._store = store
        self._seen: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self._links: deque[_Entry] = deque()
        self._stems: dict[str, dict[str, list[str]]] = {}

    def add(self, path: str, relative: str) -> None:
        """Take in a folder's images, or one file, whatever its suffix."""
        self._walk(_Entry(path, relative, None))

    def add_listed(self, path: str, relative: str, file: File, *, is_named: bool) -> None:
        """Take in a file that a source has listed."""
        if any(map(is_passed_over, relative.split("/"))) and not is_named:
            return
        if (suffix := _suffix(relative)) == SIDECAR and not is_named:
            self.companions[path] = file
        elif self._excludes and self._excludes.match(relative):
            return
        elif is_named or suffix in self._suffixes:
            self.files[path] = file
        else:
            self.skipped[suffix] += 1

    def faults_in(self, path: str, relative: str) -> list[Failure]:
        """What cannot be read in a folder, which may be why it seems to hold no image."""
        trial = Scan(self._suffixes, self._excludes or Excludes(), self._store)
        trial.add(path, relative)
        return trial.unreadable

    def follow_links(self) -> None:
        """Links come last, so that a file is known by its own path if that was found too."""
        while self._links:
            link = self._links.popleft()
            # A link to a folder above itself is a loop, and would bring in all that lies beside.
            home = os.path.realpath(os.path.dirname(link.path))
            if folders.below(home, os.path.realpath(link.path)) is None:
                self._walk(link)

    def _walk(self, top: _Entry) -> None:
        pending = [top]  # Not by recursion: folders can be nested deeper than Python's calls.
        while pending:
            entry = pending.pop()
            try:
                pending += reversed(self._visit(entry))
            except OSError as error:
                dangling = os.path.islink(entry.path) and not os.path.exists(entry.path)
                cause = "the link leads nowhere" if dangling else error.strerror
                self.unreadable.append(
                    Failure(entry.path, f"{cause}; mend it, or leave it out with --exclude")
                )

    def _visit(self, entry: _Entry) -> list[_Entry]:
        """Take note of a file, or give what is in a folder."""
        path, relative, device = entry
        is_sidecar = device is not None and _suffix(path) == SIDECAR
        is_excluded = self._excludes and relative and self._excludes.match(relative)
        if path == self._store or (is_excluded and not is_sidecar):
            return []
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            if device not in (None, status.st_dev):
                self.mounts.append(path)
            if self._first_path(path, status) is path:
                return self._list(path, relative, status.st_dev)
        elif is_sidecar and stat.S_ISREG(status.st_mode):
            self.companions[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        elif device is not None and (suffix := _suffix(path)) not in self._suffixes:
            self.skipped[suffix] += 1
        elif not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        elif (first := self._first_path(path, status)) is path:
            self.files[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if device is None:
                self._look_beside(path)
        elif first != path:
            self.aliases[path] = first
        return []

    def _look_beside(self, path: str) -> None:
        folder, name = os.path.split(path)
        with contextlib.suppress(OSError):
            if folder not in self._stems:
                self._stems[folder] = defaultdict(list)
                for other in os.listdir(folder or os.curdir):
                    self._stems[folder][stem_of(other)].append(os.path.join(folder, other))
            for other in (*self._stems[folder][stem_of(name)], *self._stems[folder][name.lower()]):
                status = os.stat(other)
                self.companions[other] = status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _list(self, folder: str, relative: str, device: int) -> list[_Entry]:
        """Take note of the plain image files, which are nearly all there is, and give the rest."""
        with os.scandir(folder) as listing:
            found = sorted(listing, key=operator.attrgetter("name"))
        prefix = f"{relative}/" if relative else ""
        entries: list[_Entry] = []
        for entry in found:
            if not is_passed_over(name := entry.name) and not self._took(entry, name):
                (self._links if entry.is_symlink() else entries).append(
                    _Entry(entry.path, prefix + name, device)
                )
        return entries

    def _took(self, entry: os.DirEntry[str], name: str) -> bool:
        if self._excludes is not None or name[name.rfind(".") :].lower() not in self._suffixes:
            return False
        try:
            if not entry.is_file(follow_symlinks=False):
                return False
            status = os.stat(path := entry.path)
        except OSError:
            return False
        if status.st_nlink > 1 or self._first_path(path, status) is not path:
            return False
        self.files[path] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return True

    def _first_path(self, path: str, status: os.stat_result) -> str:
        # Some network file systems number every file 0.
        return self._seen[status.st_dev].setdefault(status.st_ino, path) if status.st_ino else path


def images_in(path: str, suffixes: frozenset[str], *, required: bool = True) -> list[str]:
    """The image files in a folder, or the file itself."""
    scan = Scan(suffixes, Excludes(), None)
    scan.add(on_disk(path), "")
    scan.follow_links()
    if not scan.files and required:
        raise InputError(f"there is no image at {path}; name an image file, or a folder of them")
    return sorted(scan.files)


def holds_image(folder: str, suffixes: frozenset[str]) -> bool:
    """Whether any image lies in or below `folder`. It stops at the first."""
    pending, seen = [folder], set()
    while pending:
        with contextlib.suppress(OSError):
            if (real := os.path.realpath(path := pending.pop())) in seen:
                continue
            seen.add(real)
            with os.scandir(path) as listing:
                for entry in (entry for entry in listing if not is_passed_over(entry.name)):
                    if not entry.is_dir():
                        if _suffix(entry.path) in suffixes:
                            return True
                    elif folders.below(real, os.path.realpath(entry.path)) is None:
                        pending.append(entry.path)
    return False


def is_absent(path: str) -> bool:
    """Whether there is surely nothing at `path`. `os.path.lexists` takes any fault for that."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def is_offloaded(path: str) -> bool:
    """Whether iCloud has put a stub in the place of a file, to save space."""
    folder, name = os.path.split(path)
    return os.path.lexists(os.path.join(folder, f".{name}.icloud"))


def is_passed_over(name: str) -> bool:
    return name[0] == "." or name in _SYSTEM_NAMES


def stem_of(path: str) -> str:
    """What a picture shares with its companions."""
    return path[: len(path) - len(_suffix(path))].lower()


def _suffix(path: str) -> str:
    suffix = path[path.rfind(".") :]
    return suffix.lower() if suffix[0] == "." and os.sep not in suffix and "/" not in suffix else ""
