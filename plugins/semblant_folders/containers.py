"""Files that hold several pictures, such as videos and documents. Each of those parts is an item."""

import os
from collections.abc import Iterator
from typing import ClassVar

from semblant import CollectionSnapshot, ImageError, Source, require_extra
from semblant.utils import parts
from semblant.utils.extras import has_extra


class Container(Source):
    """Reads the parts of such files. Set `suffixes` and `switch`, and write `parts` and `part`."""

    switch: ClassVar[str]
    """The name of the `Switch` of `index` that has its files taken apart."""
    needs_extra: ClassVar[str | None] = None
    part_suffix: ClassVar[str]
    """That of the image format in which it gives a part."""
    likeness: ClassVar[float] = 0.9
    """How closely a part's detail must correlate with an old one's, to be an edit of that one."""

    def holds_parts(self, file: str) -> bool:
        """Whether a file with one of its suffixes is one to take apart. It raises no error."""
        return True

    def parts(self, file: str) -> Iterator[tuple[str, bytes | None]]:
        """Each part's fragment, such as "page=3", with its bytes if `part` would cost more.

        If some cannot be listed, it gives those that can and then raises ImageError.
        """
        raise NotImplementedError("a container defines parts")

    def part(self, file: str, place: dict[str, float]) -> bytes:
        """The bytes of an image file, for a fragment's numbers. Several threads may call it."""
        raise NotImplementedError("a container defines part")

    def claim(self, address: str) -> None:
        return None  # Its files are found in folders.

    def read(self, root: str, path: str) -> bytes:
        """With no `path`, the first part, which stands for the file as a query."""
        if self.needs_extra:
            require_extra(self.needs_extra)
        for fragment, data in [(path, None)] if path else self.parts(root):
            return data or self.part(root, parts.place(f"#{fragment}"))
        raise ImageError("it has no picture; give another file")

    def name(self, root: str, path: str) -> str:
        return f"{os.path.basename(root)} {path}{self.part_suffix}"

    @property
    def is_installed(self) -> bool:
        return self.needs_extra is None or has_extra(self.needs_extra)


def containers(snapshot: CollectionSnapshot) -> dict[str, Container]:
    """By suffix."""
    sources = map(snapshot.registry.sources.build, snapshot.registry.sources.names())
    return {suffix: s for s in sources if isinstance(s, Container) for suffix in s.suffixes}


def indexed_suffixes(snapshot: CollectionSnapshot) -> frozenset[str]:
    """Those of the files that `index` picks up in a folder."""
    on = snapshot.manifest.switches
    own = (
        suffix for suffix, c in containers(snapshot).items() if c.switch in on and c.is_installed
    )
    return snapshot.reader.suffixes.union(own)
