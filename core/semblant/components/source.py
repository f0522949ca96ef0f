from typing import ClassVar, Protocol

from semblant.components.component import Component


class Listing(Protocol):
    """Takes what a source finds. It leaves out hidden and excluded files, and those of no decoder."""

    def add(self, path: str, size: int, modified: int, tag: int = 0, inode: int = 0) -> None:
        """A file, by its path from the root with forward slashes. `modified` is in nanoseconds.

        It is read again if its size, time or `tag` (a checksum below 2**63) changes. Links share `inode`.
        """

    def walk(self) -> None:
        """The ordinary files on this machine at the place that was asked for, following links."""


class Source(Component):
    """Lists pictures and gives their bytes. Write `claim`, `list` and `read`."""

    kind: ClassVar[str] = "source"
    is_remote: ClassVar[bool] = False
    """Whether it contacts another machine. If so, it is used only for roots that this user has named."""
    has_files: ClassVar[bool] = False
    """Whether its items are ordinary files, which Semblant may then open and watch for itself."""
    suffixes: ClassVar[tuple[str, ...]] = ()
    """Those of the files in ordinary folders whose parts it reads, with the file as their root."""

    def claim(self, address: str) -> tuple[str, str] | None:
        """What a user named, as a root and a path in it, or None if it is not ours.

        The root is stored, so it must be absolute and hold no secret. The path is one file's, or "".
        """
        raise NotImplementedError("a source defines claim")

    def list(self, root: str, path: str, listing: Listing) -> None:
        """Give `listing` at least the files at or below `path`.

        What is left out counts as deleted, so raise an error if the list may be incomplete.
        """
        raise NotImplementedError("a source defines list")

    def read(self, root: str, path: str) -> bytes:
        """It may be called by several threads at once, and in worker processes."""
        raise NotImplementedError("a source defines read")

    def name(self, root: str, path: str) -> str:
        """What to call a copy of what `read` gives."""
        return path.replace("\\", "/").rpartition("/")[2]
