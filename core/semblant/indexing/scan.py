"""Finding the image files in folders, at the cost of one `stat` each."""

import fnmatch
import os
import re
import stat
import unicodedata
from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from semblant.errors import InputError
from semblant.indexing.report import Failure

# Thumbnails, resource forks and waste bins that systems leave among pictures. Names that start
# with a dot are passed over too.
_SYSTEM_FOLDERS = {"@eaDir", "__MACOSX", "$RECYCLE.BIN", "#recycle", "System Volume Information"}


class File(NamedTuple):
    size: int
    modified: int


class Excludes:
    """Globs for a file's name, any of its folders' names, or its path in the indexed folder."""

    def __init__(self, globs: Sequence[str]) -> None:
        patterns = [fnmatch.translate(_plain(glob).removeprefix("./").strip("/")) for glob in globs]
        self._pattern = re.compile("|".join(patterns)) if globs else None

    def __bool__(self) -> bool:
        return self._pattern is not None

    def match(self, relative: str) -> bool:
        if self._pattern is None:
            return False
        names = _plain(relative).split("/")
        runs = ("/".join(names[a:b]) for b in range(1, len(names) + 1) for a in range(b))
        return any(map(self._pattern.match, runs))


class Scan:
    """The files found so far, by absolute path. A file that has several paths is found once."""

    def __init__(self, suffixes: frozenset[str], excludes: Excludes, store: str | None) -> None:
        self.files: dict[str, File] = {}
        self.aliases: dict[str, str] = {}
        """For each further path of a file, the path that it was found by first."""
        self.skipped: Counter[str] = Counter()
        self.unreadable: list[Failure] = []
        self._suffixes = suffixes
        self._excludes = excludes
        self._store = store
        self._seen: dict[tuple[int, int], str] = {}
        self._links: deque[tuple[str, str]] = deque()

    def add(self, path: str, relative: str) -> None:
        """Take in a folder's images, or one file, whatever its suffix."""
        self._visit(path, relative, named=True)

    def follow_links(self) -> None:
        """Links come last, so that a file is known by its own path if that was found too."""
        while self._links:
            self._visit(*self._links.popleft())

    def _visit(self, path: str, relative: str, *, named: bool = False) -> None:
        if path == self._store or (self._excludes and relative and self._excludes.match(relative)):
            return
        try:
            status = os.stat(path)
            if stat.S_ISDIR(status.st_mode):
                if self._first_path(path, status) is path:
                    self._list(path, relative)
            elif not named and (suffix := _suffix(path)) not in self._suffixes:
                self.skipped[suffix] += 1
            elif not stat.S_ISREG(status.st_mode):
                raise OSError(0, "not a regular file")
            elif (first := self._first_path(path, status)) is path:
                self.files[path] = File(status.st_size, status.st_mtime_ns)
            elif first != path:
                self.aliases[path] = first
        except OSError as error:
            cause = "the link leads nowhere" if os.path.islink(path) else error.strerror
            self.unreadable.append(
                Failure(path, f"{cause}; mend it, or leave it out with --exclude")
            )

    def _list(self, folder: str, relative: str) -> None:
        with os.scandir(folder) as listing:
            entries = sorted((entry.name, entry.path, entry.is_symlink()) for entry in listing)
        prefix = f"{relative}/" if relative else ""
        for name, path, is_link in entries:
            if is_passed_over(name):
                continue
            if is_link:
                self._links.append((path, prefix + name))
            else:
                self._visit(path, prefix + name)

    def _first_path(self, path: str, status: os.stat_result) -> str:
        # Some network file systems number every file 0.
        return (
            self._seen.setdefault((status.st_dev, status.st_ino), path) if status.st_ino else path
        )


def images_in(path: str, suffixes: frozenset[str], *, required: bool = True) -> list[str]:
    """The image files in a folder, or the file itself."""
    scan = Scan(suffixes, Excludes(()), None)
    scan.add(path, "")
    scan.follow_links()
    if not scan.files and required:
        raise InputError(f"there is no image at {path}; name an image file, or a folder of them")
    return sorted(scan.files)


def is_passed_over(name: str) -> bool:
    return name[0] == "." or name in _SYSTEM_FOLDERS


def _suffix(path: str) -> str:
    suffix = path[path.rfind(".") :]
    return suffix.lower() if suffix[0] == "." and os.sep not in suffix else ""


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text)
