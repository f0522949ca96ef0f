"""Folders, archives and URLs as sources of pictures, and what their files say of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import lazy_loader

import semblant
from semblant import Methods, Registrar, hookimpl

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


@hookimpl
def register_sources(sources: Registrar) -> None:
    sources.add("folder", f"{__name__}.sources.folder:Folder")
    sources.add("archive", f"{__name__}.sources.archive:Archive")
    sources.add("url", f"{__name__}.sources.url:Url")


@hookimpl
def register_annotators(annotators: Registrar) -> None:
    annotators.add("metadata", f"{__name__}.metadata:Metadata")


@hookimpl
def register_methods(methods: Methods) -> None:
    methods.add("watch", f"{__name__}.watching:watch")


@hookimpl
def add_roots(
    snapshot: semblant.CollectionSnapshot, paths: Sequence[str], exclude: Sequence[str]
) -> list[tuple[int, str]]:
    from semblant_folders import roots

    return [*roots.add(snapshot, paths, exclude)]


@hookimpl
def scan_files(
    snapshot: semblant.CollectionSnapshot, places: Sequence[tuple[int, str]], rehash: bool
) -> semblant.FileChanges:
    from semblant_folders.comparison import Comparison

    return Comparison(snapshot, places).changes(rehash=rehash)


@hookimpl
def remove_exclusions(snapshot: semblant.CollectionSnapshot, exclude: Sequence[str]) -> None:
    from semblant_folders import roots

    roots.remove_exclusions(snapshot, exclude)


@hookimpl
def list_images(path: str, suffixes: frozenset[str]) -> list[str]:
    from semblant_folders.scan import images_in

    return images_in(path, suffixes)


@hookimpl
def group_hits(
    snapshot: semblant.CollectionSnapshot,
    result: semblant.SearchResult,
    k: int,
    again: Callable[[int], semblant.SearchResult],
) -> semblant.SearchResult:
    from semblant_folders.grouping import grouped

    return grouped(snapshot, result, k, again)


@hookimpl
def describe_collection(snapshot: semblant.CollectionSnapshot) -> dict[str, list[dict[str, str]]]:
    rows = [{"remembered option": f"--{name}"} for name in snapshot.manifest.switches]
    return {"switches": rows} if rows else {}
