"""Core's hooks. None runs while images are scored."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import pluggy

if TYPE_CHECKING:
    import os

    import semblant
    from semblant import Registrar
    from semblant.utils.reports import Row

F = TypeVar("F", bound=Callable[..., Any])

hookimpl = pluggy.HookimplMarker("semblant")
hookspec = pluggy.HookspecMarker("semblant")


def kindspec(kind: str, *, checks: str | None = None) -> Callable[[F], F]:
    """Mark `register_NAME(NAME)` as the hook for a kind of component, kept in `registry.NAME`.

    `checks` is the "package.module:function" to which `semblant.testing.check` gives a `Trial`.
    """

    def mark(spec: F) -> F:
        vars(spec).update(kind=kind, checks=checks)
        return hookspec(spec)

    return mark


class Specifications(Protocol):
    """A plugin implements any of these, as functions that are marked `hookimpl`."""

    @hookspec
    def register_hooks(self, hooks: semblant.Hooks) -> None:
        """Declare hooks and kinds of component for other plugins. It runs before all other hooks."""

    @hookspec
    def register_methods(self, methods: semblant.Methods) -> None:
        """Add methods and properties to collections."""

    @kindspec("extractor")
    def register_extractors(self, extractors: Registrar) -> None:
        """Add ways to turn an image into feature samples."""

    @kindspec("density")
    def register_densities(self, densities: Registrar) -> None:
        """Add ways to turn samples into a model."""

    @kindspec("criterion")
    def register_criteria(self, criteria: Registrar) -> None:
        """Add distances from a query to stored models, each for one density family or for any."""

    @kindspec("first-stage")
    def register_first_stages(self, first_stages: Registrar) -> None:
        """Add ways to find a query's candidates without scanning every item."""

    @kindspec("fusion")
    def register_fusions(self, fusions: Registrar) -> None:
        """Add ways to make one distance of several views' distances."""

    @kindspec("feedback")
    def register_feedback(self, feedback: Registrar) -> None:
        """Add ways to make one distance of several examples' distances."""

    @kindspec("reranker")
    def register_rerankers(self, rerankers: Registrar) -> None:
        """Add ways to give new distances to a query's closest items."""

    @kindspec("promoter")
    def register_promoters(self, promoters: Registrar) -> None:
        """Add ways to put some items ahead of a query's closest."""

    @hookspec
    def register_defaults(self, defaults: semblant.Defaults) -> None:
        """Change what `index` and a search do when their options do not say."""

    @kindspec("source")
    def register_sources(self, sources: Registrar) -> None:
        """Add places that pictures are listed in and read from."""

    @kindspec("annotator")
    def register_annotators(self, annotators: Registrar) -> None:
        """Add ways to give every picture some fields."""

    @kindspec("store")
    def register_stores(self, stores: Registrar) -> None:
        """Add places to keep a collection."""

    @kindspec("decoder")
    def register_decoders(self, decoders: Registrar) -> None:
        """Add image file formats."""

    @hookspec
    def register_commands(self, commands: semblant.Commands) -> None:
        """Add commands to the command line."""

    @hookspec
    def read_text_file(self, path: os.PathLike[str] | str) -> str:
        """The text of a user's file, whatever its encoding."""

    @hookspec
    def revise_example(
        self, snapshot: semblant.CollectionSnapshot, example: semblant.Example
    ) -> semblant.Example:
        """An image that a user gave as a query, or a better picture to stand for it."""

    @hookspec
    def revise_pipeline(
        self,
        snapshot: semblant.CollectionSnapshot,
        queries: Sequence[semblant.SearchQuery],
        options: semblant.SearchOptions,
        pipeline: semblant.Pipeline,
    ) -> semblant.Pipeline:
        """The pipeline that was planned from a search's options, or a better one for these queries."""

    @hookspec
    def missing_views(self, snapshot: semblant.CollectionSnapshot) -> list[str]:
        """The specs of views that `index` is to add unasked. It is called in a write."""

    @hookspec
    def switched_annotators(
        self, snapshot: semblant.CollectionSnapshot, given: Mapping[str, bool]
    ) -> Mapping[str, str | None]:
        """`index` has set these switches. By name, each annotator's new spec, or None to forget it."""

    @hookspec
    def group_hits(
        self,
        snapshot: semblant.CollectionSnapshot,
        result: semblant.SearchResult,
        k: int,
        again: Callable[[int], semblant.SearchResult],
    ) -> semblant.SearchResult:
        """Keep one of the items that belong together. `again` searches for so many, to fill `k`."""

    @hookspec
    def locate_hits(
        self,
        snapshot: semblant.CollectionSnapshot,
        pipeline: semblant.Pipeline,
        query: semblant.SearchQuery,
        result: semblant.SearchResult,
        items: Sequence[semblant.Item],
    ) -> dict[int, semblant.Box | None]:
        """By item number, where the query lies in each hit, in pixels."""

    @hookspec
    def explain_hits(
        self, metric: semblant.Metric, query: semblant.SearchQuery, items: Sequence[semblant.Item]
    ) -> dict[int, dict[str, semblant.Share]]:
        """By item number and view, each view's share in each hit."""

    @hookspec
    def item_priors(
        self,
        snapshot: semblant.CollectionSnapshot,
        priors: semblant.Priors,
        labels: semblant.Labels | None,
    ) -> Callable[[semblant.Array], semblant.Array]:
        """A function from item numbers to -log prior."""

    @hookspec
    def add_roots(
        self, snapshot: semblant.CollectionSnapshot, paths: Sequence[str], exclude: Sequence[str]
    ) -> list[tuple[int, str]]:
        """Record what `index` was given. Give the places to scan: a folder's key and a path in it."""

    @hookspec
    def scan_files(
        self, snapshot: semblant.CollectionSnapshot, places: Sequence[tuple[int, str]], rehash: bool
    ) -> semblant.FileChanges:
        """Compare the files at those places with the items."""

    @hookspec
    def remove_exclusions(
        self, snapshot: semblant.CollectionSnapshot, exclude: Sequence[str]
    ) -> None:
        """Forget exclusions that `add_roots` recorded."""

    @hookspec
    def list_images(self, path: str, suffixes: frozenset[str]) -> list[str]:
        """The image files in a folder that is given as a query."""

    @hookspec
    def local_workers(self, processes: int | None) -> semblant.ExtractAll:
        """A function that runs a `FeatureExtraction` in so many processes, or in one for each core."""

    @hookspec
    def open_scheduler(
        self, address: str, registry: semblant.Registry
    ) -> AbstractContextManager[semblant.ExtractAll]:
        """Connect to a scheduler, for a function that runs a `FeatureExtraction` on its workers."""

    @hookspec
    def learned_view(
        self,
        snapshot: semblant.CollectionSnapshot,
        stored: semblant.StoredView,
        sources: Sequence[semblant.View],
    ) -> semblant.View:
        """A view that can `derive` its rows from its sources', by the state that is stored."""

    @hookspec
    def fingerprint_preview(self, preview: bytes) -> bytes:
        """What is stored in a preview's place, for `is_edit`. No picture can be made from it."""

    @hookspec
    def is_edit(
        self, preview: bytes, old_preview: bytes | None, old_fingerprint: bytes | None
    ) -> bool | None:
        """Whether a file's new content shows the same picture as its old. None if it cannot be told."""

    @hookspec
    def items_changed(
        self, snapshot: semblant.CollectionSnapshot, events: Sequence[semblant.ItemEvent]
    ) -> None:
        """Items were added, edited, moved or removed. What it writes is committed with them."""

    @hookspec
    def before_commit(self, snapshot: semblant.CollectionSnapshot) -> None:
        """The last step of every write, in which an index of a field can follow that field."""

    @hookspec
    def update_indexes(self, snapshot: semblant.CollectionSnapshot) -> None:
        """After a write that changes the items or views: bring the search cache up to date."""

    @hookspec
    def index_wanted(
        self,
        snapshot: semblant.CollectionSnapshot,
        first_stage: str | None,
        scorers: Sequence[semblant.Scorer],
    ) -> None:
        """A search has scanned, as it found no index."""

    @hookspec
    def find_faults(self, snapshot: semblant.CollectionSnapshot) -> Iterable[semblant.Fault]:
        """Add lines to `check`."""

    @hookspec
    def describe_collection(
        self, snapshot: semblant.CollectionSnapshot
    ) -> Mapping[str, Iterable[Row]]:
        """Add tables to `info`, by name."""
