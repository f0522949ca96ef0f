"""From a user's options to a pipeline. The executor needs nothing else."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

from semblant.components.criterion import Criterion
from semblant.components.stages import Promoter, first_stages
from semblant.plugins import settings
from semblant.plugins.catalogue import Catalogue
from semblant.plugins.specs import Spec, parse
from semblant.scoring.examples import SearchQuery
from semblant.search.options import (
    SETTINGS,
    STAGES,
    SearchOptions,
    is_for_part,
    pipeline_of,
    rerankers_of,
    stated,
)
from semblant.search.pipeline import Pipeline, WeightedView
from semblant.storage.manifest import StoredView
from semblant.utils.arguments import check_text, listed, texts_of
from semblant.utils.errors import InputError, PluginError, SpecError
from semblant.views.view import View

if TYPE_CHECKING:
    from semblant.search.snapshot import CollectionSnapshot


class SearchPlanner:
    def __init__(
        self,
        snapshot: CollectionSnapshot,
        options: SearchOptions,
        queries: Sequence[SearchQuery] = (),
    ) -> None:
        self._snapshot, self._registry = snapshot, snapshot.registry
        self._options, self._queries, self._stored = options, queries, snapshot.stored_view
        self._like = [example for query in queries for example in query.like]
        self._stage = next((query.stage for query in queries if query.terms), None)
        is_read = all(example.text is not None and not self._stage for example in self._like)
        self._is_all_words = is_read and not any(query.unlike for query in queries)
        self._part = is_for_part(options) or any(example.is_part for example in self._like)
        kind = "part" if self._part else "whole"
        if kind not in self._registry.defaults.recipes:
            raise PluginError("no plugin says what a search does by default; reinstall Semblant")
        self._recipe = self._registry.defaults.recipes[kind]

    def plan(self) -> Pipeline:
        if (pipeline := pipeline_of(self._options)) is None:
            pipeline = self._from_options()
            asked = {"snapshot": self._snapshot, "queries": self._queries, "options": self._options}
            for _, revise in self._registry.implementations("revise_pipeline"):
                pipeline = revise(**asked, pipeline=pipeline)
            return self._resolved(pipeline)
        from semblant.search import given

        given.refuse_contradictions(pipeline, self._options)
        if isinstance(pipeline, Pipeline):
            return self._resolved(pipeline)
        return given.from_line(
            pipeline,
            self._options,
            lambda own: SearchPlanner(self._snapshot, own, self._queries).plan(),
        )

    def _from_options(self) -> Pipeline:
        given = rerankers_of(self._options)
        added = {self._stored(v).name: spec for spec in given if (v := self._view_of(spec))}
        views = self._views([*added])
        first = self._first_stage(views)
        has_words = self._is_all_words and (self._like or self._stage)
        if self._reads_text(first) and has_words and not added:
            views = views if self._options.get("views") else []
        stages = self._fusing_rerankers(views, added) if views else {}
        views = [replace(view, first_stage=view.view not in stages) for view in views]
        others = [spec for spec in given if spec not in stages.values()]
        rerankers = [*stages.values(), *others, *self._default_rerankers(views)]
        fusion = self._fusion(views, rerankers)
        return Pipeline(
            tuple(views),
            fusion,
            self._feedback(self._has_scale(fusion)),
            tuple(rerankers),
            bool(self._options.get("exact")),
            self._locator(views) if self._options.get("locate") else None,
            self._tracing(),
            first,
            is_for_part(self._options),
        )

    def _resolved(self, given: Pipeline) -> Pipeline:
        """The pipeline with every name and setting written out, unless it cannot run."""
        registry, fusion = self._registry, given.fusion
        for name in ("first_stage", "fusion", "feedback", "promoter"):
            check_text(getattr(given, name), f"the pipeline's {name}")
        if not {type(given.exact), type(given.part)} <= {bool}:
            raise InputError(
                "a pipeline's exact and part are each true or false; give one of those"
            )
        specs = rerankers_of({"rerankers": given.rerankers})
        later = {self._stored(view).name for spec in specs if (view := self._view_of(spec))}
        views = [self._resolved_view(view) for view in listed(given.views)]
        if len({view.view for view in views}) < len(views):
            raise InputError("the pipeline has one view twice; keep one, and give it a weight")
        # A later view goes with the re-ranker that fuses it in.
        views = [
            replace(view, first_stage=view.view not in later)
            for view in views
            if view.first_stage or view.view in later
        ]
        reads_text = self._reads_text(given.first_stage)
        if not any(view.first_stage for view in views):
            if not (reads_text and self._is_all_words) or views or later or fusion:
                raise InputError(
                    "the pipeline has no view to rank this query by; give it one, "
                    "or search by words alone with a first stage that reads them"
                )
        elif fusion is None and (views[1:] or later):
            raise InputError(
                f"the pipeline has several views; give it a fusion: {self._recipe.fusion}"
            )
        has_scale = self._has_scale(fusion)
        first = None if given.exact and not reads_text else given.first_stage
        return replace(
            given,
            views=tuple(views),
            fusion=fusion and _in_full(registry.fusions, fusion, has_scale),
            feedback=_in_full(
                registry.feedback, given.feedback or self._feedback(has_scale), has_scale
            ),
            rerankers=tuple(_in_full(registry.rerankers, spec, has_scale) for spec in specs),
            locator=given.locator and self._resolved_locator(given.locator),
            tracing=given.tracing and self._resolved_tracing(given.tracing, given.promoter),
            first_stage=first and _in_full(registry.first_stages, first, has_scale),
        )

    def _resolved_view(self, given: object) -> WeightedView:
        if not isinstance(given, WeightedView):
            return self._weighted(self._stored(cast(str, given)), None, None)
        check_text(given.criterion, "the criterion")
        view = self._weighted(self._stored(given.view), given.criterion, given.weight)
        self._criterion(view)
        return replace(view, first_stage=given.first_stage)

    def _resolved_locator(self, given: object) -> WeightedView:
        """Its view need not be the collection's, as it can be made from the hits' files."""
        if isinstance(given, WeightedView) and isinstance(given.view, str):
            check_text(given.criterion, "the criterion")
            views = self._snapshot.extracted_views()
            view = views.get(given.view) or View.parse(given.view, self._registry)
            if given.criterion and view.criterion(given.criterion, self._registry).can_locate:
                return given
        raise InputError(
            f"{given!r:.90} cannot locate a part; take the locator of a plan with --locate"
        )

    def _resolved_tracing(self, given: object, promoter: str | None) -> Pipeline:
        if not isinstance(given, Pipeline) or (given.tracing and given.promoter == promoter):
            raise InputError(
                "a pipeline's tracing is None, or a pipeline with no tracing of its own"
            )
        self._promoter(promoter)
        return self._resolved(given)

    def _first_stage(self, views: Sequence[WeightedView]) -> str | None:
        options = self._options
        check_text(asked := options.get("first_stage"), "the first stage")
        if asked is not None:
            spec = None if asked == "none" else asked
            if spec and options.get("exact") and not self._reads_text(spec):
                raise InputError("an exact search has no first stage; leave out one or the other")
            return spec
        if self._stage:
            return self._stage
        stages = dict(first_stages(self._registry))
        has_words = any(example.text is not None for example in self._like)
        if has_words and not any(self._view(view.view).reads_text for view in views):
            return next((name for name, stage in stages.items() if stage.reads_text), None)
        count = self._snapshot.manifest.count
        return next((name for name, stage in stages.items() if stage.suits(count)), None)

    def _reads_text(self, spec: str | None) -> bool:
        build = self._registry.first_stages.build
        return spec is not None and (build(spec).reads_text or parse(spec).name == self._stage)

    def _tracing(self) -> Pipeline | None:
        """A search that chooses any of its stages gets just what it chose."""
        options, asked = self._options, self._options.get("trace")
        chooses = stated(options, (*STAGES, *SETTINGS, "priors")) or options.get("rerank") is False
        is_default = asked is None and not chooses and not self._stage
        if asked or (is_default and self._registry.defaults.promoter):
            plan = self._promoter().plan(self._snapshot, self._queries, asked=bool(asked))
            return replace(plan, first_stage=None) if plan and options.get("exact") else plan
        return None

    def _promoter(self, named: str | None = None) -> Promoter:
        if (spec := named or self._registry.defaults.promoter) is None:
            raise PluginError("no plugin traces sources; enable the plugin tracing, or do without")
        return self._registry.promoters.build(spec)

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
        chosen = self._snapshot.views(specs, self._fits(asked), part=self._part)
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
        view = self._snapshot.view(stored)
        if weight is None:
            weight = (not self._part and stored.weight) or view.weight(part=self._part)
        elif not (isinstance(weight, Real) and 0 < float(weight) < math.inf):
            raise InputError(f"the weight of {stored.name} is {weight!r}; give a number above 0")
        criterion = criterion or view.default_criterion(part=self._part)
        return WeightedView(stored.name, criterion, float(weight))

    def _fusing_rerankers(
        self, views: Sequence[WeightedView], given: Mapping[str, str]
    ) -> dict[str, str]:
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
            if len(views) <= 1 or (is_slow and not options.get("exact")):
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
        return (
            fusion if fusion is not None else self._recipe.fusion if views and is_needed else None
        )

    def _has_scale(self, fusion: str | None) -> bool:
        return fusion is not None and self._registry.fusions.build(fusion).far is not None

    def _feedback(self, has_scale: bool) -> str:
        if (given := self._options.get("feedback")) is not None:
            return given
        rules, build = self._recipe.feedback, self._registry.feedback.build
        for query in self._queries:
            if any(e.text for e in query.unlike) or sum(bool(e.text) for e in query.like) > 1:
                rules = (*self._recipe.text_feedback, *self._recipe.feedback)
        return next((spec for spec in rules if has_scale or not build(spec).needs_scale), rules[0])

    def _locator(self, views: Sequence[WeightedView]) -> WeightedView:
        """The search's own last view that can locate, or else another of the collection's."""
        registry, usable = self._registry, self._snapshot.extracted_views()
        own = [view for view in reversed(views) if view.view in usable]
        for view in (*own, *(self._weighted(self._stored(name), None, 1) for name in usable)):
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

    def _view(self, name: str) -> View:
        return self._snapshot.view(self._stored(name))

    def _criterion(self, view: WeightedView) -> Criterion:
        return self._view(view.view).criterion(view.criterion, self._registry)


def _in_full(catalogue: Catalogue[Any], spec: str, has_scale: bool) -> str:
    component = catalogue.build(spec)
    if getattr(component, "needs_scale", False) and not has_scale:
        raise SpecError(
            f"{spec} needs distances on the common scale, which this search's fusion does not give; "
            "leave it out, or choose another with --fusion"
        )
    return settings.in_full(spec, component)
