"""From a user's options to a pipeline. Below here, nothing knows what kind of search it serves."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from semblant.base.arguments import check_text, texts_of
from semblant.base.errors import InputError, PluginError, SpecError
from semblant.components.criterion import Criterion
from semblant.index import approximate
from semblant.index.examples import SearchQuery
from semblant.index.protocol import WeightedView
from semblant.plugins import settings
from semblant.plugins.catalogue import Catalogue
from semblant.plugins.registry import Registry
from semblant.plugins.specs import Spec, parse
from semblant.search.options import SearchOptions, is_for_part, rerankers_of
from semblant.search.pipeline import Pipeline
from semblant.storage.manifest import StoredView
from semblant.storage.snapshot import Snapshot
from semblant.views import selection
from semblant.views.view import DEFAULT_VIEWS, View

# A search that chooses any of these gets just what it chose.
_CHOICES = ("views", "criterion", "weights", "fusion", "feedback", "rerankers", "priors")


def views_for(
    snapshot: Snapshot,
    registry: Registry,
    specs: Sequence[str],
    *,
    part: bool = False,
    fits: Callable[[View], bool] | None = None,
) -> list[StoredView]:
    """The views that `specs` name, or else those of the default ones that `fits` chooses."""
    if not snapshot.manifest.count:
        raise InputError("the collection is empty; fill it with `semblant index FOLDER`")
    if not specs:
        return selection.default(snapshot, registry, part=part, fits=fits)
    found = [selection.require(spec, snapshot.manifest, registry) for spec in specs]
    return list({view.key: view for view in found}.values())


class Planner:
    def __init__(
        self,
        snapshot: Snapshot,
        registry: Registry,
        options: SearchOptions,
        queries: Sequence[SearchQuery] = (),
    ) -> None:
        self._snapshot, self._registry, self._options = snapshot, registry, options
        self._queries, self._like = queries, [e for query in queries for e in query.like]
        self._part = is_for_part(options) or any(example.is_part for example in self._like)
        kind = "part" if self._part else "whole"
        if kind not in registry.defaults.recipes:
            raise PluginError("no plugin says what a search does by default; reinstall Semblant")
        self._recipe = registry.defaults.recipes[kind]
        self.caveats: list[str] = []
        """What `plan` has left out, that the user would expect."""

    def plan(self) -> Pipeline:
        registry, options = self._registry, self._options
        given = rerankers_of(options)
        added = {self._stored(v).name: spec for spec in given if (v := self._view_of(spec))}
        views = self._views([*added])
        stages = self._stages(views, added)
        views = [replace(view, first_stage=view.view not in stages) for view in views]
        others = [spec for spec in given if spec not in stages.values()]
        rerankers = [*stages.values(), *others, *self._default_rerankers(views)]
        fusion = self._fusion(views, rerankers)
        has_scale = self._has_scale(fusion)
        return Pipeline(
            tuple(views),
            fusion and _in_full(registry.fusions, fusion, has_scale),
            _in_full(registry.feedback, self._feedback(has_scale), has_scale),
            tuple(_in_full(registry.rerankers, spec, has_scale) for spec in rerankers),
            options.get("exact", False),
            self._locator(views) if options.get("locate") else None,
            self.tracing() if self._is_traced() else None,
        )

    def tracing(self) -> Pipeline:
        """The pipeline that finds a picture's sources."""
        registry, recipe = self._registry, self._registry.defaults.recipes.get("trace")
        if recipe is None:
            raise PluginError("no plugin says what a trace does; reinstall Semblant")
        if (stored := self._source_view()) is None:
            spec = next(v for v in DEFAULT_VIEWS if View.parse(v, registry).density.finds_sources)
            raise InputError(
                f"the collection has no view to trace by; add one with `semblant index --view {spec}`"
            )
        return Pipeline(
            (self._weighted(stored, None, 1),),
            None,
            _in_full(registry.feedback, recipe.feedback[0], has_scale=False),
            tuple(_in_full(registry.rerankers, spec, has_scale=False) for spec in recipe.rerankers),
        )

    def fallback(self) -> Pipeline | None:
        """This search, followed by the stages that place its best hits, if the other views allow."""
        specs, manifest = self._registry.defaults.recipes["trace"].fallback, self._snapshot.manifest
        pipeline = self.plan()
        if not specs or any(
            (stored := self._stored(view.view)) == self._source_view()
            or stored not in manifest.views_from_pixels
            for view in pipeline.views
        ):
            return None
        added = (_in_full(self._registry.rerankers, spec, has_scale=False) for spec in specs)
        return replace(pipeline, rerankers=(*pipeline.rerankers, *added))

    def _is_traced(self) -> bool:
        options, asked = self._options, self._options.get("trace")
        is_traceable = not self._like or any(q.like and q.is_traceable for q in self._queries)
        if asked and not is_traceable:
            raise InputError(
                "only a query of one outside picture, or of a region, is traced; leave out --trace"
            )
        if asked is not None:
            return asked
        is_default = options.get("rerank") is not False and not any(
            options.get(name) not in (None, (), [], {}) for name in _CHOICES
        )
        can_trace = "trace" in self._registry.defaults.recipes
        if not (is_default and is_traceable and can_trace and (source := self._source_view())):
            return False
        # The votes take time in step with the collection, which nothing else in the search does.
        if source.count >= approximate.VERY_LARGE and self._like:
            self.caveats.append(
                "a collection this large is not traced unasked, so a picture's source may not come "
                "first; give --trace, or --no-trace"
            )
        return source.count < approximate.VERY_LARGE

    def _source_view(self) -> StoredView | None:
        snapshot, registry = self._snapshot, self._registry
        views = ((v, selection.build(snapshot, v, registry)) for v in self._extracted().values())
        return next((stored for stored, view in views if view.density.finds_sources), None)

    def _extracted(self) -> dict[str, StoredView]:
        """By name, the views from pixels that hold items and whose plugins are there."""
        snapshot = self._snapshot
        filled = [v for v in snapshot.manifest.visible_views if v.count and v.origin == "extracted"]
        return {v.name: v for v in filled if not selection.problem(snapshot, v, self._registry)}

    def _views(self, added: Sequence[str]) -> list[WeightedView]:
        """Those that are named or else the default ones, and those that re-rankers add."""
        asked, own = self._options.get("criterion"), {}
        if isinstance(asked, Mapping):
            asked, own = None, self._by_view(asked, "criteria")
        for criterion in (asked, *own.values()):
            check_text(criterion, "the criterion")
        if asked is None and self._options.get("priors") is not None:
            asked = self._registry.defaults.prior_criterion
        weights = self._by_view(self._options.get("weights") or {}, "weights")
        specs = texts_of(self._options.get("views"), "views")
        chosen = views_for(
            self._snapshot, self._registry, specs, part=self._part, fits=self._fits(asked)
        )
        views = {stored.name: stored for stored in (*chosen, *map(self._stored, added))}
        if unused := sorted({*own, *weights} - views.keys()):
            raise InputError(f"this search does not use {unused[0]}; add it with --view")
        return [self._weighted(v, own.get(n, asked), weights.get(n)) for n, v in views.items()]

    def _fits(self, criterion: str | None) -> Callable[[View], bool] | None:
        """Which of the default views can take these queries, or have the likelihood that is asked."""
        if any(example.features is not None for example in self._like):
            return lambda view: view.extractor is None
        if self._like and all(example.text is not None for example in self._like):
            return lambda view: view.reads_text
        entries = self._registry.criteria.named(parse(criterion).name) if criterion else []
        if criterion and any(entry.load().is_likelihood for entry in entries):
            return lambda view: view.takes(criterion, self._registry)
        return None

    def _weighted(self, stored: StoredView, criterion: str | None, weight: Any) -> WeightedView:
        view = selection.build(self._snapshot, stored, self._registry)
        if weight is None:
            weight = (not self._part and stored.weight) or view.weight(part=self._part)
        elif not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
            raise InputError(f"the weight of {stored.name} is {weight!r}; give a number above 0")
        criterion = criterion or view.default_criterion(part=self._part)
        return WeightedView(stored.name, criterion, float(weight))

    def _stages(self, views: Sequence[WeightedView], given: Mapping[str, str]) -> dict[str, str]:
        """By view, in order, the re-rankers that fuse in the views which the first stage leaves out."""
        stages = dict(given)
        for view in views:
            criterion = self._criterion(view)
            verifier = self._recipe.verifier if criterion.certain is not None else None
            # Even an exact search verifies only its best.
            if criterion.shortlist and (verifier or not self._options.get("exact")):
                values = {"view": view.view, "depth": criterion.shortlist}
                spec = Spec(verifier or self._recipe.rescorer, settings=values)  # type: ignore[arg-type]
                stages.setdefault(view.view, str(spec))
        order = sorted(stages, key=lambda view: -self._registry.rerankers.build(stages[view]).depth)
        if len(order) == len(views):  # One view has to see every item.
            if not (unasked := [view for view in order if view not in given]):
                raise InputError("every view is left to a re-ranker; add another with --view")
            order.remove(unasked[0])
        return {view: stages[view] for view in order}

    def _default_rerankers(self, views: Sequence[WeightedView]) -> Sequence[str]:
        options = self._options
        if (rerank := options.get("rerank")) is not None and options.get("rerankers") is not None:
            raise InputError("the re-rankers are named, so leave out --rerank and --no-rerank")
        if rerank and not self._recipe.rerankers:
            raise InputError("a search for a part is not re-ranked; leave out --rerank")
        if rerank is None and options.get("rerankers") is None and options.get("priors") is None:
            # They compare all the candidates with each other, which a slow criterion cannot.
            is_slow = any(view.first_stage and self._criterion(view).shortlist for view in views)
            if len(views) == 1 or (is_slow and not options.get("exact")):
                return ()
            registry, specs = self._registry, self._recipe.rerankers
            has_scale = self._has_scale(self._fusion(views, specs))
            return [
                spec
                for spec in specs
                if has_scale or not registry.rerankers.build(spec).needs_scale
            ]
        return self._recipe.rerankers if rerank else ()

    def _fusion(self, views: Sequence[WeightedView], rerankers: Sequence[str]) -> str | None:
        """None if one view's own distances will do."""
        check_text(fusion := self._options.get("fusion"), "the fusion")
        check_text(feedback := self._options.get("feedback"), "the feedback rule")
        needs_scale = feedback is not None and self._registry.feedback.build(feedback).needs_scale
        is_mixed = any(
            query.unlike or (query.like[1:] and any(example.text for example in query.like))
            for query in self._queries
        )
        is_needed = len(views) > 1 or rerankers or needs_scale or is_mixed
        return fusion if fusion is not None else self._recipe.fusion if is_needed else None

    def _has_scale(self, fusion: str | None) -> bool:
        return fusion is not None and self._registry.fusions.build(fusion).far is not None

    def _feedback(self, has_scale: bool) -> str:
        if (given := self._options.get("feedback")) is not None:
            return given
        rules, build = self._recipe.feedback, self._registry.feedback.build
        return next((spec for spec in rules if has_scale or not build(spec).needs_scale), rules[0])

    def _locator(self, views: Sequence[WeightedView]) -> WeightedView:
        """The search's own last view that can locate, or else another of the collection's."""
        registry, usable = self._registry, self._extracted()
        own = [view for view in reversed(views) if view.view in usable]
        for view in (*own, *(self._weighted(stored, None, 1) for stored in usable.values())):
            if self._criterion(view).can_locate:
                return view
        if (spec := registry.defaults.locator) is None:
            raise InputError("no view of the collection can locate a part; leave out --locate")
        return WeightedView(spec, View.parse(spec, registry).default_criterion(part=True))

    def _by_view(self, given: object, what: str) -> dict[str, Any]:
        if not isinstance(given, Mapping):
            raise InputError(f"the {what} are {given!r:.60}; give a mapping from views to {what}")
        found = {self._stored(view).name: value for view, value in given.items()}
        if len(found) < len(given):
            raise InputError(f"one view is given two {what}; keep one")
        return found

    def _view_of(self, reranker: str) -> str:
        return self._registry.rerankers.build(reranker).view

    def _stored(self, view: str) -> StoredView:
        return selection.require(view, self._snapshot.manifest, self._registry)

    def _criterion(self, view: WeightedView) -> Criterion:
        built = selection.build(self._snapshot, self._stored(view.view), self._registry)
        return built.criterion(view.criterion, self._registry)


def _in_full(catalogue: Catalogue[Any], spec: str, has_scale: bool) -> str:
    component = catalogue.build(spec)
    if getattr(component, "needs_scale", False) and not has_scale:
        raise SpecError(
            f"{spec} needs distances on the common scale, which this search's fusion does not give; "
            "leave it out, or choose another with --fusion"
        )
    return settings.in_full(spec, component)
