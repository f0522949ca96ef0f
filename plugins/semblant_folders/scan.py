"""Finding the image files in folders, at the cost of one `stat` each."""

import contextlib
import operator
import os
import stat
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from semblant import InputError, Source
from semblant.utils import paths
from semblant.utils.names import on_disk
from semblant_folders import takeout
from semblant_folders.excludes import Excludes

SIDECAR = ".xmp"
# Thumbnails, resource forks and waste bins that systems leave among pictures. Names that start
# with a dot are ignored too.
_SYSTEM_NAMES = {
    *("@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "@__thumb", "__MACOSX"),
    *("$RECYCLE.BIN", "System Volume Information", "Thumbs.db", "desktop.ini", "lost+found"),
}


Status: TypeAlias = tuple[int, int, int]
"""Size, modification time, and ctime or tag. The garbage collector skips a plain tuple."""


class _Entry(NamedTuple):
    path: str
    relative: str
    device: int | None
    """The drive of the folder that it was found in; None if the user named it."""


class Scan:
    """The files found so far, by absolute path. A file that has several paths is found once."""

    def __init__(self, suffixes: frozenset[str], excludes: Excludes, store: str | None) -> None:
        self.files: dict[str, Status] = {}
        self.aliases: dict[str, str] = {}
        """For each further path of a file, the path that it was found by first."""
        self.mounts: list[str] = []
        """The subfolders that are on another drive than the folder that they are in."""
        self.companions: dict[str, Status] = {}
        """XMP and JSON files, and whatever has the stem of a file that was named by itself."""
        self.skipped: Counter[str] = Counter()
        self.unreadable: dict[str, str] = {}
        """The reason for each file or folder that could not be read."""
        self._suffixes = suffixes
        self._excludes = excludes
        self._store = store
        self._seen: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self._links: deque[_Entry] = deque()
        self._stems: dict[str, dict[object, list[str]]] = {}

    def add(self, path: str, relative: str) -> None:
        """Take in a folder's images, or one file, whatever its suffix."""
        self._walk(_Entry(path, relative, None))

    def add_listed(self, path: str, relative: str, status: Status, *, is_named: bool) -> None:
        """Take in a file that a source has listed."""
        if any(map(is_ignored, relative.split("/"))) and not is_named:
            return
        if (suffix := _suffix(relative)) == SIDECAR and not is_named:
            self.companions[path] = status
        elif self._excludes.match(relative):
            return
        elif is_named or suffix in self._suffixes:
            self.files[path] = status
        else:
            self._skip(path, suffix, status)

    def is_left_out(self, relative: str) -> bool:
        """Whether a path in an indexed folder is ignored or excluded."""
        return any(map(is_ignored, relative.split("/"))) or self._excludes.match(relative)

    def follow_links(self) -> None:
        """Links come last, so that a file is known by its own path if that was found too."""
        while self._links:
            link = self._links.popleft()
            # A link to a folder above itself is a loop, and would bring in all that lies beside.
            home = os.path.realpath(os.path.dirname(link.path))
            if paths.below(home, os.path.realpath(link.path)) is None:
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
                self.unreadable[entry.path] = f"{cause}; mend it, or leave it out with --exclude"

    def _visit(self, entry: _Entry) -> list[_Entry]:
        """Take note of a file, or give what is in a folder."""
        path, relative, device = entry
        is_sidecar = device is not None and _suffix(path) == SIDECAR
        is_excluded = relative and self._excludes.match(relative)
        if path == self._store or (is_excluded and not is_sidecar):
            return []
        status = os.stat(path)
        if stat.S_ISDIR(status.st_mode):
            if device not in (None, status.st_dev):
                self.mounts.append(path)
            if self._first_path(path, status) is path:
                return self._list(path, relative, status.st_dev)
        elif is_sidecar and stat.S_ISREG(status.st_mode):
            self.companions[path] = _status(status)
        elif device is not None and (suffix := _suffix(path)) not in self._suffixes:
            self._skip(path, suffix, _status(status) if stat.S_ISREG(status.st_mode) else None)
        elif not stat.S_ISREG(status.st_mode):
            raise OSError(0, "not a regular file")
        elif (first := self._first_path(path, status)) is path:
            self.files[path] = _status(status)
            if device is None:
                self._look_beside(path)
        elif first != path:
            self.aliases[path] = first
        return []

    def _skip(self, path: str, suffix: str, status: Status | None) -> None:
        self.skipped[suffix] += 1
        if suffix == takeout.SUFFIX and status:
            self.companions[path] = status

    def _look_beside(self, path: str) -> None:
        folder, name = os.path.split(path)
        with contextlib.suppress(OSError):
            if folder not in self._stems:
                self._stems[folder] = defaultdict(list)
                for other in os.listdir(folder or os.curdir):
                    keys = takeout.takeout_keys(other) if _suffix(other) == takeout.SUFFIX else ()
                    for key in (stem_of(other), *keys):
                        self._stems[folder][key].append(os.path.join(folder, other))
            own = stem_of(name), name.lower(), *takeout.picture_keys(name)
            for other in (other for key in own for other in self._stems[folder][key]):
                self.companions[other] = _status(os.stat(other))

    def _list(self, folder: str, relative: str, device: int) -> list[_Entry]:
        """Take note of the plain image files, which are nearly all there is, and give the rest."""
        with os.scandir(folder) as listing:
            found = sorted(listing, key=operator.attrgetter("name"))
        prefix = f"{relative}/" if relative else ""
        entries: list[_Entry] = []
        for entry in found:
            if not is_ignored(name := entry.name) and not self._add_plain_image(entry, name):
                (self._links if entry.is_symlink() else entries).append(
                    _Entry(entry.path, prefix + name, device)
                )
        return entries

    def _add_plain_image(self, entry: os.DirEntry[str], name: str) -> bool:
        if self._excludes or name[name.rfind(".") :].lower() not in self._suffixes:
            return False
        try:
            if not entry.is_file(follow_symlinks=False):
                return False
            status = os.stat(path := entry.path)
        except OSError:
            return False
        if status.st_nlink > 1 or self._first_path(path, status) is not path:
            return False
        self.files[path] = _status(status)
        return True

    def _first_path(self, path: str, status: os.stat_result) -> str:
        # Some network file systems number every file 0.
        return self._seen[status.st_dev].setdefault(status.st_ino, path) if status.st_ino else path


@dataclass
class SourceListing:
    """`semblant.Listing`, for the files at or below `start` in `root`."""

    scan: Scan
    root: str
    start: str
    has_picture: bool = False
    first_paths: dict[int, str] = field(default_factory=dict)
    """Of the pictures, by inode."""

    def add(self, path: str, size: int, modified: int, tag: int = 0, inode: int = 0) -> None:
        if not {"", ".", ".."}.isdisjoint(path.split("/")):
            raise ValueError(f"it listed {path!r}, which is no plain path from the root")
        address, status = paths.join(self.root, path), (int(size), int(modified), int(tag))
        if not self.start or f"{path}/".startswith(f"{self.start}/"):
            self.scan.add_listed(address, path, status, is_named=path == self.start)
            self.has_picture |= (is_picture := address in self.scan.files)
            if is_picture and inode and self.first_paths.setdefault(inode, address) != address:
                self.scan.aliases[address] = self.first_paths[inode]
                del self.scan.files[address]
        elif path.lower().startswith(f"{stem_of(self.start)}.") or _suffix(path) == takeout.SUFFIX:
            self.scan.companions[address] = status

    def walk(self) -> None:
        if not is_absent(path := paths.join(self.root, self.start) if self.start else self.root):
            self.scan.add(path, self.start)


def list_source(
    source: Source, root: str, start: str, suffixes: frozenset[str]
) -> dict[str, Status]:
    """The pictures that `index` would take from a source, by their paths from its root."""
    scan = Scan(suffixes, Excludes(), None)
    source.list(root, start, SourceListing(scan, root, start))
    return {paths.below(path, root) or "": status for path, status in scan.files.items()}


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
                for entry in (entry for entry in listing if not is_ignored(entry.name)):
                    if not entry.is_dir():
                        if _suffix(entry.path) in suffixes:
                            return True
                    elif paths.below(real, os.path.realpath(entry.path)) is None:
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


def is_ignored(name: str) -> bool:
    """Whether a file or folder is hidden, or is one that systems leave among pictures."""
    return name[0] == "." or name in _SYSTEM_NAMES


def stem_of(path: str) -> str:
    """What a picture shares with its companions."""
    return path[: len(path) - len(_suffix(path))].lower()


def _status(status: os.stat_result) -> Status:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _suffix(path: str) -> str:
    suffix = path[path.rfind(".") :]
    return suffix.lower() if suffix[0] == "." and os.sep not in suffix and "/" not in suffix else ""
