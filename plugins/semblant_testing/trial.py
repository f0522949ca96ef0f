"""A component under check, with what it is tried on."""

import contextlib
import copy
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import semblant
from semblant import Collection, Component, Pixels, Reader, Registration, Registry
from semblant_testing import pictures

C = TypeVar("C", bound=Component)


@dataclass(frozen=True)
class Trial(Generic[C]):
    """What the checks of a kind are handed. The last four are the arguments of `check`."""

    component: C
    entry: Registration[C]
    """Where it is registered, or a stand-in if it is not."""
    registry: Registry
    extractor: str | None
    density: str | None
    files: Sequence[str | os.PathLike[str] | bytes]
    address: str | None

    @property
    def spec(self) -> str:
        """What names the component in a `collection`."""
        return str(self.entry.spec_of(self.component))

    @property
    def pictures(self) -> dict[str, Pixels]:
        """Ordinary scenes, then flat, tiny and colourless images, by what a message calls them."""
        return pictures.ordinary() | pictures.awkward()

    @property
    def file_contents(self) -> list[bytes]:
        return [file if isinstance(file, bytes) else Path(file).read_bytes() for file in self.files]

    @property
    def reader(self) -> Reader:
        with semblant.open(":memory:", registry=self.registry) as empty, empty.snapshot() as now:
            return now.reader

    @contextlib.contextmanager
    def collection(self, **options: Any) -> Iterator[Collection]:
        """A temporary, empty one. Its registry is a copy that has the component."""
        registry = copy.copy(self.registry)
        for name, catalogue in self.registry.catalogues().items():
            if catalogue.kind == self.entry.kind:
                setattr(registry, name, extended := copy.copy(catalogue))
                extended.entries = catalogue.entries | {(self.entry.name, None): self.entry}
        with (
            scratch_folder() as folder,
            semblant.open(folder / "store", create=True, registry=registry, **options) as opened,
        ):
            yield opened


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        yield Path(name)
