"""Addresses of files: paths on this machine, paths that go on inside an archive, and URLs."""

import os
import re
from collections.abc import Iterator

from semblant.utils.names import on_disk

_SCHEME = re.compile(r"[a-z][\w+.:-]+://", re.IGNORECASE)


def below(path: str, folder: str) -> str | None:
    """`path` relative to `folder`, with forward slashes; "" for itself; None if it lies outside."""
    if path == folder:
        return ""
    prefix = join(folder, "")
    return path[len(prefix) :].replace(os.sep, "/") if path.startswith(prefix) else None


def join(folder: str, relative: str) -> str:
    if is_url(folder):
        return f"{folder}/{relative}"
    return os.path.join(folder, relative.replace("/", os.sep))


def is_url(address: str) -> bool:
    return "://" in address and bool(_SCHEME.match(address))


def with_parents(path: str) -> Iterator[str]:
    """`path`, then each folder above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def spellings(path: str | os.PathLike[str]) -> list[str]:
    """The absolute paths that a file may be known by: as given, then with its links resolved."""
    if is_url(path := on_disk(path)):
        return [path.rstrip("/")]
    given = os.path.abspath(path)
    parent, name = os.path.split(given)
    in_real_folder = os.path.join(os.path.realpath(parent), name)
    return list(dict.fromkeys([given, in_real_folder, os.path.realpath(path)]))
