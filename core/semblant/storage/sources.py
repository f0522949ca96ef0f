"""The source of each indexed root, and which remote ones this user has allowed."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from semblant.components.source import Listing, Source
from semblant.plugins.registry import Registry
from semblant.utils.digests import digest_of
from semblant.utils.errors import ImageError, InputError, PluginError, SemblantError, blame
from semblant.utils.paths import is_url


@dataclass(frozen=True)
class Member:
    """A file, or a part of one, that only its source can read. It can be sent to a worker."""

    source: Source
    root: str
    path: str
    digest: bytes | None = None
    """What its content must be, if it is an item's."""

    @property
    def name(self) -> str:
        return self.source.name(self.root, self.path)

    def read(self) -> bytes:
        with _reported(self.source):
            data = bytes(memoryview(self.source.read(self.root, self.path)))
        if self.digest is not None and self.digest != digest_of(data):
            raise ImageError("it has changed since it was indexed; run `semblant index`")
        return data


class Sources:
    def __init__(self, registry: Registry) -> None:
        self._catalogue = registry.sources
        self._named: set[str] = set()

    def claim(self, address: str) -> tuple[str | None, str, str] | None:
        """The source's name, or None for files on disk; the root; the path. A plugin is asked first."""
        for name, source in self._all():
            with blame(source):
                if found := source.claim(address):
                    root, path = found
                    return None if source.has_files else name, root, path
        return None

    def of(self, name: str | None, root: str) -> Source:
        """A store is not trusted to say which machines to contact."""
        if name is None:
            if (found := next((s for _, s in self._all() if s.has_files), None)) is None:
                raise PluginError("no plugin reads folders; reinstall Semblant")
            return found
        source = self._catalogue.build(name)
        if source.is_remote and not (root in self._named or _mark(root).exists()):
            raise InputError(f"you have not named it yet; to allow it, run `semblant index {root}`")
        return source

    def part(self, file: str, fragment: str = "") -> Member | None:
        """A part of a file that holds several pictures, if a plugin reads such files."""
        found = (s for _, s in self._all() if file.lower().endswith(s.suffixes))
        return next((Member(source, file, fragment) for source in found), None)

    def list(self, name: str | None, root: str, path: str, listing: Listing) -> None:
        with _reported(source := self.of(name, root)):
            source.list(root, path, listing)

    def allow(self, root: str) -> None:
        """For this process at least, as a service may have nowhere to write."""
        self._named.add(root)
        if is_url(root):
            with contextlib.suppress(OSError):
                _mark(root).parent.mkdir(parents=True, exist_ok=True)
                _mark(root).touch()

    def _all(self) -> Iterator[tuple[str, Source]]:
        for entry in reversed([*self._catalogue]):
            yield entry.name, self._catalogue.build(entry.name)


@contextlib.contextmanager
def _reported(source: Source) -> Iterator[None]:
    """Libraries for networks and archives raise every kind of error. Each becomes an ImageError."""
    try:
        yield
    except SemblantError as error:
        raise ImageError(str(error)) from error
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        remedy = "the connection and your login" if source.is_remote else "that it is whole"
        raise ImageError(f"cannot be read ({cause}); check {remedy}") from error


def _mark(root: str) -> Path:
    import platformdirs

    return platformdirs.user_state_path("semblant") / "urls" / digest_of(root).hex()
