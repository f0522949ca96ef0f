"""The files of a set that is being imported, and the problems that are found in them."""

import contextlib
import csv
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath

from semblant import InputError
from semblant.utils.names import on_disk
from semblant.utils.reports import Row
from semblant_folders import is_ignored
from semblant_tables import split_in

# What parsing raises on a file of another shape than its format's.
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, SyntaxError, TypeError)


class SetFiles:
    """`path` is a set's folder, or one annotation file. `images` is where its pictures are."""

    def __init__(
        self,
        path: Path,
        images: Path | None,
        suffixes: frozenset[str],
        store: Callable[[], Path | None],
    ) -> None:
        self.path, self.images, self.store = path, images, store
        self.root = path if path.is_dir() else path.parent
        if self.root.name.lower() in ("annotations", "labels") and not images:
            self.root = self.root.parent
        self._files, self._suffixes = [*_walk(self.root)], suffixes
        self.pictures = self.below(images) if images else [*filter(self.is_picture, self._files)]
        self.by_stem: defaultdict[str, list[Path]] = defaultdict(list)
        for picture in self.pictures:
            self.by_stem[picture.stem].append(picture)
        self.problems: list[Row] = []
        self.extracted_to: Path | None = None

    def is_picture(self, file: PurePath) -> bool:
        return file.suffix.lower() in self._suffixes

    def below(self, folder: Path) -> list[Path]:
        """The pictures in a folder, which may lie outside the set's."""
        return [file for file in _walk(folder) if self.is_picture(file)]

    def named(self, *suffixes: str) -> list[Path]:
        """The files with these suffixes that were asked for."""
        return [file for file in self.all(*suffixes) if file.is_relative_to(self.path)]

    def all(self, *suffixes: str) -> list[Path]:
        return [file for file in self._files if file.suffix.lower() in suffixes]

    def split_of(self, path: Path) -> str | None:
        """The word for a split in the innermost name that has one, up to that of the set's folder."""
        top = next((t for t in (self.root, self.images) if t and path.is_relative_to(t)), path)
        names, word = path.relative_to(top).parts, split_in(top.name)
        is_own = top.name.rstrip("0123456789") == word  # And not "test data".
        return next(filter(None, map(split_in, names[::-1])), word if is_own else None)

    def report(self, problem: str, file: object, detail: str = "") -> None:
        name = str(file).removeprefix(f"{self.root}{os.sep}")
        self.problems.append({"problem": problem, "file": name, "detail": detail})

    @contextlib.contextmanager
    def parsing(self, file: Path, *, needed: bool = True) -> Iterator[None]:
        """A fault in a file ends the import if it is `needed`, and is otherwise reported."""
        try:
            yield
        except (*_MALFORMED, OSError, ValueError, csv.Error) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
            cause = " ".join(cause.split())[:200]
            if needed:
                raise InputError(f"cannot read {file} ({cause}); mend it") from error
            self.report("unreadable annotation", file, cause)


def read_limited(file: Path, megabytes: int) -> bytes:
    if file.stat().st_size > megabytes * 10**6:
        raise ValueError(f"it is over the limit of {megabytes} MB")
    return file.read_bytes()


def lines_of(file: Path) -> list[str]:
    """Those that are not blank."""
    return [text for line in file.read_text("utf-8-sig").split("\n") if (text := line.strip())]


def resolved(folder: Path, name: str) -> Path:
    """A path in an annotation file, which may have been written on Windows or macOS."""
    return Path(on_disk(os.path.normpath(folder / name.replace("\\", "/"))))


def shared_start(*paths: Sequence[str]) -> int:
    """How many of their first names the paths have in common."""
    return len(os.path.commonprefix([*map(list, paths)]))  # noqa: RUF071


def _walk(top: Path) -> Iterator[Path]:
    """Unlike the scan of `index`, it gives every name of a file, as each may be annotated."""
    for folder, below, names in os.walk(top, followlinks=True):
        here = Path(folder)
        if here != top and here.is_symlink() and any(map(here.samefile, here.parents)):
            below.clear()
            continue
        below[:] = sorted(name for name in below if not is_ignored(name))
        yield from (here / name for name in sorted(names) if not is_ignored(name))
